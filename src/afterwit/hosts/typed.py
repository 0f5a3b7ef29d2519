"""Recognising one of afterwit's commands in a prompt."""

import re
from typing import NamedTuple

_TYPED = re.compile(r"\s*[/$]afterwit[:-](\w+)(.*)", re.IGNORECASE | re.DOTALL)


class Typed(NamedTuple):
    """A command as the user typed it."""

    name: str
    words: list[str]


def typed_in(prompt: str) -> Typed | None:
    """Return the command that a prompt begins with, if any."""
    match = _TYPED.match(prompt.partition("<afterwit-command>")[0])
    return Typed(match[1].lower(), match[2].lower().split()) if match else None
