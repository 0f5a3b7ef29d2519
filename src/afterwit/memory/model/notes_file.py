"""A file that holds notes: as the index knows it, and as it is shown whole."""

from typing import NamedTuple

from afterwit.memory.model.location import Location


class IndexedFile(NamedTuple):
    """A notes file as the index knows it."""

    key: int
    location: Location
    size: int
    signature: str  # It changes whenever the file does.
    problem: str  # Why it could not be read, if it could not.


class Page(NamedTuple):
    """A whole notes file as it may be shown."""

    path: str
    text: str
