"""What a person changes in a held entry before letting it in."""

from __future__ import annotations

from typing import NamedTuple


class Place(NamedTuple):
    """Whom an entry is for, and which drive has it."""

    is_global: bool = False
    to: str = ""  # A mounted drive.
    workspace: str = ""  # A project of the drives, if not the present one.


class Revision(NamedTuple):
    """Each field that is None stays as it is."""

    content: str | None = None
    tags: str | None = None  # Separated by commas.
    place: Place | None = None
