"""What only Windows can show. `tests/wine/run.py` runs this file under Wine."""

import json
import os
import sqlite3
import stat
import subprocess
import sys
import threading
from contextlib import closing, contextmanager

import pytest
from mcp_client import connected
from past_hosts import past_session
from sandbox import FIXTURES, tree, write

from afterwit import hosts

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="It needs Windows, or Wine.")
NOTE = r"Read $SYSTEMROOT and %SYSTEMROOT% from ~\deploy, café 新用户"
# Where hosts keep the command of a hook. One that is for Windows wins.
HOOK_KEYS = ("commandWindows", "windows", "command")
OTHER_SHELLS = ("|| true", "; exit 0")  # How the commands for sh and for PowerShell end.


@contextmanager
def read_for_a_moment(file):
    """Keep a file open until a second after afterwit has had the time to start."""
    with file.open("rb") as reader:
        timer = threading.Timer(2.5, reader.close)
        timer.start()
        yield
        timer.cancel()


def batch_file(aw, name, source):
    """Put a program on PATH as npm does: a `.cmd`, beside a script for sh."""
    folder = aw.folder("npm programs")
    script = write(folder / f"{name}.py", source)
    write(folder / name, "#!/bin/sh\n")
    write(folder / f"{name}.cmd", f'@"{sys.executable}" "{script}" %*\r\n')
    aw.env["PATH"] += os.pathsep + str(folder)


def test_a_note_is_kept_as_it_was_typed_and_recalled(aw):
    aw("retain", NOTE)
    assert aw.texts("recall", "deploy") == [NOTE]
    assert "café 新用户" in aw.hook()
    assert {check["state"] for check in aw("doctor")} <= {"ok", "warning"}


def test_a_hooked_turn_is_undone_and_redone_with_its_read_only_files(aw):
    write(aw.project / "src/cart.py", "cart = []\r\n")
    locked = write(aw.project / "locked.txt", "before")
    before = tree(aw.project)
    aw.fire("UserPromptSubmit", prompt="Rename the cart")
    (aw.project / "src/cart.py").rename(aw.project / "src/basket.py")
    write(locked, "after").chmod(stat.S_IREAD)
    write(aw.project / "new.txt", "new").chmod(stat.S_IREAD)
    aw.fire("Stop")
    after = tree(aw.project)
    aw("undo")
    assert tree(aw.project) == before
    aw("redo")
    assert tree(aw.project) == after


def test_a_checkout_and_a_remote_are_synced_and_a_mount_leaves_nothing(aw):
    remote = aw.folder("remote.git")
    aw.git(remote, "init", "-q", "--bare")
    aw("retain", "Deploys go out on Fridays")
    aw("drive", "remote", remote)
    checkout = aw.run("checkout", "--session", "aux").stdout.strip()
    write(aw.root / checkout / "cache.md", "- The hit rate falls on the hour\r\n")
    aw("sync", "--session", "aux")
    aw("sync")
    assert "hit rate" in aw.git(remote, "log", "--all", "-p")

    aw("drive", "mount", "team", remote)
    assert list((aw.home / ".afterwit").glob("*/*team*/.git"))
    aw("drive", "unmount", "team")
    assert not list((aw.home / ".afterwit").glob("*/*team*"))


def test_a_write_waits_for_a_reader_of_its_file(aw):
    aw("retain", "Deploys go out on Fridays")
    with read_for_a_moment(aw.drive / "projects/shop.md"):
        aw("retain", "Prices are in integer cents")
    assert len(aw.texts()) == 2


@pytest.mark.parametrize("fault", ["outdated", "damaged"])
def test_history_is_built_again_while_another_process_has_its_index_open(with_history, fault):
    aw = with_history
    past_session(aw, "queue", "Should thumbnails go through a queue?", "No. Use cron.")
    assert len(aw("history", "thumbnails")) == 1
    (index,) = (aw.home / ".afterwit/cache/sessions").glob("*/index.db")
    with closing(sqlite3.connect(index, isolation_level=None)) as other:
        other.execute("PRAGMA user_version = 1")
        if fault == "damaged":
            index.write_bytes(b"not a database" * 100)
        assert len(aw("history", "thumbnails")) == 1
        assert b"thumbnails" in index.read_bytes()
        aw("config", "history.index", "off")
        assert b"thumbnails" not in index.read_bytes()


def test_notes_and_code_are_indexed_again_while_another_process_has_the_index_open(aw):
    aw("retain", "Deploys go out on Fridays")
    write(aw.project / "shop.py", "def refund(): ...\n")
    aw("search", "refund")
    aw("list")
    with aw.cache.open("r+b") as notes, (aw.project / ".agent/memory.db").open("r+b") as code:
        notes.write(b"not a database" * 100)
        notes.flush()
        code.seek(60)  # SQLite's `user_version`.
        code.write(b"\0\0\0\1")
        code.flush()
        done = aw.run("recall", "deploys")
        assert "Fridays" in done.stdout, done.stderr
        assert aw("search", "refund")[0]["path"] == "shop.py"


