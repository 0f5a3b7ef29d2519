"""The store: what it refuses, what it costs, and what it survives."""

import json
import os
import random
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from sandbox import SCRIPTS, exactly, tree, write

from afterwit.checkpoints.object_ids import blob_id
from afterwit.system.locking import locked


def started(aw, *arguments):
    quiet = subprocess.DEVNULL
    command = [SCRIPTS / "afterwit", *arguments]
    return subprocess.Popen(
        command, cwd=aw.project, env=aw.env, stdout=quiet, stderr=quiet, start_new_session=True
    )


def kill_when(process, is_time):
    while process.poll() is None and not is_time():
        time.sleep(0.001)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    return process.wait() == -signal.SIGKILL


@pytest.mark.parametrize("stray_git", [False, True])
def test_the_home_folder_is_declined_with_a_reason(aw, stray_git):
    aw.sh("git init -q" if stray_git else "true", cwd=aw.home)
    aw.fire("SessionStart", cwd=aw.home)
    assert "home folder" in aw.fire("UserPromptSubmit", cwd=aw.home)["systemMessage"]
    assert aw.fire("Stop", cwd=aw.home) == {}
    assert aw.run("run", "--", "touch", "ran", cwd=aw.home).returncode == 1
    assert aw.refused("undo", cwd="/")["error"] == "declined"
    assert not (aw.home / ".afterwit/checkpoints").exists()


def test_a_store_inside_the_project_never_snapshots_itself(aw):
    aw.project = aw.root
    aw.turn("echo a > a; echo private > 'home of user/b'")
    assert aw("checkpoints")[0]["files"] == ["a"]
    aw.project = aw.folder("other")
    aw.env["AFTERWIT_HOME"] = str(aw.project / "state")
    aw.turn("echo a > a")
    assert aw("checkpoints")[0]["files"] == ["a"]


def test_only_its_owner_can_enter_the_store(aw):
    (aw.home / ".afterwit").mkdir(mode=0o755)
    aw.turn("echo a > a")
    assert {folder.stat().st_mode & 0o777 for folder in (aw.store, aw.store.parent)} == {0o700}


def test_what_is_too_large_is_named_and_left_alone(anywhere):
    aw = anywhere
    # Or the index's first build could write into the project while that is deleted.
    aw("config", "code.index", "off")
    aw.sh("truncate -s 2G huge shrinks; echo small > grows; mkdir -p web/many; echo a > web/a")
    aw.sh("cd web/many; seq 50000 | xargs touch")
    warning = aw.turn("truncate -s 1G grows; echo x > shrinks; echo agent | tee web/a web/many/1")[
        "systemMessage"
    ]
    assert all(name in warning for name in ("huge", "grows", "shrinks", "web/many"))
    undone = aw("undo")
    assert (undone["files"], sorted(undone["skipped"])) == (
        ["web/a"],
        ["grows", "huge", "shrinks", "web/many"],
    )
    assert [(aw.project / name).stat().st_size for name in ("huge", "grows", "shrinks")] == [
        2**31,
        2**30,
        2,
    ]
    shutil.rmtree(aw.project)


@pytest.mark.skipif(
    os.geteuid() == 0 and not shutil.which("setpriv"), reason="root can read anything"
)
def test_an_older_snapshot_never_stands_in_for_a_file_that_cannot_be_read(aw):
    unprivileged = "setpriv --bounding-set=-dac_override,-dac_read_search " * (os.geteuid() == 0)
    aw.turn("echo old > a; mkfifo pipe")
    aw.sh("echo mine > a; chmod 0 a")
    aw.sh(f"{unprivileged}afterwit run -- sh -c 'chmod 644 a; echo b > b'")
    undone = aw("undo")
    assert (undone["files"], undone["skipped"]["a"]) == (["b"], "it cannot be read")
    assert (aw.project / "a").read_text() == "mine\n"


