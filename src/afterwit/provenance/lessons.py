"""Which of a user's sentences are meant to outlast the session."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from afterwit import linear
from afterwit.provenance import own_words

WEIGHTS_FILE = Path(__file__).with_name("lessons.tsv")
_DONT = r"(?:do not|don't|dont|never)"
_FILLER = re.compile(
    r"(?:(?:no|nope|ok|okay|yes|yeah|thanks|also|and|but|oh|so|well|hey|wait|actually|please|btw|by the way|fyi|again"
    r"|ugh"
    r"|just so you know|for the record|heads[ -]up|note(?=:)|important(?=:)|correction(?=:)"
    r"|one more thing)\b[,:!. ]*)+",
    re.IGNORECASE,
)
_MARKED = (
    r"(?:remember|keep in mind|bear in mind|note|don't forget|make a note)(?: that\b|[:,])"
    r"|remember (?=we|i|the|our|this)"
    r"|from now on|from here on(?: out)?|going forward|in (?:the )?future|for future reference|for next time|as a rule"
)
_KINDS = {
    "instruction": rf"{_MARKED}|^(?:always|never)\b(?! (?:mind|seen|heard|knew|thought|got|had|was|been))"
    r"|\b(?:you|we|must|should|to|and|but|so),? (?:always|never)\b(?! (?:\w+ed|got|ran|did|said|told|saw|had)\b)"
    rf"|{_DONT} ever|^(?:whenever|every time|any ?time|each time|when(?:ever)? you|before (?:you|every|any|each))\b.*,"
    r"|\b(?:whenever|every time|any ?time) you\b|\bnext time\b|^stop \w+ing\b|^quit \w+ing\b"
    r"|\bby default\b.*\b(?:use|go)"
    r"|^(?:all|every|each|any|new|only) .*\b(?:must|should|needs?|ha(?:s|ve) to|go(?:es)?|gets?)\b"
    r"|\b(?:must|off[ -]limits|not allowed|forbidden|banned|mandatory|non-negotiable)\b"
    rf"|^(?:{_DONT}|avoid|use|keep|put|write|prefer|make sure)\b.*\b(?:in this (?:repo|project|codebase)|anywhere"
    r"|everywhere|again|ever|unless|without asking|by hand|directly|for (?:all|every|new|any))\b",
    "correction": r"^(?:no|nope|wrong|actually|correction|not quite)\b[,:. ].*"
    r"\b(?:is|are|uses?|lives?|go(?:es)?|runs?)\b"
    r"|^that's (?:wrong|not how)\b.*[,.:;]|\b(?:is|are|uses?|lives?|runs?|go(?:es)?)\b.*, not \w",
    "preference": r"\b(?:i|we)(?:'d| would| much| really| strongly| generally| usually)* (?:prefer|rather)\b"
    r"|\bi (?:really |generally |usually |do not |don't )?(?:like|hate|dislike|can't stand)\b(?! (?:it|this|that)\b)"
    r"|\bmy preference\b|\bi'm not a fan\b|\bi (?:always|never|don't) want\b",
    "convention": r"\b(?:conventions?|policy|house (?:style|rule)|(?:our|the|team) (?:rule|standard|style|process))"
    r"(?: \w+){0,3}(?: is|:)|\bwe (?:only |don't |do not |no longer )?(?:use|keep|put|name|write|deploy|run|store|log"
    r"|follow|support|squash|pin|release|target|allow|do|treat|require|ship|test|version|commit|merge)\b"
    r"|\b(?:this|our|the) (?:project|repo|codebase|team|monorepo|company) (?:only |never |always )?"
    r"(?:uses|follows|requires|targets|runs|is on|supports|doesn't)\b|\bare (?:always|never) \w+(?:ed|t|n)\b",
    "decision": r"\b(?:we|team|i)(?:'ve| have| has| all)? (?:decided|agreed|settled|chose|picked|standardi[sz]ed"
    r"|went with|switched|moved (?:off|away|to)|dropped|opted)\b"
    r"|\bwe(?:'re| are) (?:going with|sticking|staying|not going to)\b"
    r"|\bdecision\b(?: \w+)?(?: is| was|:)|\b(?:on purpose|deliberate(?:ly)?|intentional(?:ly)?|by design)\b",
    "dead-end": r"\b(?:already|we|i)(?:'ve)? (?:tried|evaluated|looked into|experimented)\b.*"
    r"(?:n't|\bnot?\b|\bbut\b|worse|broke|fail|too |slower|revert|roll|nothing)|\bdead end\b"
    r"|\bruled (?:it |that )?out\b"
    r"|\bdon't bother\b|\bno point\b|\bwaste of time\b|^\w+ing\b.*\b(?:didn't|did not|doesn't|won't) (?:help|work|fix)",
}
_PASSING = re.compile(
    r"\b(?:for now|for the moment|right now|this time|this once|just once|tonight|temporarily|never ?mind)\b|“…”|:$",
    re.IGNORECASE,
)
_PATTERNS = {kind: re.compile(pattern, re.IGNORECASE) for kind, pattern in _KINDS.items()}
_OPENING = re.compile(rf"(?:{_MARKED})[,: ]*", re.IGNORECASE)
_EXPLICIT = re.compile(r"(?:from now on|going forward|remember that|remember:|always)\b[^?]*$", re.IGNORECASE)
_LEANS_BACK = re.compile(r"(?:it|that|they|those|this)\b(?! (?:project|repo|codebase))", re.IGNORECASE)
_LONGEST = 300


def features(sentence: str) -> set[str]:
    """Words, neighbouring words with the sentence's two ends among them, endings, and the kinds that it sounds like."""
    words = ["^", *re.findall(r"[\w']+|[?:,]", re.sub(r"\d+", "0", sentence.lower())), "$"]
    endings = (f"-{word[-2:]} {following}" for word, following in pairwise(words) if len(word) > 4)
    kinds = [f"<{kind}>" for kind in _kinds(sentence)]
    return {*words[1:-1], *map(" ".join, pairwise(words)), *endings, *kinds, *(["<any>"] if kinds else [])}


def _kinds(sentence: str) -> Iterator[str]:
    bare = sentence[filler.end() :] if (filler := _FILLER.match(sentence)) else sentence
    return (kind for kind, pattern in _PATTERNS.items() if pattern.search(sentence) or pattern.search(bare))


def lessons_in(message: str) -> Iterator[tuple[str, str]]:
    """Each with its kind, in the user's own words."""
    found = list(own_words.sentences(message))
    for at, sentence in enumerate(found):
        plain = sentence.replace("’", "'")
        if len(plain) > _LONGEST or _PASSING.search(plain):
            continue
        if not _EXPLICIT.match(plain) and linear.score(WEIGHTS_FILE, features(plain)) <= 0:
            continue
        bare = plain[filler.end() :] if (filler := _FILLER.match(plain)) else plain
        text = sentence[len(plain) - len(bare) :]
        if re.match(r"no \w", plain, re.IGNORECASE) and not re.match(r"no (?:we|i|it|the|use)\b", plain, re.IGNORECASE):
            text = sentence  # As in "No mocks in tests", where the word is no filler.
        text = text[opening.end() :] if (opening := _OPENING.match(text)) else text
        if at and _LEANS_BACK.match(text) and len(found[at - 1]) < _LONGEST:
            text = f"{found[at - 1]} {sentence}"
        if len(text.split()) >= 2:
            yield next(_kinds(plain), "convention"), text[0].upper() + text[1:] if text.split()[0].isalpha() else text
