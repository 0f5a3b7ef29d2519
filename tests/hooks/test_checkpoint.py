"""Turns as the hooks and `afterwit run` see them."""

import json
import os
import random
import signal
import subprocess

import pytest
from made_up_secrets import made_up
from sandbox import POISON, SCRIPTS, eventually, exactly, tree, write

from afterwit.system.locking import locked


def test_the_subject_is_the_start_of_the_prompt_without_its_secrets(aw):
    note, token = made_up(random.Random(5))["github"]
    aw.turn("echo a > a", prompt=f"\n Fix\x1b it:\n{note}" + " and more" * 1000)
    (turn,) = aw("checkpoints")
    assert turn["subject"].startswith("agent checkpoint: Fix it: ")
    assert len(turn["subject"]) == 78
    assert turn["session"] == "claude/s"
    assert token[:12].encode() not in aw.stored() + aw.git(aw.store, "log", "--all").encode()


@pytest.mark.parametrize("next_event", ["UserPromptSubmit", "SessionEnd", "PreToolUse"])
def test_an_interrupted_turn_can_be_undone_with_force(aw, next_event):
    aw.fire("UserPromptSubmit", prompt="Interrupted")
    write(aw.project / "a", "half")
    aw.fire(next_event)
    assert [turn["files"] for turn in aw("checkpoints")] == [["a"]]
    assert "no end hook" in aw.refused("undo")["detail"]
    aw("undo", "--force")
    aw.fire("Stop")
    assert (tree(aw.project), aw("checkpoints")) == ({}, [])
    aw("redo")
    assert tree(aw.project) == {"a": b"half"}


def test_looking_at_a_turn_under_way_does_not_end_it(aw):
    aw.turn("echo a > a; afterwit checkpoints; afterwit diff | grep -q +a; echo b > b")
    assert aw("undo")["files"] == ["a", "b"]


def test_an_event_that_comes_twice_acts_once(aw):
    for script in ("echo a > a", "echo b > b"):
        aw.fire("UserPromptSubmit", prompt_id="1")
        aw.sh(script)
    for script in ("echo mine > c", "true"):
        aw.fire("Stop", prompt_id="1")
        aw.sh(script)
    assert [turn["files"] for turn in aw("checkpoints")] == [["a", "b"]]


def test_work_after_another_hook_made_the_agent_go_on_is_covered(aw):
    aw.turn("echo a > a")
    aw.sh("echo b > b")
    aw.fire("Stop", stop_hook_active=True)
    assert [turn["files"] for turn in aw("checkpoints")] == [["b"], ["a"]]


def test_undo_in_one_session_leaves_anothers_edit_alone(aw):
    aw.turn("echo a > a", session="A")
    aw.fire("SessionStart", session="B")
    aw.turn("true", session="B")
    assert aw.refused("undo", env={"CLAUDE_CODE_SESSION_ID": "B"})["error"] == "nothing_to_do"
    assert aw.refused("undo", "--session", "B")["error"] == "nothing_to_do"
    assert aw("undo", "--session", "A")["files"] == ["a"]


@pytest.mark.parametrize("ends", ["AB", "BA", "A", "B"])
def test_turns_that_overlapped_need_force(aw, ends):
    for session in "AB":
        aw.fire("UserPromptSubmit", session=session)
    write(aw.project / "a", "whose?")
    for session in ends:
        aw.fire("Stop", session=session)
    assert (
        "overlapped it, and either may have changed a"
        in aw.refused("undo", "--session", ends[0])["detail"]
    )
    assert aw("undo", "--force")["files"] == ["a"]


def test_a_session_that_fell_silent_long_ago_overlaps_nothing(aw):
    aw.fire("UserPromptSubmit", session="dead")
    ledger = json.loads((aw.store / "ledger.json").read_text())
    ledger["turns"][0]["started"] -= 3600
    write(aw.store / "ledger.json", json.dumps(ledger))
    aw.turn("echo a > a")
    assert aw("undo")["files"] == ["a"]


def test_the_agent_is_told_once_what_was_undone(aw):
    aw.turn(f"echo a > a.py; touch '{POISON}' {POISON.replace(' ', '_')}.md", prompt="Add things")
    aw("undo")
    told = aw.hook("UserPromptSubmit")
    assert 'The turn "Add things" was undone, which changed: "a.py" and 2 more.' in told
    assert aw.hook("UserPromptSubmit") is None
    aw("redo")
    aw("undo")
    assert aw.hook("UserPromptSubmit") is None