def test_old_turns_are_really_freed(aw):
    aw("config", "checkpoints.keep", "2")
    for number in range(6):
        aw.turn(f"echo version-{number} > a", session=f"s{number}")
    aw.sh("afterwit run -- true")
    kept = aw.git(aw.store, "cat-file", "--batch-all-objects", "--batch")
    assert [number for number in range(6) if f"version-{number}" in kept] == [3, 4, 5]
    assert (
        aw.git(aw.store, "log", "--all", "--format=%s").count("agent checkpoint: Change things\n")
        == 2
    )


def test_the_store_stays_under_its_cap_though_checkpoints_are_killed(aw):
    aw("config", "checkpoints.max_store_mb", "6")
    chance = random.Random(1)
    rewrite = ("run", "--", "sh", "-c", "head -c 1000000 /dev/urandom > big")

    def is_writing():
        return any(aw.home.glob(".afterwit/checkpoints/*/objects/tmp_*")) and chance.random() < 0.5

    for number in range(30):
        process = started(aw, *rewrite)
        if number % 3 == 1:
            kill_when(process, is_writing)
        else:
            assert process.wait() == 0
    before = tree(aw.project)
    aw.run(*rewrite)
    assert sum(path.stat().st_size for path in aw.store.rglob("*")) < 6_000_000
    assert not list(aw.store.rglob("tmp_*"))
    aw("undo")
    assert tree(aw.project) == before


def test_a_project_past_the_cap_is_declined(aw):
    aw("config", "checkpoints.max_store_mb", "1")
    write(aw.project / "big", b"x" * 2_000_000)
    assert "max_store_mb" in aw.fire("UserPromptSubmit")["systemMessage"]
    assert aw("checkpoints") == []
    write(aw.project / ".gitignore", "big\n")
    aw.turn("echo a > a")
    assert aw("undo")["files"] == ["a"]


def test_eight_turns_at_once_finish_though_one_is_killed_and_leaves_a_lock(aw):
    aw.sh("git init -q nested; echo a > nested/a")
    nested = tree(aw.project / "nested/.git")

    def turn(number):
        process = started(
            aw, "run", "--", "sh", "-c", f"echo {number} > {number}; sleep {9 * (number == 3)}"
        )
        return kill_when(process, (aw.project / "3").exists) if number == 3 else process.wait() == 0

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(turn, range(8)))
    write(aw.store / "index.lock", "")
    assert len(aw("checkpoints")) == 8
    aw.turn("echo agent > nested/a")
    assert (aw("undo")["files"], tree(aw.project / "nested/.git")) == (["nested/a"], nested)


@pytest.mark.parametrize("finisher", ["command", "hook"])
def test_an_undo_that_is_killed_half_way_is_finished_by_what_comes_next(aw, finisher):
    aw.sh("for n in $(seq 1000 1900); do echo mine > $n; done")
    before = exactly(aw.project)
    aw.turn("for n in $(seq 1000 1900); do echo agent > $n; done")
    after = exactly(aw.project)
    assert kill_when(started(aw, "undo"), lambda: (aw.project / "1010").read_text() == "mine\n")
    assert exactly(aw.project) not in (before, after)
    if finisher == "command":
        assert aw("checkpoints") == []
    else:
        assert "undone" in aw.hook("UserPromptSubmit")
    assert exactly(aw.project) == before
    aw("redo")
    assert exactly(aw.project) == after


def test_an_undo_that_cannot_be_finished_is_rolled_back(aw):
    aw.sh("echo first > a; echo second > b")
    blob = aw.sh("git hash-object b").strip()
    aw.turn("echo agent | tee a b c")
    after = exactly(aw.project)
    (aw.store / "objects" / blob[:2] / blob[2:]).unlink()
    assert aw.refused("undo")["error"] == "bad_state"
    assert (exactly(aw.project), len(aw("checkpoints"))) == (after, 1)


