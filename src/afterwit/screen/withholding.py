"""Screening a masked text that is to be quoted to an agent, and not stored as a note."""

from __future__ import annotations

import math
import re
from functools import lru_cache

from afterwit.screen.gate import screen

WITHHELD = "[withheld]"


@lru_cache(maxsize=2000)
def passes(masked_text: str, *, is_a_prompt: bool = False) -> bool:
    """Return whether the gate objects to nothing but secrets, which are masked already.

    The user's prompts are orders to an agent by nature, so the classifier has no say in them.
    """
    reasons = screen(masked_text, margin=math.inf if is_a_prompt else 0.0).reasons
    return all(reason.startswith("secret:") for reason in reasons)


def without_held_sentences(masked_text: str, *, is_a_prompt: bool = False) -> str:
    """Return a text in which each sentence that the gate holds reads `[withheld]`."""

    def or_withheld(text: str) -> str:
        return text if passes(text, is_a_prompt=is_a_prompt) else WITHHELD

    if passes(masked_text, is_a_prompt=is_a_prompt):
        return masked_text.strip()
    return or_withheld(" ".join(map(or_withheld, sentences(masked_text))))


def sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+|(?<=[。！？])|\n+", text)
