"""How often an entry has been used."""

from typing import NamedTuple


class Use(NamedTuple):
    """How often an entry was given out, and on which day it last was."""

    shown: int = 0  # Every time that it was given out.
    recalled: int = 0  # Only the times that it was among the best results.
    last_shown: str = ""
    last_recalled: str = ""
