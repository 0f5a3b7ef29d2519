"""Whether two notes cannot both be true: find what clashes, then ask whether the rest is about the same thing."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from afterwit.search import lexicon
from afterwit.search.sameness import says_the_same
from afterwit.search.statement import AMOUNTS, LABEL, LITERALS, Claim, Term, claims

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


def contradicts(older: str, newer: str) -> bool:
    """The order of the two does not change the answer."""
    ours, theirs = claims(older), claims(newer)
    if not ours or not theirs or _different_cases(ours[0], theirs[0]):
        return False
    # What both notes say is no quarrel between them.
    pairs = ((one, other) for one in ours if one not in theirs for other in theirs if other not in ours)
    return any(_clash(one, other) for one, other in pairs) and not says_the_same(older, newer)


def _clash(one: Claim, other: Claim) -> bool:
    if one.words.isdisjoint(other.words | other.rejected) and other.words.isdisjoint(one.rejected):
        return False
    if max(len(one.terms), len(other.terms)) > MAX_TERMS:
        return False
    a = Side(one, tuple(term for term in one.terms if term.word not in other.words))
    b = Side(other, tuple(term for term in other.terms if term.word not in one.words))
    if max(len(a.own), len(b.own)) > MAX_DIFFERENCE or _different_cases(one, other):
        return False
    if one.negated != other.negated:
        return _denies(a, b) if one.negated else _denies(b, a)
    if one.negated:
        return False
    return (
        _rejects(a, b)
        or _rejects(b, a)
        or _opposed(a, b)
        or _another_value(a, b)
        or _another_answer(a, b)
        or _order_reversed(one, other)
    )


def _different_cases(one: Claim, other: Claim) -> bool:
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


def _denies(denial: Side, assertion: Side) -> bool:
    """A denial that says more than the assertion is an exception to it, or about something else."""
    shared = _shared(denial, assertion)
    if not shared or any(term.phrase in lexicon.CONDITIONS for term in assertion.telling if term.phrase != "for"):
        return False
    if all(term.phrase == "for" for term in assertion.claim.terms if term.word in shared):
        return False
    if not denial.telling:
        return len(assertion.telling) < 2 * len(shared) and not _narrows(assertion, shared)
    return (
        len(denial.telling) == 1
        and len(shared) >= 2
        and all(term.word in lexicon.VERBS and term.word in lexicon.LIGHT for term in assertion.own)
        and not denial.telling[0].phrase
        and not _narrows(denial, shared)
    )


def _narrows(side: Side, shared: frozenset[str]) -> bool:
    """Whether a word of its own qualifies the last shared one: "named exports" are not all "exports"."""
    telling = [term for term in side.telling if term.word not in lexicon.ORDERING]
    terms = side.claim.terms
    return len(shared) < 3 and any(
        term in telling and following.word in shared and term.phrase == following.phrase and not term.in_subject
        for term, following in pairwise(terms[1:])
    )


def _rejects(side: Side, other: Side) -> bool:
    rejected = side.claim.rejected - lexicon.LIGHT
    if not rejected or not rejected <= other.claim.words:
        return False
    if all(term.phrase == "for" for term in other.claim.terms if term.word in rejected):
        return False
    rest = other.without(rejected).telling
    return len(rest) <= len(side.claim.words & other.claim.words - lexicon.LIGHT) and not _rivals(
        side, other.without(rejected)
    )


def _opposed(a: Side, b: Side) -> bool:
    pairs = [(x.word, y.word) for x in a.own for y in b.own if _opposites(x.word, y.word) and not _both_subjects(x, y)]
    # Two opposites cancel: "enable the fast path" agrees with "disable the slow path".
    if len(set(pairs)) != 1:
        return False
    a, b = a.without(pairs[0]), b.without(pairs[0])
    return not (a.telling and b.telling) and _same_topic(a, b)


def _both_subjects(x: Term, y: Term) -> bool:
    return (x.in_subject and y.in_subject) or (x.phrase in lexicon.CONDITIONS and y.phrase in lexicon.CONDITIONS)


def _opposites(x: str, y: str) -> bool:
    short, long = sorted((x, y), key=len)
    negative = len(short) > 2 and long.endswith(short) and long.removesuffix(short) in lexicon.OPPOSING_PREFIXES
    return negative or frozenset((x, y)) in lexicon.OPPOSITES


def _another_value(a: Side, b: Side) -> bool:
    pairs = [(x, y) for x in a.own for y in b.own if x.kind == y.kind != "" and _compete(x, y, a.claim, b.claim)]
    values = [term.word for pair in pairs for term in pair]
    if not values:
        return False
    a, b = a.without(values), b.without(values)
    if _rivals(a, b):
        return False
    if not a.telling and not b.telling:
        return True
    # Any two notes may each name some path, so a path is weak evidence that they answer one question.
    if all(x.kind in LITERALS for x, _ in pairs):
        return len(a.telling) + len(b.telling) < len(_shared(a, b)) and not (a.telling and b.telling)
    return _same_topic(a, b)


def _compete(x: Term, y: Term, one: Claim, other: Claim) -> bool:
    """Whether two values of one kind are answers to one question."""
    words = one.words | other.words
    if x.kind == LABEL or x.word.startswith(y.word + ".") or y.word.startswith(x.word + "."):
        return False
    if x.in_subject and y.in_subject:
        return one.article == other.article == "the"
    if x.kind in AMOUNTS:
        if {x.phrase, y.phrase} <= {"when", "if"}:
            return False
        listed = words & lexicon.LISTING and not words & {"minimum", "maximum"}
        is_status = x.phrase == y.phrase == "on" and re.fullmatch(r"[45]\d\d", x.word) and "port" not in words
        return not listed and not is_status and not _count_different_things(x, y, one, other)
    if (
        one.verbs & other.verbs & lexicon.MANY_VALUED
        or words & lexicon.ADDITIVE
        or {x.phrase, y.phrase} <= lexicon.CONDITIONS
    ):
        return False
    return x.kind not in LITERALS or (_is_placed(x, one) and _is_placed(y, other))


def _is_placed(literal: Term, claim: Claim) -> bool:
    """Whether a path or command is given as where something is or how it is done, and not just mentioned."""
    has_subject = bool(claim.subject)
    settles = claim.verbs & (lexicon.SINGLE_VALUED | lexicon.CHOOSING)
    return bool(claim.has_copula or (literal.phrase and settles) or (has_subject and claim.verbs))


def _count_different_things(x: Term, y: Term, one: Claim, other: Claim) -> bool:
    """As "12 columns" and "3 indexes" do."""
    ours, theirs = one.after(x), other.after(y)
    return x.kind == "number" and bool(ours and theirs) and ours not in other.words and theirs not in one.words


def _another_answer(a: Side, b: Side) -> bool:
    """Words that the lexicon does not know, in a place where only one can stand."""
    a, b = _without_head_noun(a, b), _without_head_noun(b, a)
    ours, theirs = a.telling, b.telling
    if not ours or not theirs or max(len(ours), len(theirs)) > 3 or not _shared(a, b):
        return False
    if any(term.kind in (LABEL, *AMOUNTS) for term in ours + theirs):
        return False
    # Known things of one kind were compared already, and a tool does not compete with a region or a path.
    if any(term.kind for term in ours) and any(term.kind for term in theirs):
        return False
    if _is_holder(a, b) and _is_holder(b, a):
        return True
    if a.claim.verbs & b.claim.verbs & lexicon.MANY_VALUED or (a.claim.words | b.claim.words) & lexicon.ADDITIVE:
        return False
    if any(term.in_subject or term.phrase in lexicon.CONDITIONS for term in ours + theirs):
        return False
    phrases = {term.phrase for term in ours + theirs}
    both_places = phrases <= {"in", "on", "at", "under"} and bool(a.claim.verbs & b.claim.verbs & lexicon.RESIDING)
    return (len(phrases) == 1 or both_places) and _is_answer(a) and _is_answer(b)


def _without_head_noun(side: Side, other: Side) -> Side:
    """Lets "the docs site" be "the docs"."""
    subject = [term for term in side.claim.terms if term.in_subject]
    if len(subject) < 2 or any(term.in_subject for term in other.own) or subject[-2] in side.own:
        return side
    return side.without([subject[-1].word])


def _is_holder(side: Side, other: Side) -> bool:
    """Whether its own words say who owns a thing, or who "is the" something."""
    claim = side.claim
    in_subject = all(term.in_subject for term in side.telling)
    if claim.article == other.claim.article == "the" and in_subject:
        return True
    if not any(t.word in lexicon.OWNING and t not in side.own and not t.written.endswith("ing") for t in claim.terms):
        return False
    if "by" in claim.links:
        return all(term.phrase == "by" for term in side.telling)
    if claim.links & lexicon.COPULAS and "for" not in claim.links:
        return not any(term.in_subject or term.phrase for term in side.telling)
    return in_subject and not any(term.written.endswith("ed") and term.word in lexicon.OWNING for term in claim.terms)


def _is_answer(side: Side) -> bool:
    claim, first, last = side.claim, side.telling[0], side.telling[-1]
    before = claim.before(first)
    subject = claim.subject
    is_name = any(term.is_name for term in side.telling)
    following = claim.terms[claim.terms.index(last) + 1 :]
    if following and following[0].word in lexicon.ATTRIBUTES and following[0].phrase == first.phrase != "":
        return True
    if first.phrase:
        return _completes_the_verb(side, is_name=is_name)
    if before in lexicon.CHOOSING:
        # "Use X for dates" and "it uses X paging" give one job to one thing; "it uses X" leaves room for more.
        return bool(following) and (following[0].phrase in ("for", "as") or bool(subject and not following[0].phrase))
    if not subject:
        return is_name and before in lexicon.NAMING
    if before in lexicon.NAMING and before not in subject:
        return claim.has_copula or before != lexicon.stem("call")
    if not claim.has_copula or claim.article in ("a", "an"):
        return False
    is_quality = last.word in lexicon.GRADED or re.fullmatch(lexicon.QUALITY, last.written)
    return is_name or "=" in claim.links or bool(subject & lexicon.ATTRIBUTES) or not is_quality


def _completes_the_verb(side: Side, *, is_name: bool) -> bool:
    """As in "is stored in X" and "is tagged by X"."""
    claim, first = side.claim, side.telling[0]
    has_subject = bool(claim.subject)
    if first.phrase == "of" or (claim.has_copula and claim.before(first) in lexicon.CHOOSING):
        return False
    if is_name and (has_subject or claim.before(first) in lexicon.SINGLE_VALUED):
        return True
    # These two often add a circumstance, of which there may be many: "logged with the id", "cleared on logout".
    if first.phrase in ("with", "on") and not is_name:
        return claim.before(first) in lexicon.RESIDING
    is_passive = claim.has_copula and any(term.is_participle and not term.in_subject for term in claim.terms)
    if is_passive and first.phrase in ("by", "as", "per", "in", "at"):
        return True
    return bool(claim.verbs & lexicon.SINGLE_VALUED) and (has_subject or len(claim.words) - len(side.own) > 2)


def _order_reversed(one: Claim, other: Claim) -> bool:
    """As in "A before B" and "B before A"."""
    ours, theirs = [term.word for term in one.terms], [term.word for term in other.terms]
    pivots = one.words & lexicon.ORDERING
    if one.words != other.words or len(pivots) != 1:
        return False
    (pivot,) = pivots
    first, second = set(ours[: ours.index(pivot)]), set(theirs[: theirs.index(pivot)])
    return bool(first - second and second - first)


def _same_topic(a: Side, b: Side) -> bool:
    shared = len(_shared(a, b))
    fewer, more = sorted((len(a.telling), len(b.telling)))
    if not shared or _rivals(a, b):
        return False
    return more <= 2 * shared if not fewer else fewer < shared and more <= shared


def _rivals(a: Side, b: Side) -> bool:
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


def _shared(a: Side, b: Side) -> frozenset[str]:
    both = a.claim.words & b.claim.words
    return both - lexicon.LIGHT or both - lexicon.CHOOSING
