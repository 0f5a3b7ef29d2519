"""Whether two claims give different answers to a question that has only one."""

from __future__ import annotations

import re

from afterwit.search import lexicon
from afterwit.search.alignment import Side, same_topic, shared_words
from afterwit.search.statement import AMOUNTS, LABEL, LITERALS, Claim, Term


def another_value(a: Side, b: Side) -> bool:
    pairs = [(x, y) for x in a.own for y in b.own if x.kind == y.kind != "" and _compete(x, y, a.claim, b.claim)]
    values = [term.word for pair in pairs for term in pair]
    if not values:
        return False
    a, b = a.without([*values, *lexicon.CHANGING]), b.without([*values, *lexicon.CHANGING])
    if not a.telling and not b.telling:
        return True
    # Any two notes may each name some path, so a path is weak evidence that they answer one question.
    if all(x.kind in LITERALS for x, _ in pairs):
        return len(a.telling) + len(b.telling) < len(shared_words(a, b)) and not (a.telling and b.telling)
    return same_topic(a, b)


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
    if _has_room_for_both(one, other) or {x.phrase, y.phrase} <= lexicon.CONDITIONS:
        return False
    return x.kind not in LITERALS or (_is_placed(x, one) and _is_placed(y, other))


def _has_room_for_both(one: Claim, other: Claim) -> bool:
    return bool(
        one.verbs & other.verbs & lexicon.MANY_VALUED
        or (one.words | other.words) & lexicon.ADDITIVE
        or (one.optional and other.optional)
    )


def _is_placed(literal: Term, claim: Claim) -> bool:
    """Whether a path or command is given as where something is or how it is done, and not just mentioned."""
    has_subject = bool(claim.subject)
    settles = claim.verbs & (lexicon.SINGLE_VALUED | lexicon.CHOOSING)
    return bool(claim.has_copula or (literal.phrase and settles) or (has_subject and claim.verbs))


def _count_different_things(x: Term, y: Term, one: Claim, other: Claim) -> bool:
    """As "12 columns" and "3 indexes" do."""
    ours, theirs = one.after(x), other.after(y)
    return x.kind == "number" and bool(ours and theirs) and ours not in other.words and theirs not in one.words


def another_answer(a: Side, b: Side) -> bool:
    """Words that the lexicon does not know, in a place where only one can stand."""
    a, b = _without_head_noun(a, b), _without_head_noun(b, a)
    ours, theirs = a.telling, b.telling
    if not ours or not theirs or max(len(ours), len(theirs)) > 3 or not shared_words(a, b):
        return False
    if any(term.kind == LABEL for term in ours + theirs):
        return False
    # Things of one kind were compared already. A tool may take the job of any other, but not of a region or a path.
    kinds = [{"tool" if term.word in lexicon.TOOLS else term.kind for term in own} - {""} for own in (ours, theirs)]
    if all(kinds) and kinds != [{"tool"}, {"tool"}]:
        return False
    if _is_holder(a, b) and _is_holder(b, a):
        return True
    if _has_room_for_both(a.claim, b.claim):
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
    # "Parse dates with X" names the one tool for a job, where "use X with Y" names a companion.
    is_instrument = first.phrase in ("with", "using") and claim.words.isdisjoint(lexicon.CHOOSING)
    if is_name and (has_subject or is_instrument or claim.before(first) in lexicon.SINGLE_VALUED):
        return True
    # These two often add a circumstance, of which there may be many: "logged with the id", "cleared on logout".
    if first.phrase in ("with", "on") and not is_name:
        return claim.before(first) in lexicon.RESIDING
    is_passive = claim.has_copula and any(term.is_participle and not term.in_subject for term in claim.terms)
    if is_passive and first.phrase in ("by", "as", "per", "in", "at"):
        return True
    return bool(claim.verbs & lexicon.SINGLE_VALUED) and (has_subject or len(claim.words) - len(side.own) > 2)
