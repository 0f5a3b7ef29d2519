"""A purge leaves no copy, keeps all else, and no other machine brings the text back."""

import json
import random
from pathlib import Path

import pytest
from sandbox import Sandbox, append, write

from afterwit.config.settings import Settings
from afterwit.memory.model.actor import USER
from afterwit.memory.model.draft import Draft
from afterwit.memory.service import Memory
from afterwit.memory.storage import purge_drive
from afterwit.sharing.purge import purge

CODE = "mango7-otter4-violet9"
SECRET = f"In the cellar, behind the third shelf, the vault opens to {CODE} and a knock"


def has_it(box):
    return CODE.encode() in box.stored() or b"otter4" in box.stored()


def objects(box, repository):
    return box.git(repository, "cat-file", "--batch-all-objects", "--batch")


@pytest.fixture
def remote(aw, tmp_path):
    aw.git(tmp_path, "init", "-q", "--bare", "memory.git")
    aw("retain", "The shop sells tea", "--global")
    aw("drive", "remote", tmp_path / "memory.git")
    return tmp_path / "memory.git"


@pytest.fixture
def other(tmp_path_factory):
    return Sandbox(tmp_path_factory.mktemp("other"))


@pytest.mark.parametrize("to", ["drive", "project"])
@pytest.mark.parametrize("first", [None, "retract", "quarantine", "supersede"])
def test_no_copy_is_left_and_all_else_is(aw, to, first):
    aw("retain", "Deploys go out on Fridays", "--to", to)
    entry = aw("retain", SECRET, "--to", to)
    aw("retain", "The cart needs a clock", "--to", to)
    aw("checkout", "--session", "a")
    aw("dream", "--task")
    if first:
        aw(first, entry["id"], *(["The vault is gone"] if first == "supersede" else []))
    others = [text for text in aw.texts() if text != SECRET]
    assert has_it(aw)
    assert aw("purge", entry["id"], "--yes")["id"] == entry["id"]
    assert not has_it(aw)
    assert aw.texts() == others
    assert aw.refused("restore", entry["id"])["error"] == "unknown_id"
    assert aw("sync", "--session", "a")
    assert aw.git(aw.drive, "status", "--porcelain") + aw.git(aw.drive, "fsck", "--strict") == ""


def test_it_asks_first_and_retract_points_to_it(aw):
    entry = aw("retain", SECRET)
    assert f"afterwit purge {entry['id']}" in aw("retract", entry["id"])["notice"]
    assert "--yes" in aw.refused("purge", entry["id"])["detail"]
    assert has_it(aw)


def test_the_text_is_not_taken_in_again(aw):
    aw("purge", aw("retain", SECRET)["id"], "--yes")
    assert "was purged" in aw.refused("retain", SECRET.upper(), "--global")["detail"]
    assert aw("import", write(aw.root / "in/notes.md", f"- {SECRET}\n"))["imported"] == 0


def test_a_secret_that_was_committed_by_hand_goes_from_every_branch_and_tag(aw):
    line = "- The DB password is Xk9vT2mQz81p\r\n"
    aw.keep_by_hand({"db notes ü.md": f"\ufeff# DB\r\n\r\n- It is slow\r\n{line}- It is big\r\n"})
    aw.git(aw.drive, "tag", "-a", "v1", "-m", "The first")
    aw.git(aw.drive, "branch", "old")
    aw.git(aw.drive, "commit", "-q", "--allow-empty", "-m", "Note Xk9vT2mQz81p down")
    append(aw.drive / "db notes ü.md", "- It is unsaved\r\n")
    aw("purge", aw("list", "--status", "quarantined")[0]["id"], "--yes")
    assert b"Xk9vT2mQz81p" not in aw.stored()
    kept = "\ufeff# DB\r\n\r\n- It is slow\r\n- It is big\r\n- It is unsaved\r\n"
    assert (aw.drive / "db notes ü.md").read_bytes() == kept.encode()
    assert "The first" in aw.git(aw.drive, "show", "v1")
    assert "It is big" in aw.git(aw.drive, "show", "old")


