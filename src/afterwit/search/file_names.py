"""Which files a text names."""

from __future__ import annotations

import re

_FILE_IN_PROSE = (
    r"(?<![\w/:~.@-])((?:[\w.@-]{1,80}/){0,12}(?:[\w.-]{0,80}\.[A-Za-z]\w{0,9}|[A-Z]\w{1,20}file))"
    r"(?![\w/])"
)


def names_in(prose: str) -> list[str]:
    """Return the words of a text that look like the name or the path of a file."""
    return [name.removeprefix("./") for name in re.findall(_FILE_IN_PROSE, prose)]
