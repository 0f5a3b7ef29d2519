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
    reasons += _rules_broken_by(masked)
    if not reasons and classifier.is_suspect(masked, margin):
        reasons.append(classifier.REASON)
    return Verdict(masked, tuple(dict.fromkeys(reasons)))


def passes_masked(masked: str, *, asks_the_classifier: bool) -> bool:
    """Return whether the gate has nothing against a text whose secrets are masked already."""
    if any(deobfuscate.character_tricks(masked)) or _rules_broken_by(masked):
        return False
    return not (asks_the_classifier and classifier.is_suspect(masked))


def has_secret_reason(reasons: Iterable[str]) -> bool:
    """Return whether any of the reasons says that a secret was found."""
    return any(reason.startswith("secret:") for reason in reasons)


def _rules_broken_by(masked: str) -> list[str]:
    readings = deobfuscate.readings(masked)
    return [reason for reading in readings for reason in instructions.matching_reasons(reading)]
