"""Two claims side by side: what each says that the other does not, and whether they are about the same thing."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from afterwit.search import lexicon
from afterwit.search.statement import LABEL, Claim, Term

# Claims further apart than this are not rewordings of each other. It also bounds the pairing of their words.
MAX_DIFFERENCE = 12
# A clause longer than this is a list or a dump, whose word order tells nothing.
MAX_TERMS = 60


class Side(NamedTuple):
    """A claim, and those of its terms that the claim it is compared with lacks."""

    claim: Claim
    own: tuple[Term, ...]

    def without(self, words: Iterable[str]) -> Side:
        gone = set(words)
        return Side(self.claim, tuple(term for term in self.own if term.word not in gone))

    @property
    def telling(self) -> list[Term]:
        return [term for term in self.own if term.word not in lexicon.LIGHT]


def align(one: Claim, other: Claim) -> tuple[Side, Side] | None:
    """None when the two are too far apart to be compared."""
    if one.words.isdisjoint(other.words | other.rejected) and other.words.isdisjoint(one.rejected):
        return None
    if max(len(one.terms), len(other.terms)) > MAX_TERMS:
        return None
    a = Side(one, tuple(term for term in one.terms if term.word not in other.words))
    b = Side(other, tuple(term for term in other.terms if term.word not in one.words))
    return (a, b) if max(len(a.own), len(b.own)) <= MAX_DIFFERENCE else None


def shared_words(a: Side, b: Side) -> frozenset[str]:
    both = a.claim.words & b.claim.words
    return both - lexicon.LIGHT or both - lexicon.CHOOSING


def different_cases(one: Claim, other: Claim) -> bool:
    ours, theirs = _cases(one), _cases(other)
    if LABEL in ours and LABEL in theirs and ours[LABEL] - theirs[LABEL] and theirs[LABEL] - ours[LABEL]:
        return True
    return any(ours[kind].isdisjoint(theirs[kind]) for kind in ours.keys() & theirs.keys())


def _cases(claim: Claim) -> dict[str, set[str]]:
    cases: dict[str, set[str]] = {}
    for term in claim.terms:
        if kind := LABEL if term.kind == LABEL else lexicon.SCOPES.get(term.word):
            cases.setdefault(kind, set()).add(term.word)
    return cases


def same_topic(a: Side, b: Side) -> bool:
    shared = len(shared_words(a, b))
    fewer, more = sorted((len(a.telling), len(b.telling)))
    if not shared or rivals(a, b):
        return False
    return more <= 2 * shared if not fewer else fewer < shared and more <= shared


def rivals(a: Side, b: Side) -> bool:
    """Whether each has a word of its own in the same place, as "read timeout" and "connect timeout" have."""
    # Even a light word tells two things apart here: "user table" and "project table", "for files" and "for classes".
    ours, theirs = ([t for t in side.own if t.in_subject or t.phrase in lexicon.CONDITIONS] for side in (a, b))
    if any(a.claim.after(x) == b.claim.after(y) != "" or x.phrase == y.phrase != "" for x in ours for y in theirs):
        return True
    return any(
        (x.in_subject and y.in_subject)
        or x.phrase == y.phrase != ""
        or a.claim.after(x) == b.claim.after(y) != ""
        or a.claim.before(x) == b.claim.before(y) != ""
        for x in a.telling
        for y in b.telling
    ) or (_has_own_subject(a) and _has_own_subject(b))


def _has_own_subject(side: Side) -> bool:
    subject = [term for term in side.claim.terms if term.in_subject or term.phrase == "for"]
    return any(term in side.telling for term in subject)
