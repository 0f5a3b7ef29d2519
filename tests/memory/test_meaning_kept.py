"""An edit of one note changes neither what it nor what its neighbours mean."""

import datetime
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sandbox import append, write

from afterwit.notes.document import Document
from afterwit.notes.note import Note, one_line

NEVER = "Never do these on the live server:"
TABLE = "| Host | Workers |\n|---|---|\n| staging | 1 |\n| live | 6 |\n"


@pytest.fixture(params=["drive", "project"])
def notes(request, aw):
    aw.keep_by_hand({})
    return aw.drive / "MEMORY.md" if request.param == "drive" else aw.project / "PROJECT_MEMORY.md"


def id_of(aw, text):
    return next(entry["id"] for entry in aw("list") if text in entry["content"])


def contexts(aw):
    return {entry["content"]: entry.get("context") for entry in aw("list")}


@pytest.mark.parametrize("to", ["drive", "project"])
@pytest.mark.parametrize(
    ("wrong", "right"), [("Use `git branch -D`", "Use `git branch -d`"), ("Run cd ..", "Run cd .")]
)
def test_an_agent_corrects_case_and_punctuation(aw, to, wrong, right):
    old = aw("retain", wrong, "--to", to, agent=True)
    assert "supersede" in aw("retain", right, "--to", to, agent=True)["notice"]
    assert aw("supersede", old["id"], right, agent=True)["content"] == right
    assert aw.texts() == [right]
    log = aw.run("log").stdout
    assert re.search(rf"supersede.*\n?.*{re.escape(right)}", log)
    assert wrong in log


def test_the_users_respelling_keeps_the_date_and_source(aw):
    line = "- Uploads stop at 10 Mb [source: a book; added: 2020-01-01]\n"
    aw.keep_by_hand({"n.md": line})
    aw("supersede", id_of(aw, "Uploads"), "Uploads stop at 10 MB")
    assert (aw.drive / "n.md").read_text() == line.replace("Mb", "MB")


def test_a_respelling_of_the_users_note_waits_and_leaves_it_alone(aw):
    old = aw("retain", "Uploads stop at 10 Mb")
    held = aw("supersede", old["id"], "Uploads stop at 10 MB", agent=True)
    assert held["status"] == "proposed"
    aw("retract", held["id"])
    assert aw.texts() == ["Uploads stop at 10 Mb"]
    aw("approve", aw("supersede", old["id"], "Uploads stop at 10 MB", agent=True)["id"])
    assert [(e["id"], e["content"]) for e in aw("list")] == [(old["id"], "Uploads stop at 10 MB")]
    assert aw("list", "--status", "proposed") == []


@pytest.mark.parametrize("rules", [f"- {NEVER}\n  - Truncate\n", f"{NEVER}\n\n- Truncate\n"])
@pytest.mark.parametrize(("out", "back"), [("retract", "restore"), ("quarantine", "release")])
def test_children_go_and_come_back_with_their_parent(aw, notes, rules, out, back):
    write(notes, f"# Shop\n\n{rules}")
    parent = id_of(aw, "Never")
    child = id_of(aw, "Truncate")
    assert child in aw(out, parent)["notice"]
    assert "Truncate" not in aw.hook() + aw.run("memory", agent=True).stdout
    append(notes, "\n## Other\n\n- Use make\n")
    aw(back, parent)
    assert contexts(aw)["Truncate"] == NEVER


@pytest.mark.parametrize("rules", [f"- {NEVER}\n  - Truncate\n", f"{NEVER}\n\n- Truncate\n"])
def test_a_purged_parent_leaves_no_order_behind(aw, notes, rules):
    write(notes, f"# Shop\n\n{rules}")
    child = id_of(aw, "Truncate")
    aw("purge", id_of(aw, "Never"), "--yes")
    assert aw.texts() == []
    aw("release", child)
    assert aw.texts() == ["Truncate"]


