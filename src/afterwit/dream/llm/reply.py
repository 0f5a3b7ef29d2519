"""What a model gave, or why it gave nothing."""

from __future__ import annotations

from typing import NamedTuple

from afterwit.system.errors import BadModel


class Reply(NamedTuple):
    text: str
    tokens: int = 0  # In and out together; zero if the model does not say.
    is_cut_short: bool = False


class NotAsked(BadModel):
    """Raised when the model was not reached or turned the request down, so that it cost nothing."""


def excerpt(text: str) -> str:
    """The end of a program's or a server's complaint, for an error message."""
    return " ".join(text.split())[-300:].rstrip(".") or "it gave no reason"