def test_an_undo_from_the_agents_own_shell_is_not_a_turn_to_undo(aw):
    aw.turn("echo a > a")
    aw.turn("afterwit undo")
    assert (tree(aw.project), aw("checkpoints")) == ({}, [])


def test_the_project_stays_the_same_when_the_agents_shell_moves(anywhere):
    aw, below = anywhere, write(anywhere.project / "src/x", "").parent
    aw.fire("UserPromptSubmit")
    aw.sh("echo a > a")
    aw.fire("Stop", cwd=below)
    aw.turn("echo b > ../b", cwd=below)
    assert [turn["files"] for turn in aw("checkpoints", cwd=below)] == [["b"], ["a"]]


def test_a_prompt_does_not_wait_for_a_slow_snapshot_and_git_stands_in_where_it_can(aw):
    aw.sh("echo 'crlf text eol=crlf' > .gitattributes; printf 'x\\r\\n' > crlf")
    aw.sh("mkdir d; echo x | tee a b d/c dirty")
    aw.sh("git add .; git commit -qm Mine; echo mine | tee dirty draft; afterwit run -- true")
    before = exactly(aw.project)
    with locked(aw.store / "lock"):
        assert "still being taken" in aw.fire("UserPromptSubmit")["systemMessage"]
        aw.sh("echo agent | tee a new dirty draft crlf; rm b; mv d e")
        aw.fire("Stop")
    undone = aw("undo")
    assert sorted(undone["skipped"]) == ["crlf", "dirty", "draft"]
    assert exactly(aw.project) == before | {
        name: (before[name][0], b"agent\n") for name in undone["skipped"]
    }


def test_an_end_that_is_recorded_late_does_not_claim_the_users_edit(aw):
    aw.fire("UserPromptSubmit")
    aw.sh("echo agent > a")
    with locked(aw.store / "lock"):
        aw.fire("Stop")
        aw.sh("echo mine > b")
    assert "recorded late" in aw.refused("undo")["detail"]


def test_a_session_start_takes_the_first_snapshot_in_the_background(aw):
    write(aw.project / "a", "")
    aw.fire("SessionStart")
    eventually(lambda: any(aw.home.glob(".afterwit/checkpoints/*/index")))
    assert aw.git(aw.store, "ls-files") == "a\n"


def test_with_checkpoints_off_nothing_is_saved(aw):
    aw("config", "checkpoints.mode", "Off")
    aw.fire("SessionStart")
    assert aw.turn("echo a > a") == {}
    assert not (aw.home / ".afterwit/checkpoints").exists()


@pytest.mark.parametrize(
    ("command", "status"),
    [("sh -c 'echo out; exit 7'", 7), ("sh -c 'kill $$'", 143), ("nope", 127)],
)
def test_run_passes_on_the_exit_status_and_the_output(aw, command, status):
    assert aw.sh(f"afterwit run -- {command} || echo $?") == "out\n" * (status == 7) + f"{status}\n"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_run_records_its_turn_when_it_is_interrupted(aw, how):
    command = [
        SCRIPTS / "afterwit",
        "run",
        "--",
        "sh",
        "-c",
        "echo a > a; sleep 1; echo ready; exec sleep 60",
    ]
    with subprocess.Popen(
        command, cwd=aw.project, env=aw.env, stdout=subprocess.PIPE, start_new_session=True
    ) as run:
        run.stdout.readline()
        (os.killpg if how == signal.SIGINT else os.kill)(run.pid, how)
    assert (run.returncode, aw("undo")["files"]) == (128 + how, ["a"])


def test_a_late_snapshot_does_not_take_a_moved_folder_of_the_users_for_the_agents(aw):
    aw.sh("mkdir notes; echo mine > notes/a; afterwit run -- true")
    with locked(aw.store / "lock"):
        aw.turn("mv notes archive; echo agent > new")
    assert sorted(aw("undo")["skipped"]) == ["archive/a", "notes"]
    assert tree(aw.project) == {"archive/a": b"mine\n"}


def test_a_session_goes_by_the_name_that_the_listing_shows(aw):
    aw.turn("echo a > a", session="24972889-9fee-4d3a-8888-123456789012")
    aw.turn("echo b > b", session="other")
    shown = aw.run("checkpoints").stdout.splitlines()[-1].split(" · ")[1]
    assert aw("undo", "--session", shown)["files"] == ["a"]


def test_the_turn_after_an_interrupted_one_needs_no_force(aw):
    aw.fire("UserPromptSubmit")
    write(aw.project / "a", "half\n")
    aw.turn("echo whole > a")
    aw("undo")
    assert tree(aw.project) == {"a": b"half\n"}
