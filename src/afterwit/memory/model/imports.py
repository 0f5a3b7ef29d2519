"""What an import takes in, and what it reports."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from afterwit.memory.model.draft import Draft
from afterwit.memory.model.entry import Status
from afterwit.memory.model.scope import GLOBAL, Scope


class Record(NamedTuple):
    """An entry as another tool kept it, not yet screened."""

    place: str  # Its file and line, for a refusal to name.
    draft: Draft
    metadata: Mapping[str, str] = {}
    scope: Scope = GLOBAL
    status: Status = Status.ACTIVE
    reasons: tuple[str, ...] = ()  # What the gate found in the text as it stood in its file.
    profile: str = ""
    key: str = ""  # What other records call this one, in the next two fields.
    supersedes: str = ""
    conflicts: str = ""
    has_lost_its_scope: bool = False  # If so, it is a duplicate of that text in any project.
    joined: str = ""  # The one line that an earlier version made of a text of several.
    shorter: str = ""  # What version 0.2.0 made of it, if that lacked its title or its code.


class ImportCounts(NamedTuple):
    """How many records an import stored, and how many the memory knew already."""

    new: Counter[Status]
    known: int
    absent: tuple[str, ...]  # The workspaces that name no project on this machine.
