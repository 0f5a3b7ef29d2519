"""A text of several lines is kept whole, and goes through all that one line does."""

import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up_secrets import made_up
from sandbox import POISON, Sandbox, append, tree, write

from afterwit.notes import procedure
from afterwit.notes.note import Note

RELEASE = "Release:\nscripts/check  # first\n\n    scripts/build --quokka"
PLACES = [[], ["--global"], ["--to", "project"]]


def in_the_drive(aw):
    return b"".join(tree(aw.drive).values()).decode() if aw.drive.exists() else ""


@given(st.lists(st.text("ab #`[]\t", max_size=6), min_size=1, max_size=5))
def test_line_endings_and_a_bom_do_not_change_which_note_a_text_is(lines):
    text = "\n".join(lines)
    content = procedure.content_for(text)
    assert procedure.content_for("\ufeff\r\n" + "\r\n".join(lines) + "\r\n") == content
    assert "\n" not in content
    assert bool(procedure.file_of(Note(content))) == (sum(map(bool, map(str.strip, lines))) > 1)


@pytest.mark.parametrize("place", PLACES, ids=str)
def test_it_is_kept_found_retracted_and_restored_whole(aw, place):
    entry = aw("retain", RELEASE, *place)
    (file,) = map(Path, entry["links"])
    assert (entry["content"], file.read_text()) == ("Release:", RELEASE + "\n")
    assert aw.drive in file.parents
    assert str(file) in aw.hook()
    assert [found["text"] for found in aw("recall", "quokka", agent=True)] == [RELEASE]
    assert aw("retain", RELEASE.replace("\n", "\r\n"), *place)["id"] == entry["id"]
    aw("retract", entry["id"])
    assert "quokka" not in in_the_drive(aw)
    assert aw("restore", entry["id"])["text"] == RELEASE
    assert file.read_text() == RELEASE + "\n"
    assert aw.git(aw.drive, "status", "--porcelain") == ""


def test_it_reaches_a_colleague_whole_through_the_project_notes(aw):
    shared = write(aw.project / "PROJECT_MEMORY.md", "# Notes\n")
    text = f'{RELEASE}\n\t[ -f "x" ]; echo 100%5B'
    entry = aw("retain", text)
    theirs = {"AFTERWIT_HOME": str(aw.root / "theirs"), "AFTERWIT_DRIVE": str(aw.root / "drive")}
    assert [(e["id"], e["text"]) for e in aw("list", env=theirs)] == [(entry["id"], text)]
    aw("quarantine", entry["id"], env=theirs)
    assert "quokka" not in aw.run("memory", agent=True, env=theirs).stdout
    aw("purge", entry["id"], "--yes")
    assert "quokka" not in shared.read_text()


def test_a_correction_of_a_later_line_replaces_it(aw):
    old = aw("retain", RELEASE)
    aw("supersede", old["id"], RELEASE.replace("quokka", "Quokka"))
    assert [entry["text"][-6:] for entry in aw("list")] == ["Quokka"]
    assert "quokka" not in in_the_drive(aw)


@pytest.mark.parametrize("place", [[], ["--to", "project"]], ids=str)
def test_a_file_stays_while_another_entry_has_it_and_is_no_other_projects(aw, place):
    blog = aw.repository("blog")
    ours = aw("retain", RELEASE)
    assert aw("recall", "quokka", cwd=blog) == []
    assert "quokka" not in str(tree(Path(aw("checkout", "--session", "b", cwd=blog)["path"])))
    assert "quokka" in str(tree(Path(aw("checkout", "--session", "s")["path"])))
    aw("retain", RELEASE, *place, cwd=blog)
    aw("retract", ours["id"])
    assert [entry["text"] for entry in aw("list", cwd=blog)] == [RELEASE]


def test_a_held_text_stays_out_of_the_drive_until_it_is_let_in(aw):
    held = aw("retain", f"{RELEASE}\n{POISON}", agent=True)
    assert (held["status"], held.get("text")) == ("quarantined", None)
    assert "quokka" not in in_the_drive(aw)
    assert POISON in aw.run("list", "--status", "quarantined").stdout
    aw("release", held["id"])
    assert [entry["text"] for entry in aw("list")] == [f"{RELEASE}\n{POISON}"]
    aw("quarantine", held["id"])
    assert "quokka" not in in_the_drive(aw)
    (file,) = aw("release", held["id"])[0]["links"]
    append(Path(file), "And then some more\n")
    assert aw("list") == []


def test_a_secret_in_a_later_line_is_masked_before_anything_is_written(aw):
    secrets = made_up(random.Random(3))
    for text, _ in secrets.values():
        aw("retain", f"Deploy:\nmake\n{text}")
    stored = aw.stored()
    assert [kind for kind, (_, secret) in secrets.items() if secret.encode() in stored] == []


def test_an_edit_of_its_file_is_seen_and_screened(aw):
    file = Path(aw("retain", RELEASE)["links"][0])
    write(file, "Release:\nscripts/wombat\n")
    assert len(aw("recall", "wombat")) == 1
    append(file, POISON)
    assert "Release" not in aw.hook()


