"""Nothing that was acknowledged is lost: not to other writers, `kill -9` or a full disk."""

import itertools
import json
import os
import random
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
from memory.killable import KILLED, Launcher
from sandbox import append, write


@pytest.fixture(scope="module")
def launcher():
    with closing(Launcher()) as launcher:
        yield launcher


def assert_sound(aw, acknowledged):
    aw("retain", "The next write works")
    lines = "".join(path.read_text() for path in aw.drive.rglob("*.md"))
    assert [lines.count(f"- {text} [") for text in acknowledged] == [1] * len(acknowledged)
    assert set(acknowledged) <= set(aw.texts())
    aw.git(aw.drive, "fsck", "--strict")
    assert aw.git(aw.drive, "status", "--porcelain") == ""


def test_eight_processes_writing_at_once_lose_nothing(aw):
    def writer(number):
        return [aw("retain", f"Writer {number} says {count}")["content"] for count in range(10)]

    with ThreadPoolExecutor(8) as pool:
        acknowledged = list(itertools.chain(*pool.map(writer, range(8))))
    assert aw.commits() == len(aw("list")) == 80
    assert_sound(aw, acknowledged)


def test_writers_with_homes_of_their_own_share_one_drive(aw):
    def writer(number):
        return aw(
            "retain", f"Writer {number}", env={"AFTERWIT_HOME": str(aw.root / f"home{number}")}
        )["content"]

    with ThreadPoolExecutor(10) as pool:
        assert_sound(aw, list(pool.map(writer, range(10))))


def test_a_kill_at_each_step_of_the_first_write_leaves_a_drive_that_works(aw, launcher):
    for step in itertools.count():
        aw.drive = aw.home / f"drive{step}"
        aw.env["AFTERWIT_DRIVE"] = str(aw.drive)
        status = launcher.start(aw, "retain", "The first note", dies_at_step=step).wait()
        assert status in (0, KILLED)
        assert_sound(aw, ["The first note"] if status == 0 else [])
        assert (aw.drive / ".afterwit-format").exists()
        if status == 0:
            break
    assert step > 20


def test_a_kill_at_each_step_of_a_correction_leaves_the_old_or_the_new(aw, launcher):
    current = aw("retain", "Port 0")
    for step in itertools.count():
        new_text = f"Port {step + 1}"
        status = launcher.start(aw, "supersede", current["id"], new_text, dies_at_step=step).wait()
        assert status in (0, KILLED)
        (standing,) = aw("recall", "port")
        assert standing["content"] in (current["content"], new_text)
        current = standing
        if status == 0:
            break
    assert step > 10
    assert_sound(aw, [new_text])


@pytest.mark.parametrize(
    "kill", [os.kill, getattr(os, "killpg", None)], ids=["afterwit alone", "its git too"]
)
def test_writers_killed_at_random_cost_the_others_nothing(aw, launcher, kill):
    chance = random.Random(1)
    journal = aw.drive / ".git/afterwit/writing"

    def save(number, dies):
        """Return the note's text if its write was acknowledged."""
        text = f"Note {number}"
        if not dies:
            return aw("retain", text)["content"]
        process = launcher.start(aw, "retain", text)
        while process.poll() is None and not journal.exists():
            time.sleep(0.001)
        time.sleep(chance.random() * 0.03)
        with suppress(ProcessLookupError):
            kill(process.pid, signal.SIGKILL)
        return text if process.wait() == 0 else None

    with ThreadPoolExecutor(20) as pool:
        saved = list(pool.map(save, range(20), [number == 7 for number in range(20)]))
    saved += [save(number, dies=number % 2) for number in range(20, 44)]
    assert None in saved
    assert_sound(aw, list(filter(None, saved)))


def test_a_dead_lock_of_gits_is_cleared_and_a_live_one_is_not(aw):
    aw("retain", "First")
    lock = aw.drive / ".git/index.lock"
    for stale in (lock, aw.drive / ".git/refs/heads/main.lock"):
        os.utime(write(stale, ""), (0, 0))
    aw("retain", "Second")
    # As under `git commit -a` with its editor open.
    os.utime(write(lock, (aw.drive / ".git/index").read_bytes()), (0, 0))
    assert str(lock) in aw.refused("retain", "Third")["detail"]
    assert lock.exists()


