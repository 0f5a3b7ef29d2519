import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from afterwit.notes import front_matter, logbook, markdown
from afterwit.notes.dates import iso_date
from afterwit.notes.document import Document
from afterwit.notes.note import Note, one_line
from afterwit.system.errors import BadFile

AWKWARD = [
    "[", "]", "[[a]]", ";", ":", " ", "%3B", "%", "[by: user]", "#", "- ", "```", "<!--", "|",
    "(x) ", "\\", "1. ", ">", "é",
]  # fmt: skip
awkward = st.lists(
    st.sampled_from(AWKWARD) | st.text("abc日", min_size=1, max_size=3), min_size=1, max_size=8
)
texts = awkward.map("".join).map(one_line).filter(bool)
notes = st.builds(
    lambda text, source, tags: Note(
        text, {"added": "2026-01-02", "by": "agent", "source": source, "tags": tags}
    ),
    texts,
    texts,
    texts,
)
LINES = [
    "- one", "- two [by: user]", "* three", "  - nested", "    - deeper", "  wrapped", "lazy",
    "", "", "# Title", "```", "~~~", "<!--", "-->", "<div>", "1. first", "> quote", "> - quoted",
    "| a | b |", "|---|---|", "---", "- - -", "    code", "-", "- # not a title",
]  # fmt: skip
bodies = st.builds(
    lambda lines, newline, last: (
        newline.join(
            f"{line} {at}" if line[-1:].isalpha() else line for at, line in enumerate(lines)
        )
        + last * newline
    ),
    st.lists(st.sampled_from(LINES), max_size=12),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)


@settings(max_examples=400)
@given(notes)
def test_any_text_reads_back_as_it_was_written(note):
    assert list(Document("f", "# Notes\n").with_bullets(note.render()).notes()) == [note]


@settings(max_examples=400)
@given(notes)
def test_any_text_reads_back_from_project_notes(note):
    document = Document("f", "# Notes\n").with_bullets(logbook.render(note))
    assert [line.note for line in logbook.read(document)] == [note]


@settings(max_examples=1000)
@given(bodies)
def test_blocks_read_the_same_as_the_whole(body):
    blocks = markdown.split_blocks(body)
    assert "".join(blocks) == body
    # The blank line keeps it off the path for one-line bullets.
    whole = markdown.passages(f"\n{body}")
    assert [p.note for block in blocks for p in markdown.passages(block)] == [p.note for p in whole]


@settings(max_examples=600)
@given(bodies)
def test_adding_a_note_only_appends(body):
    before = Document("f", body)
    try:
        after = before.with_bullets("new [by: user]")
    except BadFile:
        assert any(opener in body for opener in ("```", "~~~", "<!--"))
        return
    assert after.text.startswith(body)
    assert list(after.notes()) == [*before.notes(), Note("new", {"by": "user"})]


@settings(max_examples=600)
@given(bodies, st.integers(0, 20), st.sampled_from([None, Note("new", {"by": "user"})]))
def test_changing_a_note_leaves_every_other_as_it_was(body, pick, new):
    before = Document("f", body)
    listed = list(before.notes())
    assume(listed and len({note.id_in("") for note in listed}) == len(listed))
    old = listed[pick % len(listed)]
    try:
        after = before.replacing(old.id_in(""), new)
    except BadFile:
        assume(False)
    assert list(after.notes()) == [
        note for note in (new if n == old else n for n in listed) if note
    ]


def test_removing_a_parent_keeps_its_children_notes():
    document = Document("f", "# Tax\n\n- Parent\n    - Child\n")
    assert [
        note.content for note in document.replacing(Note("Parent").id_in(""), None).notes()
    ] == ["Child"]


@pytest.mark.parametrize(
    "text", ["See [the guide]", "Use x[a: 1]", "Read [https://example.com]", "Is [a: 1; no pair]"]
)
def test_a_bracket_that_is_no_metadata_stays_text(text):
    assert Note.parse(text) == Note(text)


@pytest.mark.parametrize(
    "head",
    [
        "---\nworkspace: a/b\n---\n",
        "\ufeff---\r\nWorkspace: 'a/b'\r\n---\r\n",
        '\n\n--- \nname: x\n\nWORKSPACE:   "a/b"  # ours\n---\n',
        "# Shop\n\n---\nworkspace: a/b # ours\n---\n",
    ],
)
def test_front_matter_is_found_however_it_was_saved(head):
    document = Document("f", f"{head}- A note\n")
    assert document.workspace == "a/b"
    assert list(document.notes()) == [Note("A note")]


@given(st.text(min_size=1, max_size=20))
def test_any_path_survives_front_matter(value):
    assert Document("f", front_matter.render({"workspace": value})).workspace == value


@pytest.mark.parametrize(
    "written",
    [
        "2026-11-20",
        "2026/11/20",
        "20.11.2026",
        "11/20/2026",
        "20 Nov 2026",
        "November 20th, 2026",
        "2026-11-20T09:30:00Z",
        "20-Nov-2026",
    ],
)
def test_dates_are_read_in_any_clear_spelling(written):
    assert iso_date(written) == "2026-11-20"


@pytest.mark.parametrize("written", ["01/02/2026", "last week", "x", "2026-1-45", "1.2.3"])
def test_an_unclear_date_is_not_guessed(written):
    assert iso_date(written) == ""


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("space", [" ", "\xa0"])
def test_line_endings_and_no_break_spaces_change_nothing(newline, space):
    lines = [
        "---",
        "workspace: example.com/shop",
        "---",
        "- One",
        f"-{space}Two",
        f"  -{space}Three",
        "",
    ]
    document = Document("notes.md", newline.join(lines)).with_field("folder", "/shop")
    assert document.fields == {"workspace": "example.com/shop", "folder": "/shop"}
    assert [note.content for note in document.notes()] == ["One", "Two", "Three"]
