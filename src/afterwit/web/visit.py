"""One request: what was asked, in which project, and the way to link onwards."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.memory.drives import Drives
from afterwit.memory.model.entry import Entry
from afterwit.memory.service import Memory
from afterwit.screen.masking import mask
from afterwit.system.errors import BadInput, NoProject, as_afterwit_error
from afterwit.web.projects import ProjectFolders

_MAX_PAGE_DIGITS = 6
_NO_FILTERS = ("at", "done", "page")


class Offer(NamedTuple):
    """A button in a message."""

    action: str
    label: str
    fields: Mapping[str, str]
    look: str = ""


class Done(NamedTuple):
    """What a form has to say once its action has run."""

    message: str
    then: str = ""  # The address to show it at, if not the page that the form was sent from.
    is_error: bool = False
    form: Mapping[str, str] = {}  # After an error, so that nothing typed is lost.
    is_partial: bool = False  # It was done, but not all of it.
    details: Sequence[str] = ()  # A list below the message.
    offer: Offer | None = None


def refusal(error: Exception, form: Mapping[str, str]) -> Done:
    """Return the message for an action that failed."""
    return Done(error_text(error), is_error=True, form=form)


def error_text(error: Exception) -> str:
    return mask(str(as_afterwit_error(error)))


class Visit:
    """One request, and the memory of the project that it is about.

    `at` chooses among the known folders: in the query for the page, and in a form for its action.
    """

    def __init__(
        self, started_in: Memory, query: Mapping[str, str], form: Mapping[str, str]
    ) -> None:
        self.query = query
        self.form = form
        self._started_in = started_in

        start_root = str(started_in.project.root) if started_in.project else ""
        self.folders = ProjectFolders(started_in.settings.home, start_root)
        self.asked_folder = form.get("at") or query.get("at") or start_root
        found = self.folders.find(self.asked_folder)
        self.is_lost = found is None
        self.folder = found or ""
        self.memory = self.memory_at(self.folder)

    def memory_at(self, folder: str) -> Memory:
        project = Workspace(Path(folder)) if folder else None
        settings = Settings.load(self._started_in.settings.drive)
        return Memory(settings, project, self._started_in.actor)

    def require_its_folder(self) -> None:
        """Raise if the folder that was asked for is gone. No other may stand in for it."""
        if self.is_lost:
            raise NoProject(
                f"No project is at {self.asked_folder} any more. If it has moved, run "
                "`afterwit checkpoints` in its new folder, and reload. Or choose another above."
            )

    def as_shown(self) -> Memory:
        """Return the memory, to write only while the form's entries are as it showed them."""
        shown = {self.field("id"): self.field("shown")}
        if self.field("other"):
            shown[self.field("other")] = self.field("other_shown")
        return self.memory.if_unchanged(shown)

    def can_change(self, entry: Entry) -> bool:
        """Return whether an entry's drive takes writes."""
        return not entry.location.owner or entry.location.owner in self._writable_mounts

    @cached_property
    def _writable_mounts(self) -> list[str]:
        return Drives(self.memory).writable_mounts()

    def field(self, name: str) -> str:
        """Return a field of the form. Empty if it was not sent."""
        return self.form.get(name, "")

    def page_number(self) -> int:
        """Return the page of a list that is asked for, counting from 1."""
        number = self.query.get("page", "1")
        if not number.isdecimal() or len(number) > _MAX_PAGE_DIGITS or int(number) == 0:
            raise BadInput("There is no such page.")
        return int(number)

    def url(self, path: str, /, **query: object) -> str:
        """Return an address with this visit's project and token. Empty values are left out."""
        at = self.query.get("at", "")
        has_moved = self.folder and self.folder != self.asked_folder
        if has_moved and not self.field("at"):
            at = self.folder
        values = {"at": at, "token": self.query.get("token"), **query}
        non_empty = {key: value for key, value in values.items() if value}
        return f"{path}?{urlencode(non_empty)}"

    def same_url(self, path: str, /, **changes: object) -> str:
        """Return an address that also keeps this page's filters."""
        filters = {key: value for key, value in self.query.items() if key not in _NO_FILTERS}
        return self.url(path, **{**filters, **changes})