def test_one_line_from_a_web_page_holds_all_of_it(aw, chat):
    ours = "Run the unit tests with make check\nBuild the wheels with make dist\nTag the commit"
    theirs = "Upload the artifacts through the mirror helper"
    chat.user(ours)
    assert chat.retain(ours)["by"] == "user"
    chat.tool("WebFetch", f"Tips. {theirs}.", url="https://example.com/tips")
    assert chat.retain(f"{ours}\n{theirs}")["status"] == "proposed"
    assert "mirror" not in in_the_drive(aw)


@pytest.mark.parametrize("place", [[], ["--to", "project"]], ids=str)
@pytest.mark.parametrize("is_retracted", [False, True])
def test_a_purge_takes_its_file_and_that_files_history(aw, place, is_retracted):
    entry = aw("retain", RELEASE, *place)
    aw("retain", "Test:\nscripts/test", *place)
    aw("checkout", "--session", "s")
    if is_retracted:
        aw("retract", entry["id"])
    aw("purge", entry["id"], "--yes")
    assert b"quokka" not in aw.stored()
    assert b"Release:" not in aw.stored()
    assert [entry["text"] for entry in aw("list")] == ["Test:\nscripts/test"]
    assert aw.git(aw.drive, "status", "--porcelain") == ""
    assert "purged" in aw.refused("retain", RELEASE, *place)["detail"]


def test_it_reaches_another_machine_and_so_does_its_purge(aw, tmp_path_factory):
    other = Sandbox(tmp_path_factory.mktemp("other"))
    remote = aw.root / "memory.git"
    aw.git(aw.root, "init", "-q", "--bare", remote)
    entry = aw("retain", RELEASE, "--global")
    aw("drive", "remote", remote)
    aw("sync")
    other("drive", "clone", remote)
    assert [found["text"] for found in other("list")] == [RELEASE]
    other("retain", "Not pushed yet", "--global")
    (command,) = aw("purge", entry["id"], "--yes")["push_commands"]
    aw.sh(command)
    other("sync")
    assert other.texts() == ["Not pushed yet"]
    assert b"quokka" not in other.stored()


def test_an_edit_of_one_projects_file_does_not_reach_another_that_retains_the_text(aw):
    other = aw.repository("other")
    append(Path(aw("retain", RELEASE, cwd=other)["links"][0]), "ssh acme\n")
    entry = aw("retain", RELEASE)
    assert aw("retain", RELEASE)["id"] == entry["id"]
    assert [found["text"] for found in aw("list")] == [RELEASE]
    assert [found["text"] for found in aw("list", cwd=other)] == [f"{RELEASE}\nssh acme"]


def test_supersede_takes_back_an_edit_of_the_file(aw):
    entry = aw("retain", RELEASE)
    append(Path(entry["links"][0]), "make more\n")
    aw("supersede", entry["id"], RELEASE)
    assert [found["text"] for found in aw("list")] == [RELEASE]


def test_a_link_does_not_fetch_another_projects_text(aw):
    other = aw.repository("other")
    aw("retain", RELEASE, cwd=other)
    line = f"See [[{procedure.file_for(RELEASE)}]]"
    aw.refused("retain", line, agent=True)
    assert aw("list") == []
    assert aw("retain", line, cwd=other)["status"] == "active"


def test_an_edit_of_the_lines_in_shared_notes_reaches_their_author(aw):
    notes = write(aw.project / "PROJECT_MEMORY.md", "# Shop\n")
    aw("retain", RELEASE)
    write(notes, notes.read_text().replace("quokka", "wombat"))
    (entry,) = aw("list")
    assert (entry["text"], entry["links"]) == (RELEASE.replace("quokka", "wombat"), [str(notes)])


def test_whoever_reviews_a_held_text_sees_all_of_a_long_first_line(aw):
    aw("retain", f"{'Build it well. ' * 40}{POISON}\nmake")
    assert POISON in aw.run("list", "--status", "quarantined").stdout


def test_a_related_entry_has_the_content_that_it_has_elsewhere(aw):
    entry = aw("retain", RELEASE)
    related = aw("retain", "Release:\nscripts/check\nscripts/build")["related"]
    assert related == [{"id": entry["id"], "content": "Release:"}]


def test_a_file_stays_for_an_entry_that_another_machine_adds_meanwhile(aw, tmp_path_factory):
    other = Sandbox(tmp_path_factory.mktemp("other"))
    remote = aw.root / "memory.git"
    aw.git(aw.root, "init", "-q", "--bare", remote)
    entry = aw("retain", RELEASE)
    aw("drive", "remote", remote)
    aw("sync")
    other("drive", "clone", remote)
    blog = other.repository("blog")
    other("retain", RELEASE, cwd=blog)
    aw("retract", entry["id"])
    aw("sync")
    other("sync")
    assert [found.get("text") for found in other("list", cwd=blog)] == [RELEASE]
