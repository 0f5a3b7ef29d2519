"""What the web page asks for when it lists entries, and what it gets."""

from __future__ import annotations

from typing import NamedTuple

from afterwit.memory.model.entry import Entry

# Values of `Selection.project`.
HERE = ""
EVERYWHERE = "*"
GLOBAL = "-"
# The value of `Selection.drive` for one's own drive.
OWN = "-"


class Selection(NamedTuple):
    """Which entries to list."""

    query: str = ""
    project: str = HERE  # A workspace, `HERE`, `GLOBAL` or `EVERYWHERE`.
    drive: str = ""  # A mount's name, `OWN`, or empty for every drive.
    tag: str = ""
    is_retracted: bool = False
    page: int = 1


class EntryPage(NamedTuple):
    """One page of entries, and the values by which the list can be filtered."""

    entries: list[Entry]
    has_more: bool
    total: int  # How many entries are active in the selected project and drive.
    projects: dict[str, str]  # Each project's name, by workspace.
    drives: list[str]
    tags: list[tuple[str, int]]  # The commonest tags, with their counts.