def test_the_users_git_settings_and_variables_do_not_get_in_the_way(aw):
    other = aw.repository("other")
    untouched = tree(other / ".git")
    write(
        aw.home / ".gitconfig",
        "[commit]\ngpgSign=true\n[gpg]\nprogram=false\n[user]\nuseConfigOnly=true\n[core]\nignoreStat=true\n",
    )
    env = {"GIT_DIR": str(other / ".git"), "GIT_INDEX_FILE": str(other / ".git/index")}
    write(aw.project / "a", "mine\n")
    aw.turn("echo agent > a", env=env)
    assert (aw("undo", env=env)["files"], tree(other / ".git")) == (["a"], untouched)


def test_a_damaged_index_is_rebuilt_and_a_damaged_or_newer_ledger_is_left_alone(aw):
    aw.turn("echo a > a")
    write(aw.store / "index", "not an index")
    aw.turn("echo b > b")
    assert [turn["files"] for turn in aw("checkpoints")] == [["b"], ["a"]]
    for text, cause in (("{", "damaged"), (json.dumps({"format": 3}), "newer")):
        with locked(aw.store / "lock"):  # The last turn's worker may be about to save the ledger.
            ledger = write(aw.store / "ledger.json", text)
        assert cause in aw.refused("undo")["detail"]
        assert cause in aw.fire("UserPromptSubmit", session=cause)["systemMessage"]
        write(aw.project / "c", cause)
        aw.fire("Stop", session=cause)
        assert ledger.read_text() == text


def test_repeating_an_undo_that_was_killed_takes_back_one_turn(aw):
    aw.turn("for n in $(seq 1000 1900); do echo first > $n; done")
    aw.turn("for n in $(seq 1000 1900); do echo second > $n; done")
    assert kill_when(started(aw, "undo"), lambda: (aw.project / "1010").read_text() == "first\n")
    aw("undo")
    assert set(tree(aw.project).values()) == {b"first\n"}


def test_a_killed_redo_whose_files_were_edited_since_is_rolled_back(aw):
    aw.sh("for n in $(seq 1000 1900); do echo old > $n; done")
    aw.turn("for n in $(seq 1000 1900); do echo agent > $n; done")
    last = write(aw.project / "1900", "mine\n")
    aw("undo", "--force")
    assert kill_when(started(aw, "redo"), lambda: (aw.project / "1010").read_text() == "agent\n")
    write(last, "mine again\n")
    assert (aw("checkpoints"), set(tree(aw.project).values())) == ([], {b"old\n", b"mine again\n"})
    aw("redo", "--force")
    assert last.read_text() == "mine\n"


def test_a_turn_that_writes_more_than_the_cap_can_still_be_undone(aw):
    aw("config", "checkpoints.max_store_mb", "5")
    write(aw.project / "a", "mine")
    assert (
        aw.run(
            "run", "--", "sh", "-c", "rm a; head -c 6000000 /dev/urandom > big; exit 7"
        ).returncode
        == 7
    )
    undone = aw("undo")
    assert (undone["files"], list(undone["skipped"])) == (["a"], ["big"])


def test_a_stale_lock_on_a_ref_is_cleared(aw):
    aw.fire("UserPromptSubmit")
    (turn,) = json.loads((aw.store / "ledger.json").read_text())["turns"]
    write(aw.project / "a", "a\n")
    write(aw.store / f"refs/turns/{turn['id']}.lock", "")
    aw.fire("Stop")
    assert aw("undo")["files"] == ["a"]


def empty(objects):
    for file in objects:
        file.unlink()
        file.touch()


@pytest.mark.parametrize("damage", ["all", "one blob", "garbage"])
def test_a_store_heals_after_a_crash(anywhere, damage):
    aw = anywhere
    write(aw.project / "a", "mine\n")
    blob = aw.sh("git hash-object a").strip()
    aw.run("run", "--", "sh", "-c", "echo first > b")
    objects = list(aw.store.glob("objects/??/*"))
    empty([aw.store / "objects" / blob[:2] / blob[2:]] if damage == "one blob" else objects)
    if damage == "garbage":
        for file in objects:
            file.write_bytes(b"\0" * 40)
    aw.turn("echo agent > a")
    assert aw("undo")["files"] == ["a"]
    assert tree(aw.project) == {"a": b"mine\n", "b": b"first\n"}
    assert aw("undo")["files"] == ["b"]