@pytest.mark.anyio
async def test_the_server_remembers_and_passes_another_server_on(aw):
    scripted = FIXTURES.parent / "gateway/scripted_server.py"
    servers = {"other": {"command": sys.executable, "args": [str(scripted), '{"who": "other"}']}}
    write(aw.home / ".afterwit/mcp.json", json.dumps({"mcpServers": servers}))
    aw("retain", NOTE)
    async with connected(aw) as call:
        assert "other__echo" in await call.tools()
        assert (await call("other__echo"))["who"] == "other"
        assert "deploy" in json.dumps(await call("recall", query="deploy"))


@pytest.mark.anyio
async def test_the_server_does_a_prompts_lookup(aw):
    note = "The zebra exporter needs the quokka flag"
    primed = "".join(f"- Fact {n} is so [by: user]\n" for n in range(400))
    aw.keep_by_hand({"MEMORY.md": f"# Memory\n- {note} [by: agent]\n{primed}"})
    aw("config", "checkpoints.mode", "off")
    assert note not in aw.hook()
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(aw.project)}
    async with connected(aw):
        done = aw.program(
            "afterwit-hook",
            "claude",
            stdin=json.dumps({**event, "prompt": "Does the zebra exporter need the quokka flag?"}),
            env={"PYTHONPROFILEIMPORTTIME": "1"},
        )
    assert note in done.stdout
    assert "afterwit.system.channel" in done.stderr
    assert "afterwit.reminders.lookup" not in done.stderr


def test_a_git_in_the_project_is_not_run(aw):
    write(aw.project / "git.exe", "This would not start.")
    aw("retain", "Deploys go out on Fridays")


def test_run_finds_a_batch_file_on_path_and_gives_it_its_arguments_whole(aw):
    batch_file(aw, "agent", "import json, sys; print(json.dumps(sys.argv[1:]))")
    write(aw.project / "agent.cmd", "@echo planted")
    words = ["-p", "salt&pepper", "two words", "", r"C:\a b\c"]
    assert json.loads(aw.run("run", "--", "agent", *words).stdout) == words
    assert "line break" in aw.run("run", "--", "agent", "one\ntwo").stderr


def test_the_command_of_a_dream_keeps_its_backslashes(aw):
    aw("retain", "Deploys go out on Fridays")
    aw("retain", "Prices are in integer cents")
    batch_file(aw, "model", "import sys; open(sys.argv[1], 'w').write(sys.stdin.read()); print({})")
    aw("config", "dream.command", f"model {aw.root / 'asked'}")
    aw.run("dream")
    assert "Fridays" in (aw.root / "asked").read_text()


def hook_commands(value):
    """Yield what a shell on Windows is given, for each hook in a host's settings."""
    if isinstance(value, list):
        for each in value:
            yield from hook_commands(each)
    elif isinstance(value, dict):
        command = next((value[key] for key in HOOK_KEYS if isinstance(value.get(key), str)), "")
        if "afterwit-hook" not in command:
            yield from hook_commands(list(value.values()))
        elif "args" in value:  # The host starts it with no shell.
            yield subprocess.list2cmdline([command, *value["args"]])
        else:
            yield command


def test_cmd_runs_each_hook_command_that_setup_writes_for_it(aw):
    aw("retain", "Deploys go out on Fridays")
    aw("setup", *hosts.NAMES, "--no-models")
    commands = set()
    for file in aw.home.rglob("*.json"):
        commands.update(hook_commands(json.loads(file.read_bytes())))
    told = []
    for number, command in enumerate(commands):
        if command.endswith(OTHER_SHELLS):
            continue
        payload = {
            "hook_event_name": "SessionStart",
            "session_id": str(number),
            "cwd": str(aw.project),
            "conversationId": str(number),
            "workspacePaths": [str(aw.project)],
        }
        done = subprocess.run(
            f'"{os.environ["COMSPEC"]}" /d /s /c "{command}"',
            cwd=aw.project,
            env=aw.env,
            input=json.dumps(payload).encode(),
            capture_output=True,
        )
        assert (done.returncode, done.stderr) == (0, b"")
        json.loads(done.stdout or "{}")  # Wine's cmd complains on its standard output.
        if b"Fridays" in done.stdout:
            told.append(command)
    assert any("claude" in command.split() for command in told)
    assert any(command.endswith("& exit 0") for command in told)
