"""The names that no file can have on Windows."""

from __future__ import annotations

import re

# Windows has a device by each of these names, whatever the suffix, and drops a last dot or space.
_IMPOSSIBLE = re.compile(
    r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\..*)?|.*[. ]", re.IGNORECASE
)


def is_possible_on_windows(path: str) -> bool:
    """Return whether Windows could have a file at this relative path, which has forward slashes."""
    return not any(_IMPOSSIBLE.fullmatch(part) for part in path.split("/"))
