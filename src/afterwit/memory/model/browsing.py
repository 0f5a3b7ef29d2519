"""What the page asks for when it lists entries, and what it gets."""

from __future__ import annotations

from typing import NamedTuple

from afterwit.memory.model.entry import Entry

HERE = ""
EVERYWHERE = "*"
GLOBAL = "-"
OWN = "-"


class Selection(NamedTuple):
    """`project` is a workspace, `HERE`, `GLOBAL` or `EVERYWHERE`. `drive` is a mount's name, `OWN`, or empty."""

    query: str = ""
    project: str = HERE
    drive: str = ""
    tag: str = ""
    is_retracted: bool = False
    page: int = 1


class EntryPage(NamedTuple):
    entries: list[Entry]
    has_more: bool
    total: int  # Active, in that project and drive.
    projects: dict[str, str]  # Names by workspace.
    drives: list[str]
    tags: list[tuple[str, int]]
