"""Comparing the excerpts of two versions gives what comparing the whole files gives."""

from hypothesis import example, given, settings
from hypothesis import strategies as st

from afterwit.notes import excerpts
from afterwit.notes.document import Document

BULLETS = [f"- Note {number}\n" for number in range(12)]
ODDITIES = [
    *("```\n", "~~~\n", "```\ncode\n```\n", "<!--\n", "-->\n", "<div>\n", "   <pre>\n", "\r<!--"),
    *("\n", "\r\n", "# Title\n", "Prose:\n", "  - Child\n", "* Star\n", "- \n", "-  Wide\n"),
    *("- Note 1", "- Note 1\r\n", "---\n", "workspace: a\n", "| a |\n|---|\n| b |\n", "\ufeff"),
]
lines = st.one_of(st.sampled_from(BULLETS), st.sampled_from(BULLETS + ODDITIES))
texts = st.lists(lines, max_size=6).map("".join)


def only_in(one, other):
    return [block for block in one.blocks if block not in other.blocks]


@settings(max_examples=1000)
@given(texts, texts, texts, texts)
@example("- A\n- B\n", "- A\n", "", "- C\n- D\n")
@example("- A\n```\n- B\n", "- C\n", "- D\n", "- E\n```\n- F\n")
@example("- A\n- B\n", "", "```\n", "- C\n- D\n- E\n")
def test_the_same_blocks_differ(start, old, new, end):
    before = Document("", start + old + end)
    after = Document("", start + new + end)
    cut_before, cut_after = excerpts.differing(before, after)
    assert only_in(cut_before, cut_after) == only_in(before, after)
    assert only_in(cut_after, cut_before) == only_in(after, before)
    assert (cut_before.fields, cut_after.fields) == (before.fields, after.fields)


def test_a_long_file_with_a_code_block_is_cut_to_the_edit():
    text = "# Notes\n\n```sh\nmake\n```\n\n" + "".join(f"- Note {n}\r\n" for n in range(500))
    edited = text.replace("- Note 250\r\n", "")
    before, after = excerpts.differing(Document("", text), Document("", edited))
    assert only_in(before, after) == ["- Note 250\r\n"]
    assert len(before.blocks) <= 3
