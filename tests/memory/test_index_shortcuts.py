"""What the index leaves out to save time changes no answer."""

import random
from contextlib import closing

from hypothesis import given, settings
from hypothesis import strategies as st
from sandbox import append, write

from afterwit.memory.index import parsing
from afterwit.memory.index.database import Index
from afterwit.memory.read import keywords
from afterwit.memory.read.keywords import Keywords
from afterwit.search.pruning import pruning

RETAINED = ["- Deploy on Fridays [by: user]\n", "- hunter2-Zq81 [by: agent]\r\n"]
LINKING = "- Steps [[procedures/0123456789abcdef.txt]] [by: user]\n"
OTHER = [
    "- By hand\n",
    "  - Nested [by: user]\n",
    "- Placed [by: user; context: outline]\n",
    "- Moved [by: user; under: Never]\n",
    "- No line break [by: user]",
    LINKING,
    "## Never do these:\n",
    "The password is\n",
    "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0B\n",
    *("```\n", "<!--\n", "-->\n", "---\n", "workspace: other\n", "\n"),
]
lines = st.lists(st.sampled_from(RETAINED) | st.sampled_from(OTHER), max_size=4).map("".join)


def opened(home, drive):
    index = Index(home, drive, None, in_hook=False)
    index.refresh()
    return closing(index)


def indexed(home, drive):
    columns = "position, fingerprint, id, reasons, context, content, metadata, text"
    with opened(home, drive) as index:
        notes = index.rows(f"SELECT {columns} FROM notes ORDER BY position", {})
        return notes, index.rows("SELECT * FROM files", {})


@settings(max_examples=120)
@given(st.lists(lines, min_size=2, max_size=3))
def test_a_file_that_grew_is_indexed_as_if_it_were_new(tmp_path_factory, parts):
    folder = tmp_path_factory.mktemp("grown")
    file = write(folder / "drive/MEMORY.md", "")
    for part in parts:
        append(file, part)
        grown = indexed(folder / "home", file.parent)
    assert grown == indexed(folder / "new home", file.parent)


def test_only_the_new_line_is_read_after_a_retain_and_all_after_an_edit(tmp_path, monkeypatch):
    file = write(tmp_path / "drive/MEMORY.md", "# Memory\n- Old\n")
    indexed(tmp_path, file.parent)
    with monkeypatch.context() as patch:
        patch.delattr(parsing, "notes_in_context")
        append(file, RETAINED[0])
        indexed(tmp_path, file.parent)
    write(file, f"# Memory\n- New\n{''.join(RETAINED)}")
    notes, _ = indexed(tmp_path, file.parent)
    assert [note[5] for note in notes] == ["New", "Deploy on Fridays", "hunter2-Zq81"]


def test_an_edited_procedure_is_read_again_though_its_file_has_only_grown(tmp_path):
    steps = write(tmp_path / "drive/procedures/0123456789abcdef.txt", "Steps\nBake the bread")
    file = write(tmp_path / "drive/MEMORY.md", LINKING)
    indexed(tmp_path, file.parent)
    write(steps, "Steps\nWalk the dog")
    append(file, RETAINED[0])
    notes, _ = indexed(tmp_path, file.parent)
    assert notes[0][-1] == "Steps\nWalk the dog"


def test_leaving_out_the_commonest_words_changes_no_ranking(tmp_path, monkeypatch):
    chance = random.Random(0)
    words = [f"w{number}" for number in range(200)]
    weights = [1 / (rank + 1) for rank in range(len(words))]

    def text(most_words):
        return " ".join(chance.choices(words, weights, k=chance.randint(2, most_words)))

    drive = write(tmp_path / "drive/MEMORY.md", "".join(f"- {text(15)}\n" for _ in range(2000)))
    # These make the guess wrong: rare words in notes that are long, or that are not searched.
    append(drive, "".join(f"- long {'padding ' * 100}{number}\n" for number in range(50)))
    write(drive.with_name("other.md"), "".join(f"- elsewhere {number}\n" for number in range(50)))
    queries = ["long w0 w1 w2", "elsewhere w0 w1 w2", *(text(8) for _ in range(100))]
    guesses = []

    def recorded(*arguments):
        guesses.append(pruning(*arguments))
        return guesses[-1]

    with opened(tmp_path, drive.parent) as index:
        keys = [file.key for file in index.refresh() if file.location.path == drive]

        def rankings(guess):
            monkeypatch.setattr(keywords, "pruning", guess)
            return [list(Keywords(index).best(query, keys, 50).items()) for query in queries]

        assert rankings(recorded) == rankings(lambda *_: None)
    assert sum(map(bool, guesses)) > 30
