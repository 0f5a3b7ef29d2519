"""Regular expressions that are compiled at first use. A short process uses few that it loads."""

from __future__ import annotations

import re
from typing import cast


class _Deferred:
    def __init__(self, pattern: str, flags: int) -> None:
        self._source = (pattern, flags)

    def __getattr__(self, name: str) -> object:
        found = getattr(re.compile(*self._source), name)
        setattr(self, name, found)  # From now on it is found without this method.
        return found


def deferred(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Return what stands in for `re.compile(pattern, flags)`. Call its methods, and not `re`'s."""
    return cast("re.Pattern[str]", _Deferred(pattern, flags))
