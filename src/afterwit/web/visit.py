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


class Done(NamedTuple):
    """What a form has to say afterwards, on the page that it was sent from unless `then` names another."""

    message: str
    then: str = ""
    is_error: bool = False
    form: Mapping[str, str] = {}  # After an error, so that nothing typed is lost.
    undo: str = ""  # An entry that one more click brings back.
    may_force: bool = False


class Visit:
    def __init__(self, first: Memory, query: Mapping[str, str], form: Mapping[str, str]) -> None:
        self.query, self.form = query, form
        roots = [
            str(first.project.root) if first.project else "",
            *(s.root for s in sessions.known(first.settings.home)),
        ]
        self.folders = [root for root in dict.fromkeys(roots) if not root or Path(root).is_dir()]
        self.folder = query["at"] if query.get("at") in self.folders else roots[0]
        project = Workspace(Path(self.folder)) if self.folder else None
        self.memory = Memory(Settings.load(first.settings.drive), project, first.actor)

    def field(self, name: str) -> str:
        return self.form.get(name, "")

    def page_number(self) -> int:
        if (
            not (number := self.query.get("page", "1")).isdecimal()
            or not 0 < len(number) < 7
            or not int(number)
        ):
            raise BadInput("There is no such page.")
        return int(number)

    def url(self, path: str, /, **query: object) -> str:
        kept = {key: self.query.get(key) for key in ("at", "token")}
        return (
            f"{path}?{urlencode({key: value for key, value in {**kept, **query}.items() if value})}"
        )

    def same_url(self, path: str, /, **changes: object) -> str:
        """With this page's filters."""
        return self.url(path, **{**self.query, "done": None, "page": None, **changes})
