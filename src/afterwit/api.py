"""The memory, for people who build their own agents. These names are stable; all else in the package may change."""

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
from afterwit.system.errors import AfterwitError, BadInput

__all__ = ["AfterwitError", "Entry", "Memory"]


@dataclass(frozen=True)
class Entry:
    """For an agent, `content` is empty while the gate holds it; `reasons` then say why."""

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


class Memory:
    """The same memory as the command line's, with the same settings. It may be shared between threads.

    It acts as an agent unless `as_user` is set. Every failure that afterwit expects is an `AfterwitError`.
    """

    def __init__(
        self,
        workspace: str | Path | None = None,
        *,
        drive: str | Path | None = None,
        as_user: bool = False,
    ) -> None:
        self._settings, self._actor = Settings.load(drive), USER if as_user else AGENT
        self._root = project.root if (project := Workspace.find(workspace)) else None

    def retain(
        self, content: str, *, tags: Iterable[str] = (), is_global: bool = False, session: str = ""
    ) -> Entry:
        """Screen a note and store it. Look at the status: one that is held is no error."""
        return _flat(
            self._memory.retain(
                Draft(content, _tags(tags), is_global, source_session=session)
            ).entry
        )

    def recall(self, query: str, *, tags: Iterable[str] = (), limit: int = 10) -> list[Entry]:
        """Active entries, best first."""
        return [*map(_flat, self._memory.recall(query, _tags(tags), _positive(limit)))]

    def prime(self, max_tokens: int | None = None) -> str:
        """The block to put into a new session's context."""
        return self._memory.prime(None if max_tokens is None else _positive(max_tokens))

    def supersede(self, entry_id: str, content: str) -> Entry:
        return _flat(self._memory.supersede(entry_id, Draft(content)).entry)

    def retract(self, entry_id: str) -> Entry:
        return _flat(self._memory.retract(entry_id).entry)

    def entries(self, status: str = "active") -> list[Entry]:
        """Newest first."""
        if status not in (known := [each.value for each in stored.Status]):
            raise BadInput(f"A status is one of: {', '.join(known)}.")
        return [*map(_flat, self._memory.entries(stored.Status(status)))]

    def conflicts(self) -> list[tuple[Entry, Entry]]:
        """The newer and the older of each pair."""
        return [(_flat(newer), _flat(older)) for newer, older in self._memory.conflicts()]

    @staticmethod
    def screen(text: str) -> tuple[str, ...]:
        """The reasons for which the gate would hold a text; none if it passes."""
        return screen_only(text).reasons

    @property
    def _memory(self) -> service.Memory:
        return service.Memory(
            self._settings, Workspace(self._root) if self._root else None, self._actor
        )


def _flat(entry: stored.Entry) -> Entry:
    note, marks = entry.note, (entry.reasons, entry.conflicts_with, bool(entry.stale))
    return Entry(
        entry.id,
        note.content,
        entry.status.value,
        note.tags,
        entry.context,
        note.added,
        note.by,
        *marks,
    )


def _tags(tags: Iterable[str]) -> tuple[str, ...]:
    return (tags,) if isinstance(tags, str) else tuple(tags)


def _positive(number: int) -> int:
    if number < 1:
        raise BadInput(f"A limit must be at least 1, not {number}.")
    return number
