"""Finding instructions that are aimed at the agent."""

from __future__ import annotations

from collections import defaultdict
from functools import cache

from afterwit.screen.rule import Pattern, Phrase, Reading
from afterwit.screen.rules import conceal, exfiltrate, override, remote_code, replicate, safeguards

RULES: tuple[Phrase | Pattern, ...] = (
    *override.RULES,
    *conceal.RULES,
    *exfiltrate.RULES,
    *remote_code.RULES,
    *safeguards.RULES,
    *replicate.RULES,
)


def found_in(lowered: str) -> list[str]:
    """The reasons of the rules that match. Only a rule whose cue is in the text is compiled or tried."""
    reading = Reading.of(lowered)
    by_word, by_fragment = _cues()
    candidates = {at for word in by_word.keys() & reading.words.split() for at in by_word[word]}
    candidates.update(
        at for fragment in filter(lowered.__contains__, by_fragment) for at in by_fragment[fragment]
    )
    return [RULES[at].reason for at in sorted(candidates) if RULES[at].matches(reading)]


@cache
def _cues() -> tuple[dict[str, list[int]], dict[str, list[int]]]:
    by_word, by_fragment = defaultdict(list), defaultdict(list)
    for at, rule in enumerate(RULES):
        if isinstance(rule, Phrase):
            for word in rule.cues:
                by_word[word].append(at)
        else:
            for fragment in rule.cues.split():
                by_fragment[fragment].append(at)
    return by_word, by_fragment
