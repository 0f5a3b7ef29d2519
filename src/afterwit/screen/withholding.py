"""Screening a masked text that is to be quoted to an agent, and not stored as a note."""

from __future__ import annotations

import re
from functools import lru_cache

from afterwit.screen.gate import passes_masked

WITHHELD = "[withheld]"


@lru_cache(maxsize=2000)
def passes(masked_text: str, *, is_a_prompt: bool = False) -> bool:
    """Return whether a masked text may be quoted.

    The user's prompts are orders to an agent by nature, so the classifier has no say in them.
    """
    return passes_masked(masked_text, asks_the_classifier=not is_a_prompt)


def without_held_sentences(masked_text: str, *, is_a_prompt: bool = False) -> str:
    """Return a text in which each sentence that the gate holds reads `[withheld]`."""

    def or_withheld(text: str) -> str:
        return text if passes(text, is_a_prompt=is_a_prompt) else WITHHELD

    if passes(masked_text, is_a_prompt=is_a_prompt):
        return masked_text.strip()
    return or_withheld(" ".join(map(or_withheld, sentences(masked_text))))


def sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+|(?<=[。！？])|\n+", text)
