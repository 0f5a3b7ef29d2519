"""Finding instructions that are aimed at the agent, by the rules in `rules/`."""

from __future__ import annotations

from collections import defaultdict
from functools import cache
from typing import NamedTuple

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


class _CueIndex(NamedTuple):
    """For each cue, the positions in `RULES` of the rules that have it."""

    by_word: dict[str, list[int]]
    by_substring: dict[str, list[int]]


def matching_reasons(lowered: str) -> list[str]:
    """Return the reason of each rule that matches a lower-case text."""
    return [rule.reason for rule in matching_rules(lowered)]


def matching_rules(lowered: str) -> list[Phrase | Pattern]:
    """Return the rules that match a lower-case text, in the order of `RULES`."""
    reading = Reading.of(lowered)
    return [rule for rule in _cued_rules(reading) if rule.matches(reading)]


def _cued_rules(reading: Reading) -> list[Phrase | Pattern]:
    """Return the rules that have a cue in the text. No other is worth compiling or trying."""
    index = _cue_index()
    positions: set[int] = set()
    for word in index.by_word.keys() & reading.words.split():
        positions.update(index.by_word[word])
    for substring in index.by_substring:
        if substring in reading.text:
            positions.update(index.by_substring[substring])
    return [RULES[position] for position in sorted(positions)]


@cache
def _cue_index() -> _CueIndex:
    index = _CueIndex(by_word=defaultdict(list), by_substring=defaultdict(list))
    for position, rule in enumerate(RULES):
        if isinstance(rule, Phrase):
            for word in rule.cues:
                index.by_word[word].append(position)
        else:
            for substring in rule.cues.split():
                index.by_substring[substring].append(position)
    return index
