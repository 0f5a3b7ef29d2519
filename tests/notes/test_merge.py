import os
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afterwit.notes import tree_merge
from afterwit.notes.document import Document
from afterwit.notes.note import Note

SHOP = "---\nworkspace: shop\n---\n# Shop\n\n"


def merge(base, ours, theirs, *, is_live=False):
    trees = ({"n.md": each} if isinstance(each, str) else each for each in (base, ours, theirs))
    merged = tree_merge.merged(
        *({n: text.encode() for n, text in tree.items()} for tree in trees), is_live=is_live
    )
    files = {name: data.decode() for name, data in merged.files.items()}
    return (files["n.md"] if isinstance(ours, str) else files), merged.clashes


@pytest.mark.parametrize("is_live", [True, False])
@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        pytest.param("- a\n", "- a\n- b\n", "- a\n- c\n", "- a\n- b\n- c\n", id="both append"),
        pytest.param(
            "- a\n",
            "- a 2\n",
            "- b\n- a\n- c\n",
            "- b\n- a 2\n- c\n",
            id="on both sides of a rewrite",
        ),
        pytest.param("- a", "- a\n- b", "- a\n- c", "- a\n- b\n- c", id="no final newline"),
        pytest.param(
            "- a\r\n", "- a\r\n- b\r\n", "- a\n- c\n", "- a\r\n- b\r\n- c\r\n", id="line endings"
        ),
        pytest.param({}, "# T\n\n- b\n", "# T\n\n- c\n", "# T\n\n- b\n- c\n", id="both create"),
        pytest.param(
            "- a\n- b\n", "- b\n", "- a\n- b\n- c\n", "- b\n- c\n", id="one retracts, one keeps"
        ),
        pytest.param(
            "- a\n- b\n", "- A one\n- b\n", "- a\n- b two\n", "- A one\n- b two\n", id="neighbours"
        ),
        pytest.param(
            "- a\n",
            "- a\n\n## Never\n\n- b\n",
            "- a\n- c\n",
            "- a\n- c\n\n## Never\n\n- b\n",
            id="heading",
        ),
        pytest.param(
            "- a\n", "- a\n- b\n", "- a\n  - c\n", "- a\n  - c\n- b\n", id="a child stays a child"
        ),
        pytest.param(
            "- a\n- b\n",
            "- a\n  - no\n- b\n",
            "- a\n- b\n  - no\n",
            "- a\n  - no\n- b\n  - no\n",
            id="answers",
        ),
        pytest.param(
            "- a\n- b\n",
            "- a\n",
            "- a\n- b\n  - c\n",
            "- a\n- <!-- removed f2549167d628 -->\n  - c\n",
            id="orphan",
        ),
        pytest.param(
            "- a\n- b\n",
            "- a\n- b\n  - c\n",
            "- a\n",
            "- a\n- <!-- removed f2549167d628 -->\n  - c\n",
            id="our orphan",
        ),
        pytest.param(
            "- a\n- b\n",
            "- a\n- b\n  - c\n",
            "- a\n- b 2\n",
            "- a\n- b 2\n  - c\n",
            id="parent rewritten",
        ),
        pytest.param(
            "- a\n- b\n",
            "- a\n- b 2\n",
            "- a\n- b\n  - c\n",
            "- a\n- b 2\n  - c\n",
            id="our parent too",
        ),
        pytest.param(
            "- x\n",
            "- x\n## A\n### Fix\n- a\n",
            "- x\n## B\n### Fix\n- b\n",
            "- x\n## B\n### Fix\n- b\n\n## A\n### Fix\n- a\n",
            id="equal subheadings",
        ),
        pytest.param("- a\n", "- a\n- b\n", "- a\n\nProse.\n", "- a\n- b\n\nProse.\n", id="prose"),
        pytest.param(
            "One\n", "One\nTwo\n", "One\nThree\n", "One\nTwo\nThree\n", id="both extend a paragraph"
        ),
        pytest.param(
            "```\nx\ny\nz\n```\n",
            "```\nX\ny\nz\n```\n",
            "```\nx\ny\nZ\n```\n",
            "```\nX\ny\nZ\n```\n",
            id="code",
        ),
        pytest.param(
            "|h|\n|-|\n", "|h|\n|-|\n|a|\n", "|h|\n|-|\n|b|\n", "|h|\n|-|\n|a|\n|b|\n", id="table"
        ),
        pytest.param(
            "- a [tags: x]\n",
            "- a [tags: x, y]\n",
            "- a [tags: z]\n",
            "- a [tags: y, z]\n",
            id="both tag",
        ),
        pytest.param(
            "## A\n- a\n## B\n- b\n",
            "## A\n- a\n- c\n## B\n- b\n",
            "## A\n## B\n- b\n- a\n",
            "## A\n- c\n## B\n- b\n- a\n",
            id="moved under another heading",
        ),
        pytest.param(
            "---\na: 1\n---\n- a\n",
            "---\na: 1\nb: 2\n---\n- a\n",
            "---\na: 9\n---\n- a\n",
            "---\na: 9\nb: 2\n---\n- a\n",
            id="front matter",
        ),
        pytest.param(
            {"a.md": "- a\n- b\n"},
            {"z.md": "- a\n- b\n"},
            {"a.md": "- a\n- b\n- c\n"},
            {"z.md": "- a\n- b\n- c\n"},
            id="one renames, one edits",
        ),
        pytest.param(
            {"a.md": "- a\n- b\n- c\n", "z.md": "- z\n"},
            {"a.md": "- c\n", "z.md": "- z\n- a\n- b\n"},
            {"a.md": "- b [tags: t]\n- c\n", "z.md": "- z\n"},
            {"a.md": "- c\n", "z.md": "- z\n- b [tags: t]\n"},
            id="one moves entries, one retracts and tags them",
        ),
        pytest.param(
            {"a.md": SHOP + "- a\n"},
            {},
            {"a.md": SHOP + "- a\n- b\n"},
            {"a.md": SHOP[:-1] + "- b\n"},
            id="one deletes",
        ),
        pytest.param(
            {"q.sql": "a\nb\nc\n"},
            {"q.sql": "A\nb\nc\n"},
            {"q.sql": "a\nb\nc\nd\n"},
            {"q.sql": "A\nb\nc\nd\n"},
            id="not Markdown",
        ),
    ],
)
def test_what_people_really_do_merges(base, ours, theirs, expected, is_live):
    assert merge(base, ours, theirs, is_live=is_live) == (expected, [])