def test_the_users_git_settings_do_not_get_in_the_way(aw):
    hooks, other = aw.folder("hooks"), aw.repository("other")
    for name in ("pre-commit", "reference-transaction", "post-index-change"):
        write(hooks / name, f"#!/bin/sh\ntouch '{hooks}/ran'\nexit 1\n").chmod(0o755)
    ignore = write(aw.root / "ignore", "*.md\n")
    config = write(
        aw.home / ".gitconfig",
        f"[core]\nhooksPath={hooks}\nexcludesFile={ignore}\nautocrlf=true\n"
        "[commit]\ngpgSign=true\n"
        "[gpg]\nprogram=false\n[user]\nuseConfigOnly=true\n"
        "[color]\nui=always\n[log]\nshowSignature=true\n",
    )
    hostile = {
        "GIT_DIR": str(other / ".git"),
        "GIT_INDEX_FILE": str(other / ".git/index"),
        "GIT_WORK_TREE": str(other),
    }
    entry = aw("retain", "A note", env=hostile)
    assert aw("log", env=hostile)[0]["id"] == entry["id"]
    config.unlink()
    assert (aw.commits(), (hooks / "ran").exists()) == (1, False)
    assert aw.git(other, "rev-list", "--all", "--count") == "1\n"


def test_nothing_is_written_during_a_merge(aw):
    file = aw.drive / aw("retain", "First")["file"]
    for branch in (["-b", "side"], ["main"]):
        aw.git(aw.drive, "checkout", "-q", *branch)
        append(file, f"- On {branch[-1]}\n")
        aw.git(aw.drive, "commit", "-qam", "By hand")
    aw.git(aw.drive, "merge", "side", check=False)
    assert "merge is under way" in aw.refused("retain", "Second")["detail"]
    assert "Second" not in file.read_text()


FILLS_THE_DISK = """
import json, os, subprocess, sys
def afterwit(*arguments):
    done = subprocess.run(["afterwit", *arguments, "--json"], capture_output=True, text=True)
    return done.returncode, json.loads(done.stdout)
subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", os.environ["HOME"]], check=True)
filler, rounds = os.path.expanduser("~/filler"), []
afterwit("retain", "Before")
for pages in range(0, 40, 2):
    subprocess.run(["dd", "if=/dev/zero", f"of={filler}", "bs=4096"], capture_output=True)
    os.truncate(filler, os.path.getsize(filler) - 4096 * pages)
    rounds.append([f"Note {pages}", *afterwit("retain", f"Note {pages}"), afterwit("list")[1]])
    os.remove(filler)
print(json.dumps([rounds, afterwit("retain", "After")[0], afterwit("list")[1]]))
drive = os.path.expanduser("~/agent-memory")
assert not subprocess.check_output(["git", "status", "--porcelain"], cwd=drive)
subprocess.run(["git", "fsck", "--strict"], cwd=drive, capture_output=True, check=True)
"""


@pytest.mark.mount
def test_a_full_disk_refuses_clearly_and_loses_nothing(aw):
    done = aw.program("unshare", "--map-root-user", "--mount", sys.executable, "-c", FILLS_THE_DISK)
    assert done.returncode == 0, done.stderr
    rounds, last_status, finally_listed = json.loads(done.stdout)
    acknowledged = {"Before"}
    for text, status, reply, listed in rounds:
        if status == 0:
            acknowledged.add(text)
        else:
            assert "space" in reply["detail"], reply
        assert {entry["content"] for entry in listed} == acknowledged
    assert {status for _, status, _, _ in rounds} == {0, 1}
    assert (last_status, {entry["content"] for entry in finally_listed}) == (
        0,
        acknowledged | {"After"},
    )


def test_the_lock_of_a_slow_git_add_is_left_alone(aw):
    aw("retain", "First")
    lock = write(aw.drive / ".git/index.lock", "")
    aw("retain", "Second")
    lock.unlink()
    aw("retain", "Third")
    assert aw.texts() == ["Third", "Second", "First"]
    assert aw.git(aw.drive, "status", "--porcelain") == ""


def test_nothing_is_written_on_a_detached_head(aw):
    aw("retain", "First")
    aw.git(aw.drive, "checkout", "-q", "--detach")
    assert "on no branch" in aw.refused("retain", "Second")["detail"]


def test_a_line_that_is_only_staged_is_not_lost(aw):
    aw.keep_by_hand({})
    write(aw.drive / "MEMORY.md", "# Memory\n\n- Only staged\n")
    aw.git(aw.drive, "add", "-A")
    write(aw.drive / "MEMORY.md", "# Memory\n")
    aw("retain", "New", "--global")
    assert (aw.texts(), aw.texts("list", "--status", "retracted")) == (["New"], ["Only staged"])
