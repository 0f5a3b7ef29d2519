"""What a model gave, or why it gave nothing."""

from __future__ import annotations

from typing import NamedTuple

from afterwit.system.errors import BadModel


class Reply(NamedTuple):
    """The text that a model returned, and what it cost."""

    text: str
    tokens: int = 0  # In and out together; zero if the model does not say.
    is_cut_short: bool = False


class NotAsked(BadModel):
    """Raised when the model was not reached or turned the request down, which costs nothing."""


def excerpt(text: str) -> str:
    """Return the end of a program's or a server's error text, to quote in a message."""
    return " ".join(text.split())[-300:].rstrip(".") or "it gave no reason"
