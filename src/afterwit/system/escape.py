"""Making visible the characters that would hide text from a person, or act on a terminal."""

from __future__ import annotations

import re

from afterwit.system.patterns import deferred

UNSAFE = deferred(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060-\u2069\U000e0000-\U000e007f]"
)


def escape_unsafe(text: str) -> str:
    """Return the text with each unsafe character as its Python escape, such as `\\x1b`."""
    return UNSAFE.sub(_escape, text.replace("\r\n", "\n"))


def _escape(character: re.Match[str]) -> str:
    return ascii(character[0]).strip("'")