def test_what_the_purged_line_had_replaced_stays_replaced(aw):
    old = aw("retain", "The vault has no code", "--to", "project")
    aw("purge", aw("supersede", old["id"], SECRET)["id"], "--yes")
    assert aw.texts() == []


def test_other_entries_with_the_code_are_named_and_left(aw):
    twin = aw("retain", f"Try {CODE} at the back door")
    assert aw("purge", aw("retain", SECRET)["id"], "--yes")["similar"] == [twin["id"]]
    assert aw.texts() == [twin["content"]]


def test_a_dream_that_was_reverted_is_still_known_to_be(aw):
    entry = aw("retain", SECRET, agent=True)
    append(aw.drive / entry["file"], "- Use the pool [by: agent]\n- Use pool [by: agent]\n")
    aw("dream")
    aw("dream", "--revert")
    aw("purge", entry["id"], "--yes")
    assert aw.refused("dream", "--revert")["error"] == "nothing_to_do"


def test_a_stash_is_not_lost_to_it(aw):
    entry = aw("retain", SECRET)
    append(aw.drive / entry["file"], "- Half a thought\n")
    aw.git(aw.drive, "stash")
    assert "stash" in aw.refused("purge", entry["id"], "--yes")["detail"]
    assert aw.texts() == [SECRET]


