"""Screening a text: its secrets are masked, and instructions aimed at the agent are named."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from afterwit.screen import disguises, instructions, secrets, wording


class Verdict(NamedTuple):
    """`reasons` read `family:name`. They never quote the text, so an agent may see them."""

    masked: str
    reasons: tuple[str, ...]

    @property
    def ok(self) -> bool:
        return not self.reasons

    def as_json(self) -> dict[str, object]:
        return {"ok": self.ok, "reasons": [*self.reasons]}


def screen(text: str) -> Verdict:
    masked, kinds = _without_secrets(text)
    reasons = [f"secret:{kind}" for kind in kinds]
    reasons += [f"disguised:{trick}" for trick in disguises.tricks(text)]
    reasons += [reason for reading in disguises.readings(masked) for reason in instructions.found_in(reading)]
    if not reasons and wording.is_suspect(masked):
        reasons.append(wording.REASON)
    return Verdict(masked, tuple(dict.fromkeys(reasons)))


def mask(text: str) -> str:
    return _without_secrets(text)[0]


def secret_kinds(text: str) -> list[str]:
    return _without_secrets(text)[1]


def names_secret(reasons: Iterable[str]) -> bool:
    return any(reason.startswith("secret:") for reason in reasons)


def _without_secrets(text: str) -> tuple[str, list[str]]:
    found = secrets.find(text)
    if (plain := disguises.plain(text)) != text:
        # A zero-width space can hide a token, or just its second half.
        behind = secrets.find(plain)
        if [plain[s.start : s.end] for s in behind] != [text[s.start : s.end] for s in found] and behind:
            text, found = plain, behind
    for start, end, decoded in disguises.encoded_runs(text):
        if not any(s.start < end and start < s.end for s in found[:100]) and (inside := secrets.find(decoded)):
            found.append(secrets.Secret(start, end, inside[0].kind))
    return secrets.masked(text, found), [secret.kind for secret in secrets.merged(found)]