def test_a_child_keeps_its_parent_through_every_change(aw, notes):
    write(notes, f"# Shop\n\n- {NEVER}\n  - Truncate\n  - Reboot\n")
    old = id_of(aw, "Truncate")
    new = aw("supersede", old, "Drop tables")["id"]
    aw("retain", "Reboot", "--tags", "ops")
    assert contexts(aw) == {NEVER: None, "Drop tables": NEVER, "Reboot": NEVER}
    aw("quarantine", new)
    aw("release", new)
    aw("restore", old)
    assert contexts(aw) == {NEVER: None, "Drop tables": NEVER, "Reboot": NEVER, "Truncate": NEVER}


def test_children_stand_under_their_parents_correction(aw, notes):
    write(notes, f"# Shop\n\n- {NEVER}\n  - Truncate\n")
    aw("supersede", id_of(aw, "Never"), "Never do these anywhere:")
    assert contexts(aw)["Truncate"] == "Never do these anywhere:"


def test_a_title_that_says_something_is_shown_above_its_notes(aw, notes):
    write(notes, f"# {NEVER[:-1]}\n\n- Truncate\n")
    assert contexts(aw) == {"Truncate": NEVER[:-1]}


def test_an_edited_row_is_a_row(aw):
    aw.keep_by_hand({"hosts.md": TABLE})
    new = aw("supersede", id_of(aw, "staging"), "Host: staging; Workers: 2")
    rows = (aw.drive / "hosts.md").read_text().splitlines()
    assert re.fullmatch(r"\| staging \| 2 \[added: [^|]*\] \|", rows[2])
    aw("supersede", new["id"], "Staging is gone | for good")
    aw("retain", "Host: live; Workers: 6", "--tags", "ops")
    rows = (aw.drive / "hosts.md").read_text().splitlines()
    assert [row[0] + row[-1] for row in rows] == ["||"] * 4
    assert set(aw.texts()) == {"Staging is gone | for good", "Host: live; Workers: 6"}


@given(st.lists(st.sampled_from(["Host: ", "Workers: ", "; ", "|", "a", "[b]", "`"]), min_size=1))
def test_any_text_reads_back_from_a_row(parts):
    new = Note(one_line("".join(parts)), {"by": "user"})
    before = Document("f", TABLE)
    first, second = before.notes()
    after = before.replacing(first.id_in(""), new)
    assert list(after.notes()) == [new, second]
    assert all(line.startswith("|") for line in after.text.splitlines())


@pytest.mark.parametrize("count", [300, 3000])
def test_prime_keeps_the_opening_of_a_long_file_and_then_what_is_worth_most(aw, count):
    details = "".join(f"- Detail {number} of the shop is plain\n" for number in range(count))
    write(aw.project / "PROJECT_MEMORY.md", f"# Shop\n\nIt sells teapots.\n\n{details}")
    aw("retain", "Deploys go out on Fridays")
    told = aw("prime")["text"]
    assert all(text in told for text in ("It sells teapots.", "Detail 9 ", "Fridays"))
    assert f"Detail {count // 2} " not in told


@pytest.mark.parametrize("hours", [-12, 14])
def test_a_note_has_the_date_of_the_local_clock(aw, hours):
    zone = datetime.timezone(datetime.timedelta(hours=hours))
    before = datetime.datetime.now(zone).date().isoformat()
    added = aw("retain", "A note", env={"TZ": f"XXX{-hours:+}"})["added"]
    assert added in (before, datetime.datetime.now(zone).date().isoformat())


def test_a_days_notes_are_listed_newest_first_even_after_the_cache_is_lost(aw):
    texts = ["Alpha", "Bravo", "Charlie", "Delta"]
    for text, place in zip(texts, [[], ["--global"], ["--file", "z.md"], []], strict=True):
        aw("retain", text, *place)
    assert aw.texts() == texts[::-1]
    aw.cache.unlink()
    assert aw.texts() == texts[::-1]


def test_a_session_is_primed_where_nothing_can_be_written(aw):
    aw("retain", "Deploys go out on Fridays")
    home = aw.folder("blocked")
    for name in ("sessions", "cache"):  # Unlike a mode, a file in a folder's place stops root too.
        write(home / name, "")
    reply = aw.fire("SessionStart", env={"AFTERWIT_HOME": str(home)})
    assert "Fridays" in reply["hookSpecificOutput"]["additionalContext"]
    assert "cannot write" in reply["systemMessage"]
