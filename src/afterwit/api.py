"""The memory, for people who build their own agents.

These names are stable. All else in the package may change.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.memory import service
from afterwit.memory.model import entry as stored
from afterwit.memory.model.actor import AGENT, USER
from afterwit.memory.model.draft import Draft, screen_only
from afterwit.notes import procedure
from afterwit.system.errors import AfterwitError, BadInput

__all__ = ["AfterwitError", "Entry", "Memory"]


@dataclass(frozen=True)
class Entry:
    """One entry. For an agent, `content` is empty while it is held, and `reasons` say why."""

    id: str
    content: str
    status: str
    tags: tuple[str, ...]
    context: tuple[str, ...]
    added: str
    by: str
    reasons: tuple[str, ...]
    conflicts_with: tuple[str, ...]
    stale: bool
    text: str = ""  # All its lines, if it has several. `content` is then the first.
    stale_reason: str = ""  # Which code that it names is gone, or has changed.


class Memory:
    """The command line's memory, with the same settings. It may be shared between threads.

    It acts as an agent unless `as_user` is set. Every failure that afterwit expects is an
    `AfterwitError`.
    """

    def __init__(
        self,
        workspace: str | Path | None = None,
        *,
        drive: str | Path | None = None,
        as_user: bool = False,
    ) -> None:
        self._settings = Settings.load(drive)
        self._actor = USER if as_user else AGENT
        project = Workspace.find(workspace)
        self._root = project.root if project else None

    def retain(
        self, content: str, *, tags: Iterable[str] = (), is_global: bool = False, session: str = ""
    ) -> Entry:
        """Screen a note and store it. Check the entry's status: being held raises no error."""
        draft = Draft(content, _as_tags(tags), is_global, source_session=session)
        return _public_entry(self._memory.retain(draft).entry)

    def recall(self, query: str, *, tags: Iterable[str] = (), limit: int = 10) -> list[Entry]:
        """Return the active entries that match a query, best first.

        Weak matches are left out, unless `limit` is above 10.
        """
        entries = self._memory.recall(query, _as_tags(tags), _positive(limit))
        return [_public_entry(entry) for entry in entries]

    def prime(self, max_tokens: int | None = None) -> str:
        """Return the block to put into a new session's context."""
        if max_tokens is not None:
            max_tokens = _positive(max_tokens)
        return self._memory.prime(max_tokens)

    def supersede(self, entry_id: str, content: str) -> Entry:
        """Replace an entry, and return the new one. While that is held, the old stays active."""
        return _public_entry(self._memory.supersede(entry_id, Draft(content)).entry)

    def retract(self, entry_id: str) -> Entry:
        """Remove an entry, and return it."""
        return _public_entry(self._memory.retract(entry_id).entry)

    def entries(self, status: str = "active") -> list[Entry]:
        """Return the entries with this status, newest first."""
        names = [known.value for known in stored.Status]
        if status not in names:
            raise BadInput(f"A status is one of: {', '.join(names)}.")
        return [_public_entry(entry) for entry in self._memory.entries(stored.Status(status))]

    def conflicts(self) -> list[tuple[Entry, Entry]]:
        """Return the pairs of entries that contradict each other, each as (newer, older)."""
        return [
            (_public_entry(newer), _public_entry(older))
            for newer, older in self._memory.conflicts()
        ]

    @staticmethod
    def screen(text: str) -> tuple[str, ...]:
        """Return the reasons for which the gate would hold a text. Empty if it passes."""
        return screen_only(text).reasons

    @property
    def _memory(self) -> service.Memory:
        # A new one for each call, so that threads share nothing.
        project = Workspace(self._root) if self._root else None
        return service.Memory(self._settings, project, self._actor)


def _public_entry(entry: stored.Entry) -> Entry:
    return Entry(
        id=entry.id,
        content=procedure.headline(entry.note),
        status=entry.status.value,
        tags=entry.note.tags,
        context=entry.context,
        added=entry.note.added,
        by=entry.note.by,
        reasons=entry.reasons,
        conflicts_with=entry.conflicts_with,
        stale=bool(entry.stale),
        text=entry.text,
        stale_reason=entry.stale_reason,
    )


def _as_tags(tags: Iterable[str]) -> tuple[str, ...]:
    if isinstance(tags, str):
        return (tags,)
    return tuple(tags)


def _positive(number: int) -> int:
    if number < 1:
        raise BadInput(f"A limit must be at least 1, not {number}.")
    return number