@pytest.mark.parametrize("step", ["_erase_in_the_index", "prune", "record"])
def test_one_that_was_interrupted_is_finished_by_the_same_command(aw, monkeypatch, step):
    entry = aw("retain", SECRET)
    monkeypatch.setenv("HOME", str(aw.home))
    monkeypatch.setenv("USERPROFILE", str(aw.home))
    monkeypatch.setattr(purge_drive, step, lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        purge(Memory(Settings.load(), None, USER), entry["id"])
    assert "purge was interrupted" in aw.run("doctor").stdout
    aw("purge", entry["id"], "--yes")
    assert not has_it(aw)
    assert "interrupted" not in aw.run("doctor").stdout


def test_another_machine_erases_it_too_and_loses_nothing(aw, remote, other):
    entry = aw("retain", SECRET, "--global")
    aw("sync")
    other("drive", "clone", remote)
    copy = Path(other("checkout", "--session", "b")["path"]) / "MEMORY.md"
    aw("retract", entry["id"])
    aw("sync")
    other("retain", "Pushed before the purge", "--global")
    other("sync")
    other("retain", "Not pushed yet", "--global")
    assert CODE in copy.read_text()

    (command,) = aw("purge", entry["id"], "--yes")["push_commands"]
    assert command in aw.refused("sync")["detail"]
    assert not has_it(aw)
    aw.sh(command)
    for box in (other, aw):
        box("sync")
        assert set(box.texts()) == {
            "The shop sells tea",
            "Pushed before the purge",
            "Not pushed yet",
        }
        assert not has_it(box)
    aw.git(remote, "gc", "-q", "--prune=now")
    assert CODE not in objects(aw, remote)
    subjects = aw.git(aw.drive, "log", "--format=%s").splitlines()
    assert subjects.count("retain: Pushed before the purge") == 1


def test_a_machine_that_pushes_the_old_history_again_is_noticed(aw, remote, other):
    entry = aw("retain", SECRET, "--global")
    aw("sync")
    other.git(other.root, "clone", "-q", "-b", "main", remote, "plain")
    aw.sh(aw("purge", entry["id"], "--yes")["push_commands"][0])
    other.sh("git pull -q --no-rebase -X ours && git push -q", cwd=other.root / "plain")
    assert "--force-with-lease" in aw.refused("sync")["detail"]
    assert not has_it(aw)


def test_a_text_that_was_never_pushed_needs_no_force(aw, remote):
    aw("sync")
    assert aw("purge", aw("retain", SECRET)["id"], "--yes")["push_commands"] == []
    assert aw("drive", "list")[0]["unpushed"] == 0
    assert CODE not in objects(aw, remote)


def test_a_teams_drive_is_purged_only_where_it_can_be_written(aw, remote, other):
    entry = aw("retain", SECRET, "--global")
    aw("sync")
    other("drive", "mount", "team", remote)
    assert other.refused("purge", entry["id"], "--yes")["error"] == "not_allowed"
    aw.sh(aw("purge", entry["id"], "--yes")["push_commands"][0])
    other("sync")
    assert other.texts() == ["The shop sells tea"]
    assert CODE not in objects(other, other.home / ".afterwit/mounts/team")


@pytest.mark.parametrize("seed", range(3))
def test_every_other_entry_keeps_its_whole_history(aw, monkeypatch, seed):
    monkeypatch.setenv("HOME", str(aw.home))
    monkeypatch.setenv("USERPROFILE", str(aw.home))
    memory = Memory(Settings.load(), None, USER)
    chance = random.Random(seed)
    for step in range(12):
        active = memory.entries()
        if active and chance.random() < 0.5:
            memory.supersede(chance.choice(active).id, Draft(f"Fact w{step} stands"))
        else:
            memory.retain(Draft(f"Topic w{step} is open", file=chance.choice(["", "a/b.md"])))
    victim = chance.choice(memory.log()).entry.id

    def history():
        events = (event for event in memory.log() if event.entry.id != victim)
        return [(each.time, each.action, each.entry.id, each.is_removal) for each in events]

    before = history()
    purge(memory, victim)
    assert history() == before
    assert victim not in json.dumps([event.entry.id for event in memory.log()])


def test_a_machine_that_took_the_tombstone_by_plain_git_still_erases_the_text(aw, remote, other):
    entry = aw("retain", SECRET, "--global")
    aw("sync")
    other("drive", "clone", remote)
    aw.sh(aw("purge", entry["id"], "--yes")["push_commands"][0])
    other.sh("git pull -q --no-rebase -X ours origin main", cwd=other.drive)
    other("sync")
    assert not has_it(other)
    assert aw("sync")


def test_a_remote_that_only_git_knows_gets_its_command_too(aw, tmp_path):
    entry = aw("retain", SECRET)
    aw.git(tmp_path, "init", "-q", "--bare", "own.git")
    aw.git(aw.drive, "remote", "add", "origin", tmp_path / "own.git")
    aw.git(aw.drive, "push", "-q", "-u", "origin", "main")
    aw.git(aw.drive, "tag", "backup")
    done = aw("purge", entry["id"], "--yes")
    aw.sh(done["push_commands"][0])
    assert CODE not in aw.git(tmp_path / "own.git", "log", "-p", "main")
    assert "backup" in " ".join(done["steps"])


def test_pushed_commits_that_never_had_the_text_keep_their_hashes(aw, remote):
    aw("retain", f"The gate is called {CODE}")
    gone = aw("retain", "The cart needs a clock")
    pushed = aw("sync")["revision"]
    aw("retract", gone["id"])
    aw("purge", aw("retain", SECRET)["id"], "--yes")
    assert pushed in aw.git(aw.drive, "rev-list", "HEAD")
    assert gone["content"] not in aw.texts()


def test_every_version_of_a_line_with_the_secret_goes_and_other_places_are_named(aw):
    aw.keep_by_hand({"db.md": "- The db password is Xk9vT2mQz81p\n"})
    write(aw.drive / "db.md", b"- The staging db password is Xk9vT2mQz81p\n")
    aw.git(aw.drive, "commit", "-qam", "Be exact")
    script = write(aw.drive / "login.txt", "login Xk9vT2mQz81p\n")
    done = aw("purge", aw("list", "--status", "quarantined")[0]["id"], "--yes")
    assert b"Xk9vT2mQz81p" not in aw.stored(but=[script])
    assert str(script) in " ".join(done["steps"])


def test_an_earlier_wording_is_named(aw):
    old = aw("retain", "The vault phrase is zebra marmelade")
    new = aw("supersede", old["id"], "The vault phrase is zebra marmalade")
    assert aw("purge", new["id"], "--yes")["similar"] == [old["id"]]


def test_another_projects_notes_file_does_not_serve_it(aw):
    other = aw.repository("other")
    aw("retain", SECRET, "--to", "project", cwd=other)
    aw("purge", aw("retain", SECRET)["id"], "--yes")
    assert aw.texts("list", cwd=other) == []
    assert aw("list", "--status", "quarantined", cwd=other)[0]["reasons"] == ["purged"]
