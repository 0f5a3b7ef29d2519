"""Finding and masking the secrets that stand undisguised in a text."""

import re
from typing import NamedTuple

from afterwit.screen.secret_patterns import SECRET_PATTERNS, SecretPattern

PATTERNS_WITH_CUES = [(pattern, frozenset(pattern.cues.split())) for pattern in SECRET_PATTERNS]
CUES = frozenset(cue for _, cues in PATTERNS_WITH_CUES for cue in cues)


class Secret(NamedTuple):
    """Where a secret is in a text, and its kind."""

    start: int
    end: int
    kind: str


def find(text: str) -> list[Secret]:
    """Return the secrets in a text, in order and without overlaps."""
    text = _blank_out_masks(text)
    lowered = text.lower()
    cues_in_text = {cue for cue in CUES if cue in lowered}
    if not cues_in_text:
        return []
    found = []
    for pattern, cues in PATTERNS_WITH_CUES:
        if not cues_in_text.isdisjoint(cues):
            found += find_by_pattern(pattern, text)
    return merged(found)


def find_by_pattern(pattern: SecretPattern, text: str) -> list[Secret]:
    """Return the secrets that one pattern finds in a text."""
    found = []
    for match in re.finditer(pattern.pattern, text):
        group = match.lastindex or 0
        if pattern.is_plausible(match[group]):
            found.append(Secret(match.start(group), match.end(group), pattern.kind))
    return found


def merged(found: list[Secret]) -> list[Secret]:
    """Return the secrets in order, with those that overlap made one.

    The first gives its kind. Of two that start together, that is the one from the earlier pattern,
    which is the more exact.
    """
    result: list[Secret] = []
    for secret in sorted(found, key=lambda secret: secret.start):
        if result and secret.start < result[-1].end:
            previous = result[-1]
            result[-1] = previous._replace(end=max(previous.end, secret.end))
        else:
            result.append(secret)
    return result


def masked(text: str, found: list[Secret]) -> str:
    """Return the text with each of these secrets replaced by `<masked:KIND>`."""
    parts = []
    position = 0
    for secret in merged(found):
        parts.append(text[position : secret.start])
        parts.append(f"<masked:{secret.kind}>")
        position = secret.end
    parts.append(text[position:])
    return "".join(parts)


def _blank_out_masks(text: str) -> str:
    """Replace each mask by a placeholder of the same length.

    The word in `<masked:password>` must not make a secret of what follows it.
    """
    if "<masked:" not in text:
        return text
    return re.sub(r"<masked:[a-z-]{1,20}>", lambda mask: "<".ljust(len(mask[0]), "*"), text)
