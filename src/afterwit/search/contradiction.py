"""Whether two notes cannot both be true: find what clashes, then ask whether the rest is about the same thing."""

from __future__ import annotations

from itertools import pairwise

from afterwit.search import lexicon
from afterwit.search.alignment import Side, align, different_cases, rivals, same_topic, shared_words
from afterwit.search.answers import another_answer, another_value
from afterwit.search.sameness import says_the_same
from afterwit.search.statement import LABEL, Claim, Term, claims


def contradicts(older: str, newer: str) -> bool:
    """The order of the two does not change the answer."""
    ours, theirs = claims(older), claims(newer)
    if not ours or not theirs:
        return False
    # The opening claim sets the case for the rest of its note.
    if different_cases(ours[0], theirs[0]):
        ours, theirs = ours[:1], theirs[:1]
    # What both notes say is no quarrel between them.
    pairs = (align(one, other) for one in ours if one not in theirs for other in theirs if other not in ours)
    return any(_clash(*pair) for pair in pairs if pair) and not says_the_same(older, newer)


def _clash(a: Side, b: Side) -> bool:
    one, other = a.claim, b.claim
    if one.negated and other.negated:
        return False
    if one.negated or other.negated:
        return not different_cases(one, other) and (_denies(a, b) if one.negated else _denies(b, a))
    # "Only" speaks of every case, so it reaches a note about another one.
    if _shuts_out(a, b) or _shuts_out(b, a):
        return True
    return not different_cases(one, other) and (
        _rejects(a, b)
        or _rejects(b, a)
        or _opposed(a, b)
        or another_value(a, b)
        or another_answer(a, b)
        or _order_reversed(one, other)
    )


def _denies(denial: Side, assertion: Side) -> bool:
    """A denial that says more than the assertion is an exception to it, or about something else."""
    shared = shared_words(denial, assertion)
    if not shared or any(term.phrase in lexicon.CONDITIONS for term in assertion.telling if term.phrase != "for"):
        return False
    if all(term.phrase == "for" for term in assertion.claim.terms if term.word in shared):
        return False
    if not denial.telling and denial.claim.words - lexicon.LIGHT <= lexicon.TOOLS and not denial.claim.subject:
        # A tool that is given up altogether does no job any more.
        return not denial.own or not denial.claim.links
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


def _shuts_out(reserving: Side, other: Side) -> bool:
    """As "runs only on Linux" does "runs on Windows": the two differ in nothing but what the first reserves."""
    ours, theirs = ([term for term in side.telling if term.word not in lexicon.VERBS] for side in (reserving, other))
    if not reserving.claim.exclusive or not ours or not theirs or not shared_words(reserving, other):
        return False
    if any(term.word in lexicon.EVERYONE for term in theirs):
        return len(other.telling) == 1 and len({term.in_subject for term in reserving.telling}) == 1
    kinds = {term.kind or lexicon.SCOPES.get(term.word) for term in ours + theirs}
    return len(kinds) == 1 and not kinds & {None, LABEL} and not any(term.in_subject for term in ours + theirs)


def _rejects(side: Side, other: Side) -> bool:
    rejected = side.claim.rejected - lexicon.LIGHT
    if not rejected or not rejected <= other.claim.words:
        return False
    rest = other.without(rejected).telling
    return len(rest) <= len(side.claim.words & other.claim.words - lexicon.LIGHT) and not rivals(
        side, other.without(rejected)
    )


def _opposed(a: Side, b: Side) -> bool:
    pairs = [(x.word, y.word) for x in a.own for y in b.own if _opposites(x.word, y.word) and not _both_subjects(x, y)]
    # Two opposites cancel: "enable the fast path" agrees with "disable the slow path".
    if len(set(pairs)) != 1:
        return False
    a, b = a.without(pairs[0]), b.without(pairs[0])
    return not (a.telling and b.telling) and same_topic(a, b)


def _both_subjects(x: Term, y: Term) -> bool:
    return (x.in_subject and y.in_subject) or (x.phrase in lexicon.CONDITIONS and y.phrase in lexicon.CONDITIONS)


def _opposites(x: str, y: str) -> bool:
    short, long = sorted((x, y), key=len)
    negative = len(short) > 2 and long.endswith(short) and long.removesuffix(short) in lexicon.OPPOSING_PREFIXES
    return negative or frozenset((x, y)) in lexicon.OPPOSITES


def _order_reversed(one: Claim, other: Claim) -> bool:
    """As in "A before B" and "B before A"."""
    ours, theirs = [term.word for term in one.terms], [term.word for term in other.terms]
    pivots = one.words & lexicon.ORDERING
    if one.words != other.words or len(pivots) != 1:
        return False
    (pivot,) = pivots
    first, second = set(ours[: ours.index(pivot)]), set(theirs[: theirs.index(pivot)])
    return bool(first - second and second - first)
