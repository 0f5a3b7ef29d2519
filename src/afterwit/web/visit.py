"""One request: what was asked, in which project, and the way to link onwards."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.hosts import sessions
from afterwit.memory.service import Memory
from afterwit.system.errors import BadInput

_MAX_PAGE_DIGITS = 6


class Done(NamedTuple):
    """What a form has to say once its action has run."""

    message: str
    then: str = ""  # The address to show it at, if not the page that the form was sent from.
    is_error: bool = False
    form: Mapping[str, str] = {}  # After an error, so that nothing typed is lost.
    undo: str = ""  # An entry that one more click brings back.
    may_force: bool = False  # Whether to offer the same action again, with force.


class Visit:
    """One request, and the memory of the project that it is about.

    The query's `at` may choose the folder in which the page was started, or that of a session.
    """

    def __init__(
        self, started_in: Memory, query: Mapping[str, str], form: Mapping[str, str]
    ) -> None:
        self.query = query
        self.form = form

        start_root = str(started_in.project.root) if started_in.project else ""
        session_roots = [session.root for session in sessions.known(started_in.settings.home)]
        roots = dict.fromkeys([start_root, *session_roots])
        # An empty root stands for "no project".
        self.folders = [root for root in roots if not root or Path(root).is_dir()]
        self.folder = start_root
        if query.get("at") in self.folders:
            self.folder = query["at"]

        project = Workspace(Path(self.folder)) if self.folder else None
        self.memory = Memory(Settings.load(started_in.settings.drive), project, started_in.actor)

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
        values = {"at": self.query.get("at"), "token": self.query.get("token"), **query}
        non_empty = {key: value for key, value in values.items() if value}
        return f"{path}?{urlencode(non_empty)}"

    def same_url(self, path: str, /, **changes: object) -> str:
        """Return an address that also keeps this page's filters."""
        query = {**self.query, "done": None, "page": None, **changes}
        return self.url(path, **query)
