import json
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
from sandbox import FIXTURES, SCRIPTS, write


def hook_faults(aw):
    return next(
        check for check in json.loads(aw.run("doctor", "--json").stdout) if check["name"] == "hooks"
    )


def test_real_payloads_prime_at_the_start_and_after_compaction(aw):
    aw("retain", "Deploys go out on Fridays")
    primed = []
    for line in (FIXTURES / "claude-hooks.jsonl").read_text().splitlines():
        payload = json.loads(line) | {"cwd": str(aw.project)}
        done = aw.program("afterwit-hook", "claude", stdin=json.dumps(payload), cwd=aw.home)
        if done.stdout:
            output = {"hookEventName": "SessionStart", "additionalContext": aw("prime")["text"]}
            assert json.loads(done.stdout) == {"hookSpecificOutput": output}
            primed.append(payload["source"])
    assert {"startup", "compact"} <= set(primed)
    assert hook_faults(aw)["state"] == "ok"


def test_with_no_memory_yet_the_agent_is_told_what_to_retain(aw):
    assert "`retain`" in aw.hook()
    assert not aw.drive.exists()


@pytest.mark.parametrize(
    ("host", "payload"),
    [("claude", ""), ("claude", "[1]"), ("claude", "\udcff"), ("nonsense", "{}")],
)
def test_a_bad_call_exits_0_in_silence_and_doctor_tells(aw, host, payload):
    done = aw.program("afterwit-hook", host, stdin=payload)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert hook_faults(aw)["state"] == "warning"


def test_a_locked_store_does_not_hold_the_session_up(aw):
    aw("retain", "Deploys go out on Fridays")
    with closing(sqlite3.connect(aw.cache)) as database:
        database.execute("BEGIN EXCLUSIVE")
        assert "Fridays" in aw.hook()
        assert aw.hook("UserPromptSubmit") is None
    assert "locked" in hook_faults(aw)["detail"]


def test_a_damaged_or_missing_store_lets_the_session_start(aw):
    aw("retain", "Deploys go out on Fridays")
    shutil.rmtree(aw.drive)
    assert "Fridays" not in aw.hook()
    write(aw.drive, "a file in the drive's place")
    assert aw.hook() is None
    assert "is a file" in hook_faults(aw)["detail"]


def test_a_hook_that_cannot_finish_gives_up_by_itself(aw):
    with subprocess.Popen(
        [SCRIPTS / "afterwit-hook", "claude"], stdin=subprocess.PIPE, env=aw.env, cwd=aw.project
    ) as hook:
        assert hook.wait(timeout=60) == 0
    assert "No answer within" in hook_faults(aw)["detail"]


@pytest.mark.parametrize("event", ["SessionStart", "UserPromptSubmit", "Stop"])
def test_the_hook_loads_nothing_slow_when_no_file_has_changed(aw, event):
    aw("retain", "Deploys go out on Fridays")
    aw.hook()
    aw.turn("true")
    payload = json.dumps({"hook_event_name": event, "session_id": "s", "cwd": str(aw.project)})
    profiling = {"PYTHONPROFILEIMPORTTIME": "1", "COVERAGE_PROCESS_START": ""}
    done = aw.program("afterwit-hook", "claude", stdin=payload, env=profiling)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "afterwit.hooks.events" in loaded
    assert not {"click", "mcp", "markdown_it", "dataclasses", "afterwit.screen.gate"} & loaded