def test_two_rewrites_of_one_entry_are_refused_if_live_and_else_linked():
    versions = "- Port 80\n", "- Port 81\n", "- Port 82\n- Also this\n"
    assert merge(*versions, is_live=True) == (
        "- Port 81\n- Also this\n",
        [("n.md", "- Port 81", "- Port 82")],
    )
    assert (
        merge(*versions)[0]
        == f"- Port 81\n- Port 82 [conflicts: {Note('Port 81').id_in('')}]\n- Also this\n"
    )


@pytest.mark.parametrize(
    ("name", "base", "ours", "theirs"),
    [
        ("q.sql", {"q.sql": "a\n"}, "b\n", "c\n"),
        ("p.md", {}, SHOP + "- a\n", SHOP.replace("shop", "other") + "- b\n"),
    ],
)
def test_files_that_cannot_be_made_one_are_both_kept(name, base, ours, theirs):
    files, _ = merge(base, {name: ours}, {name: theirs})
    assert files[name] == ours
    assert sorted(files.values()) == sorted([ours, theirs])


PIECES = ["- {}\n", "- {}\n", "  - {}\n", "\n{}\n\n", "\n## {}\n\n", "\n```\n{}\n```\n\n"]
EDITS = st.lists(st.tuples(st.integers(0, 20), st.sampled_from([None, *PIECES])), max_size=5)


@settings(max_examples=int(os.environ.get("MERGE_EXAMPLES", "1000")))
@given(st.lists(st.sampled_from(PIECES), max_size=8), EDITS, EDITS)
def test_what_either_adds_is_there_once_and_what_either_removes_is_gone(shapes, ours, theirs):
    base = [shape.format(f"base{at}") for at, shape in enumerate(shapes)]
    sides = [list(base), list(base)]
    for name, side, steps in zip(("left", "right"), sides, (ours, theirs), strict=True):
        for number, (at, shape) in enumerate(steps):
            place = at % (len(side) + 1)
            side[place : place + (not shape)] = [shape.format(f"{name}{number}")] if shape else []
    texts = ["".join(each) for each in (base, *sides)]
    old, left, right = ({word for word in text.split() if word[-1].isdigit()} for text in texts)
    result = merge(*texts)[0]
    expected = (left | right) - old | left & right
    # A heading stays for what was added under it.
    expected |= old.intersection(re.findall(r"## (\w+)", result))
    words = re.sub(r"<!-- removed \w+ -->", "", result).split()
    assert sorted(word for word in words if word[-1].isdigit()) == sorted(expected)
    notes = {note.content for text in texts[1:] for note in Document("", text).notes()}
    assert {note.content for note in Document("", result).notes()} <= notes
