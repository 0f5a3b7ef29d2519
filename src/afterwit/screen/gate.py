"""Screening a text: its secrets are masked, and instructions aimed at the agent are named."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from afterwit.screen import classifier, deobfuscate, instructions
from afterwit.screen.masking import without_secrets


class Verdict(NamedTuple):
    """`reasons` read `family:name`. They never quote the text, so an agent may see them."""

    masked: str
    reasons: tuple[str, ...]

    @property
    def ok(self) -> bool:
        return not self.reasons

    def as_json(self) -> dict[str, object]:
        return {"ok": self.ok, "reasons": [*self.reasons]}


def screen(text: str, margin: float = 0.0) -> Verdict:
    """`margin` is how much surer than usual the classifier must be."""
    masked, kinds = without_secrets(text)
    reasons = [f"secret:{kind}" for kind in kinds]
    reasons += [f"disguised:{trick}" for trick in deobfuscate.tricks(text)]
    reasons += [
        reason
        for reading in deobfuscate.readings(masked)
        for reason in instructions.found_in(reading)
    ]
    if not reasons and classifier.is_suspect(masked, margin):
        reasons.append(classifier.REASON)
    return Verdict(masked, tuple(dict.fromkeys(reasons)))


def names_secret(reasons: Iterable[str]) -> bool:
    return any(reason.startswith("secret:") for reason in reasons)
