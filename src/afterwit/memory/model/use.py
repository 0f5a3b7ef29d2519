"""How often an entry has been used."""

from __future__ import annotations

from typing import NamedTuple


class Use(NamedTuple):
    """`shown` counts every time that an entry was given out; `recalled`, those at which it was among the best."""

    shown: int = 0
    recalled: int = 0
    last_shown: str = ""
    last_recalled: str = ""
