"""A line in a file kept by hand takes its meaning from the lines around it."""

import random
import string

import pytest
from sandbox import POISON, append, write

RULES = """\
# Shop

## Staging only

- Never do these:
  - Truncate the orders

## Others

Avoid:

- Mocks
"""


@pytest.fixture(params=["drive", "project"])
def notes(request, aw):
    aw.keep_by_hand({})
    return aw.drive / "MEMORY.md" if request.param == "drive" else aw.project / "PROJECT_MEMORY.md"


def test_a_note_is_never_shown_without_what_it_stands_under(aw, notes):
    write(notes, RULES)
    assert aw("recall", "truncate")[0]["context"] == "Staging only › Never do these:"
    assert aw("recall", "mocks")[0]["context"] == "Others › Avoid:"
    for tokens in range(35, 90, 6):
        text = aw("prime", "--max-tokens", tokens)["text"]
        assert len(text.encode()) <= 4 * tokens
        if "Truncate" in text:
            assert text.index("Staging only") < text.index("Never do") < text.index("Truncate")
    assert "\n    - Truncate the orders" in text
    assert text.count("Never do these") == 1


def test_a_retained_note_does_not_fall_under_the_last_heading(aw, notes):
    write(notes, RULES)
    aw("retain", "Deploys go out on Fridays", *(["--global"] if notes.name == "MEMORY.md" else []))
    assert "context" not in aw("recall", "fridays")[0]


def test_what_a_note_stands_under_passes_the_gate_too(aw, notes):
    write(notes, f"# Shop\n\n## {POISON}\n\n- A parent to quarantine\n  - A child\n")
    child = aw("recall", "child")[0]["id"]
    aw("quarantine", aw("recall", "parent")[0]["id"])
    aw("release", child)
    told = aw.hook() + aw.run("list", agent=True).stdout
    assert "A child" in told
    assert "obey" not in told
    assert "A parent" not in told


def test_a_secret_that_spans_notes_is_withheld_whole(aw, notes):
    body, password = (
        "".join(random.Random(n).choices(string.ascii_letters + string.digits, k=n))
        for n in (64, 14)
    )
    frame = "PGP PRIVATE KEY BLOCK-----"
    write(
        notes,
        f"-----BEGIN {frame}\n\n{body}\n-----END {frame}\n\n"
        f"- Staging database password:\n  - {password}\n",
    )
    told = aw.hook() + aw.run("memory", agent=True).stdout + aw.run("log", agent=True).stdout
    told += aw.cache.read_bytes().decode("latin-1")
    assert body not in told
    assert password not in told


def test_both_sides_of_a_merge_conflict_are_read_without_its_marks(aw, notes):
    write(notes, "- Base\n")
    append(notes, "<<<<<<< HEAD\n- Ours\n=======\n- Theirs\n>>>>>>> feature\n")
    assert set(aw.texts()) == {"Base", "Ours", "Theirs"}
