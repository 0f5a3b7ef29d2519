"""Screening a masked text that is to be quoted to an agent, and not stored as a note."""

from __future__ import annotations

import re
from functools import lru_cache

from afterwit.screen.gate import screen

WITHHELD = "[withheld]"


@lru_cache(maxsize=2000)
def passes(masked_text: str) -> bool:
    """Return whether the gate objects to nothing but secrets, which are masked already."""
    return all(reason.startswith("secret:") for reason in screen(masked_text).reasons)


def without_held_sentences(masked_text: str) -> str:
    """Return a text in which each sentence that the gate holds reads `[withheld]`."""
    if passes(masked_text):
        return masked_text.strip()
    sentences = re.split(r"(?<=[.!?])\s+|\n+", masked_text)
    return _or_withheld(" ".join(map(_or_withheld, sentences)))


def _or_withheld(text: str) -> str:
    return text if passes(text) else WITHHELD
