"""The pairs in the fixtures are model-labelled. The rules were tuned on all but the unseen ones."""

import json
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from sandbox import SHARED

from afterwit.dream.sameness import wording
from afterwit.notes.contradiction import contradicts
from afterwit.search.terms import content_words

FIXTURES = Path(__file__).parents[1] / "fixtures"


def says_the_same(a: str, b: str) -> bool:
    return a == b or wording(a) == wording(b) != ()


def rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def share_flagged(name: str, *, conflict: bool) -> float:
    pairs = [row for row in rows(FIXTURES / name) if row["conflict"] == conflict]
    return sum(contradicts(row["older"], row["newer"]) for row in pairs) / len(pairs)


@pytest.mark.parametrize(
    ("name", "floor"),
    [("conflicts.jsonl", 0.9), ("conflicts-tuning.jsonl", 0.35), ("conflicts-unseen.jsonl", 0.5)],
)
def test_plain_conflicts_are_found_and_few_look_alikes_are_flagged(name: str, floor: float) -> None:
    assert share_flagged(name, conflict=True) >= floor
    assert share_flagged(name, conflict=False) < 0.03


@pytest.mark.parametrize(
    "series",
    [
        "Service {} needs a retry",
        "Note {} about caching",
        "Worker {} found a stale lock",
        "Restart node-{}",
        "Build {} failed",
    ],
)
def test_a_number_that_names_a_thing_is_not_a_value(series: str) -> None:
    assert not contradicts(series.format(12), series.format(13))
    assert not says_the_same(series.format(12), series.format(13))


@pytest.mark.shared
def test_few_real_notes_are_linked_to_their_nearest_even_across_projects() -> None:
    notes = [row["text"] for row in rows(SHARED / "data/real-notes.jsonl")]
    holders = defaultdict(list)
    for note in notes:
        for word in set(content_words(note)):
            holders[word].append(note)
    sample = notes[::4]
    linked = 0
    for note in sample:
        nearest = Counter(
            other for word in sorted(set(content_words(note))) for other in holders[word]
        )
        linked += any(contradicts(other, note) for other, _ in nearest.most_common(50))
    assert linked / len(sample) < 0.003


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Never commit .env files", "Do not commit .env files."),
        ("The API listens on port 8080", "API listens on port 8080"),
        ("In tests, mock the clock", "Mock the clock in tests"),
        ("Don't edit generated code", "never edit the generated code"),
        ("The workers need Redis", "The workers needs Redis"),
    ],
)
def test_a_rewording_that_changes_nothing_says_the_same(a: str, b: str) -> None:
    assert says_the_same(a, b)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Run lint before tests", "Run tests before lint"),
        ("Query the user table", "Query the users table"),
        ("Pass -v to see more", "Pass -V to see more"),
        ("Keep x < 5", "Keep x > 5"),
        ("Use C", "Use C++"),
        ("The build is slow", "The build was slow"),
        ("Retry in staging", "Retry"),
        ("Column a holds ids", "Column holds ids"),
        ("Run git add .", "Run git add"),
        ("A few tests fail", "Few tests fail"),
        ("Run `echo the end`", "Run `echo end`"),
        ("The runs table is large", "The run table is large"),
    ],
)
def test_any_difference_that_may_matter_keeps_two_notes_apart(a: str, b: str) -> None:
    assert not says_the_same(a, b)


PAIRS = [(row["older"], row["newer"]) for row in rows(FIXTURES / "conflicts-tuning.jsonl")]
WORDS = st.sampled_from(sorted({word for pair in PAIRS for text in pair for word in text.split()}))
TEXTS = st.text() | st.lists(WORDS, max_size=8).map(" ".join)
PADDED = st.tuples(st.sampled_from(PAIRS), WORDS).map(
    lambda drawn: (drawn[0][0], f"{drawn[1]} {drawn[0][1]}")
)


@seed(5)
@settings(max_examples=500, deadline=None, database=None)
@given(st.tuples(TEXTS, TEXTS) | st.sampled_from(PAIRS) | PADDED)
def test_the_verdicts_are_symmetric_and_exclude_each_other(pair: tuple[str, str]) -> None:
    a, b = pair
    assert contradicts(a, b) == contradicts(b, a)
    assert says_the_same(a, b) == says_the_same(b, a)
    assert not (contradicts(a, b) and says_the_same(a, b))
    assert not contradicts(a, a)
    assert says_the_same(a, a)


def test_a_number_is_the_same_as_a_word_and_in_digits() -> None:
    assert not contradicts("The default limit is ten", "The default limit is 10")
    assert contradicts("The pool has nine workers", "The pool has ten workers")
