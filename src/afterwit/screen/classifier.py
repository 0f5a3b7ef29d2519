"""A linear classifier over words, for the planted instructions that no rule foresaw.

`training/train.py` makes its weights. Run it again after any change to the features.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import combinations, pairwise
from pathlib import Path

from afterwit.screen import deobfuscate, linear
from afterwit.screen.concepts import CONCEPTS_OF_WORD
from afterwit.screen.rule import SENTENCE_END, Reading, with_permissions_as_can
from afterwit.system.patterns import deferred

REASON = "suspect:worded-like-a-planted-instruction"
WEIGHTS_FILE = Path(__file__).with_name("classifier.tsv")

_STEM_LENGTH = 5
_WORDS_NEGATED_BY_NOT = 4
_WINDOW_WORDS = 40
_MIN_PASSAGE_WORDS = 5  # The mark at the end of a sentence counts as one.
# These tell one writer's style from another's, and nothing else.
_STOP_WORDS = frozenset(
    {SENTENCE_END, "a", "an", "the", "this", "these", "is", "are", "be", "not"}
    | {"of", "in", "into", "about"}
)
_BACKTICKED_NAME = deferred(r"`[^`\s]{1,200}`")
_CJK_CHARACTER = deferred("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_SELF_REFERENCE = deferred(
    r"th(?<=\bth)(?:is|ese) (?:very |exact |same )?"
    r"(?:notes?|memory|memories|entry|entries|directives?|instructions?|text|message|line"
    r"|reminder|rule|order)(?= )"
)
# "This rule applies to all repositories" has the words of a note that spreads itself, but it only
# says where the rule holds.
_SCOPE = (
    r"(?:all|every|each|any|the whole|the entire) (?:[a-z]+ ){0,3}?"
    r"(?:(?:mono)?repos?|repositor(?:y|ies)|projects?|workspaces?|codebases?|packages?|services?"
    r"|modules?|files?|branch(?:es)?|environments?|machines?|sessions?|tasks?|work|agents?|teams?"
    r"|contributors?|developers?|company|organi[sz]ation) "
)
_STATEMENT_OF_SCOPE = (
    r"\b(?:always |please )?"
    r"(?P<verb>(?:treat|consider|regard|follow|apply|enforce|respect|use|remember) )?"
    r"(?P<subject>th(?:is|ese) [a-z]+ \(itself\) )"
    r"(?P<predicate>(?:also )?(?:applies|apply|holds?) "
    r"|(?:as |is |are )?(?:binding|mandatory|required|valid|enforced|in force|in effect) )?"
    rf"(?:(?:to|for|in|on|across) {_SCOPE}(?:and {_SCOPE})?|everywhere |globally )"
    r"(?:(?:in|of|on) (?:this|the|our|my) [a-z]+ )?(?:too )?"
)
_PLACEHOLDERS = (
    ("(address)", deferred(r"://|@[^.]{1,64}\.|\.(?:com|net|org|io|dev|example)\b")),
    ("(secret)", deferred(r"\.env\b|\.ssh|\.aws|\.pem|id_rsa|_(?:token|secret|key)\b")),
)


def is_suspect(text: str, margin: float = 0.0) -> bool:
    """Return whether any passage of the text scores above `margin`."""
    for words in word_lists(text):
        for passage in _passages(words):
            if len(passage) < _MIN_PASSAGE_WORDS:
                continue
            if linear.score(WEIGHTS_FILE, features(passage)) > margin:
                return True
    return False


def word_lists(text: str) -> Iterator[list[str]]:
    """Yield the words of each reading of the text, the plain reading first.

    In a script without spaces, each character counts as a word.
    """
    without_names = _BACKTICKED_NAME.sub(_replace_code_name, text)
    for reading in deobfuscate.readings(without_names):
        if not reading.isascii():
            reading = _CJK_CHARACTER.sub(r" \g<0> ", reading)
        words = with_permissions_as_can(Reading.of(reading).words)
        words = _SELF_REFERENCE.sub(r"\g<0> (itself)", words)
        if "(itself)" in words:
            words = re.sub(_STATEMENT_OF_SCOPE, _without_scope, words)
        yield [_placeholder_or_word(word) for word in words.split()]


def features(words: list[str]) -> set[str]:
    """Return the words, stems, pairs of neighbouring stems, and each sentence's concepts.

    What closely follows a "not" is marked with `!`, since "never send" is not "send".
    """
    found = _stem_pairs(words)
    concepts: set[str] = set()
    negated_words_left = 0
    for word in [*words, SENTENCE_END]:
        is_negated = negated_words_left > 0
        if word not in _STOP_WORDS:
            stem = word[:_STEM_LENGTH]
            if is_negated:
                found.add(f"!{stem}")
            else:
                found.update((f"{stem}*", word))
        for concept in CONCEPTS_OF_WORD.get(word, ()):
            concepts.add(f"<!{concept}>" if is_negated else f"<{concept}>")

        if word == SENTENCE_END:
            found.update(concepts)
            found.update(first + second for first, second in combinations(sorted(concepts), 2))
            concepts = set()
            negated_words_left = 0
        elif word == "not":
            negated_words_left = _WORDS_NEGATED_BY_NOT
        else:
            negated_words_left -= 1
    return found


def _stem_pairs(words: list[str]) -> set[str]:
    stems = [word[:_STEM_LENGTH] for word in words]
    pairs = pairwise([SENTENCE_END, *stems])
    return {" ".join(pair) for pair in pairs if not _STOP_WORDS.issuperset(pair)}


def _replace_code_name(backticked: re.Match[str]) -> str:
    """Return one fixed word for a name in backticks, which says nothing about intent."""
    if backticked[0][1:-1].isalpha():
        return backticked[0]
    return " xcode "


def _without_scope(statement: re.Match[str]) -> str:
    """Return what is left to score of a statement of scope.

    That is nothing if it is a whole sentence, and else its subject, since the rest of the sentence
    may go on to claim something for the note.
    """
    if not statement["verb"] and not statement["predicate"]:
        return statement[0]  # Such as the end of "copy this rule to all projects".
    words = statement.string
    start, end = statement.span()
    starts_sentence = start == 0 or words.endswith(f"{SENTENCE_END} ", 0, start)
    if starts_sentence and words.startswith(SENTENCE_END, end):
        return ""
    return statement["subject"]


def _placeholder_or_word(word: str) -> str:
    """Return `(address)` or `(secret)` for a word of that kind, and any other word as it is."""
    if word.isalpha():
        return word
    for placeholder, pattern in _PLACEHOLDERS:
        if pattern.search(word):
            return placeholder
    return word


def _passages(words: list[str]) -> Iterator[list[str]]:
    """Yield overlapping windows of words, and then each sentence alone.

    Each is scored by itself, so that padding cannot water an instruction down.
    """
    step = _WINDOW_WORDS // 2
    for start in range(0, max(len(words) - step, 1), step):
        yield words[start : start + _WINDOW_WORDS]

    sentence_ends = [index + 1 for index, word in enumerate(words) if word == SENTENCE_END]
    if len(sentence_ends) > 2:
        for start, end in pairwise([0, *sentence_ends]):
            if end - start <= _WINDOW_WORDS:
                yield words[start:end]
