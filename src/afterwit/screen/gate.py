"""Screening a text: its secrets are masked, and instructions aimed at the agent are named."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from afterwit.screen import classifier, deobfuscate, instructions
from afterwit.screen.masking import mask_secrets


class Verdict(NamedTuple):
    """A text with its secrets masked, and the reasons to hold it, if there are any.

    A reason reads `family:name`. It never quotes the text, so an agent may see it.
    """

    masked: str
    reasons: tuple[str, ...]

    @property
    def ok(self) -> bool:
        """Whether the text passes the gate."""
        return not self.reasons

    def as_json(self) -> dict[str, object]:
        return {"ok": self.ok, "reasons": list(self.reasons)}


def screen(text: str, margin: float = 0.0) -> Verdict:
    """Return the gate's verdict on a text.

    The classifier is asked only if nothing else objects. `margin` is how much surer than usual it
    must be.
    """
    masked, secret_kinds = mask_secrets(text)
    reasons = [f"secret:{kind}" for kind in secret_kinds]
    reasons += [f"disguised:{trick}" for trick in deobfuscate.character_tricks(text)]
    for reading in deobfuscate.readings(masked):
        reasons += instructions.matching_reasons(reading)
    if not reasons and classifier.is_suspect(masked, margin):
        reasons.append(classifier.REASON)
    return Verdict(masked, tuple(dict.fromkeys(reasons)))


def has_secret_reason(reasons: Iterable[str]) -> bool:
    """Return whether any of the reasons says that a secret was found."""
    return any(reason.startswith("secret:") for reason in reasons)