def test_what_a_crash_took_is_named_and_what_git_has_comes_back(aw):
    aw.sh("echo tracked > a; git add a; git commit -qm A; echo untracked > b")
    aw.run("run", "--", "sh", "-c", "echo agent | tee a b")
    empty(list(aw.store.glob("objects/??/*")))
    assert "no longer be undone in b" in aw.run("run", "--", "true").stderr
    undone = aw("undo")
    assert (undone["files"], undone["skipped"]) == (["a"], {"b": "its saved copy was damaged"})
    assert tree(aw.project) == {"a": b"tracked\n", "b": b"agent\n"}


def test_all_stores_share_one_cap_and_those_of_removed_folders_go_first(aw):
    aw("config", "checkpoints.max_store_mb", "4")
    write(aw.project / "big", os.urandom(900_000))
    aw.run("run", "--", "touch", "a")
    for number in range(6):
        throwaway = write(aw.root / f"copy{number}/big", os.urandom(900_000)).parent
        aw.run("run", "--", "touch", "a", cwd=throwaway)
        shutil.rmtree(throwaway)
    stores = aw.home / ".afterwit/checkpoints"
    assert sum(path.stat().st_size for path in stores.rglob("*")) < 4_000_000
    assert aw("undo")["files"] == ["a"]


def test_the_user_is_told_when_another_projects_store_makes_room(aw):
    aw("config", "checkpoints.max_store_mb", "2")
    for name in ("first", "second", "third"):
        folder = write(aw.root / name / "big", os.urandom(700_000)).parent
        said = aw.run("run", "--", "touch", "a", cwd=folder).stderr
    assert "first were deleted to make room" in said
    assert aw("undo", cwd=aw.root / "second")["files"] == ["a"]


def test_a_store_heals_from_objects_that_were_cut_off(aw):
    write(aw.project / "a", "mine\n")
    aw.run("run", "--", "touch", "b")
    for file in list(aw.store.glob("objects/??/*")):
        start = file.read_bytes()[:10]
        file.unlink()
        file.write_bytes(start)
    aw.turn("true")
    aw.turn("echo second > c")
    aw.turn("echo agent > a")
    aw("undo")
    assert tree(aw.project)["a"] == b"mine\n"


def test_a_ledger_of_the_first_format_opens_with_the_same_ids(aw):
    aw.run("run", "--", "touch", "a")
    aw.run("run", "--", "touch", "b")
    listing = aw("checkpoints")
    stored = json.loads((aw.store / "ledger.json").read_text())
    old_keys = ("id", "session", "subject", "started", "ended", "changes", "skipped")
    checkpoints = [{key: turn[key] for key in old_keys} for turn in stored["checkpoints"]]
    old = {"format": 1, "turns": [], "checkpoints": checkpoints, "earlier": {}, "size": 1}
    write(aw.store / "ledger.json", json.dumps(old))
    assert aw("checkpoints") == listing
    assert aw("undo")["files"] == ["b"]


def test_run_saves_a_file_again_whose_copy_is_empty_before_it_runs_the_command(aw):
    for number in range(400):  # More than a hook's sample.
        write(aw.project / f"f{number}", f"{number}\n")
    aw.turn("echo changed > f0")
    blobs = {
        blob_id(file.read_bytes()): file for file in aw.project.glob("f*") if file.name != "f0"
    }
    objects = [each for folder in (aw.store / "objects").iterdir() for each in folder.iterdir()]
    last = next(each for each in reversed(objects) if each.parent.name + each.name in blobs)
    file = blobs[last.parent.name + last.name]
    before = file.read_text()
    last.chmod(0o644)
    last.write_bytes(b"")
    aw.run("run", "--", "sh", "-c", f"echo clobbered > {file.name}")
    aw("undo")
    assert file.read_text() == before
