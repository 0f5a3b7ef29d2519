"""Every way in which a turn can wait, go on, move or end."""

import json
import os
import pty
import subprocess
import time
from datetime import datetime, timezone

import pytest
from chats import Chat
from sandbox import SCRIPTS, append, tree, write

RUNNING = [{"id": "t1", "type": "subagent", "status": "running"}]
REPORT = "<task-notification>\n<status>completed</status>\n</task-notification>"


class DatedChat(Chat):
    def add(self, role, content, **fields):
        now = datetime.now(timezone.utc).isoformat()
        return super().add(role, content, timestamp=now, **fields)

    def shell(self, script):
        call = self.call("Bash", command=script)
        self.aw.sh(script)
        self.result(call, "")
        time.sleep(0.02)  # File times come from a coarse clock.

    def interrupt(self):
        self.user("[Request interrupted by user]")


@pytest.fixture
def chat(aw):
    return DatedChat(aw)


def files_by_turn(aw, **options):
    return [turn["files"] for turn in aw("checkpoints", **options)]


def let_minutes_pass(aw, chat, minutes):
    ledger = json.loads((aw.store / "ledger.json").read_text())
    for turn in ledger["turns"]:
        turn["started"] -= minutes * 60
    write(aw.store / "ledger.json", json.dumps(ledger))
    earlier = chat.file.stat().st_mtime - minutes * 60
    os.utime(chat.file, (earlier, earlier))


@pytest.mark.parametrize("ending", ["Stop", "SessionEnd", "UserPromptSubmit", "PreToolUse"])
def test_a_turn_that_waited_long_for_approval_has_a_checkpoint_of_its_own_changes(aw, chat, ending):
    call = chat.call("Bash", command="make")
    for name in ("b", "c"):
        let_minutes_pass(aw, chat, 16)
        aw.turn(f"echo other > {name}", session="other")
    aw.sh("echo approved | tee a c")
    chat.result(call, "")
    chat.fire(ending)
    assert aw("undo")["files"] == ["a", "c"]
    assert tree(aw.project) == {"b": b"other\n", "c": b"other\n"}


def test_a_session_that_never_goes_on_claims_none_of_the_users_edits(aw, chat):
    chat.call("Bash", command="make")
    for name in ("b", "c"):
        let_minutes_pass(aw, chat, 16)
        aw.turn("true", session="other")
        write(aw.project / name, "mine")
    chat.fire("UserPromptSubmit")
    assert files_by_turn(aw) == []


@pytest.mark.parametrize("next_event", ["PreToolUse", "UserPromptSubmit", "SessionEnd"])
def test_an_interrupted_turn_is_undone_without_force(aw, chat, next_event):
    chat.shell("echo half > a")
    chat.interrupt()
    chat.fire(next_event)
    assert aw("undo", "--dry-run")["files"] == ["a"]
    aw("undo")
    assert tree(aw.project) == {}


def test_the_agent_undoes_its_running_turn_and_what_it_does_next_is_covered(aw, chat):
    chat.call("Bash", command="echo a > a; afterwit undo")
    aw.sh("sleep 0.02; echo a > a; CLAUDE_CODE_SESSION_ID=s afterwit undo")
    chat.shell("echo b > b")
    chat.fire("Stop")
    assert (files_by_turn(aw), tree(aw.project)) == ([["b"]], {"b": b"b\n"})


@pytest.fixture
def edited_after_interrupt(aw, chat):
    chat.shell("echo half > agents")
    chat.interrupt()
    write(aw.project / "mine", "mine\n")


def test_without_a_terminal_files_that_may_be_the_users_need_a_yes(aw, edited_after_interrupt):
    for env in ({}, {"CLAUDE_CODE_SESSION_ID": "s"}):
        assert "you may have changed mine since" in aw.refused("undo", env=env)["detail"]
    planned = aw("undo", "--dry-run")
    assert (planned["files"], "mine" in planned["doubt"]) == (["agents", "mine"], True)
    assert aw("undo", "--yes", "--", "agents")["files"] == ["agents"]
    assert tree(aw.project) == {"mine": b"mine\n"}


@pytest.mark.parametrize(("answer", "left"), [(b"y\n", []), (b"\n", ["agents", "mine"])])
def test_on_a_terminal_undo_lists_the_files_and_asks(aw, edited_after_interrupt, answer, left):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    command = [SCRIPTS / "afterwit", "undo"]
    done = subprocess.run(command, cwd=aw.project, env=aw.env, stdin=terminal, capture_output=True)
    os.close(keyboard)
    os.close(terminal)
    assert b"  - agents\n  - mine\nUndo these files?" in done.stderr
    assert sorted(tree(aw.project)) == left


@pytest.mark.parametrize("kind", ["talk", "reading", "interrupted"])
def test_what_the_user_writes_while_the_agent_changes_nothing_is_no_checkpoint(aw, chat, kind):
    chat.shell("echo a > a")
    chat.next_turn("What is a monad?")
    write(aw.project / "mine", "mine\n")
    if kind == "reading":
        chat.tool("Read", "a", file_path="a")
    if kind == "interrupted":
        chat.interrupt()
    else:
        chat.say("A monoid.")
        chat.fire("Stop")
    assert files_by_turn(aw) == [["a"]]


def test_a_transcript_that_lags_behind_costs_no_checkpoint(aw, chat):
    chat.user("Add a file")
    write(aw.project / "a", "")
    chat.fire("Stop")
    assert files_by_turn(aw) == [["a"]]


def test_a_turn_that_fails_has_a_checkpoint(aw):
    aw.fire("UserPromptSubmit")
    write(aw.project / "a", "")
    aw.fire("StopFailure", error="rate_limit")
    write(aw.project / "mine", "")
    assert aw("undo")["files"] == ["a"]


@pytest.mark.parametrize("next_event", ["PreToolUse", "UserPromptSubmit", "SessionEnd"])
def test_what_a_subagent_does_after_the_turns_end_is_undone(aw, chat, next_event):
    chat.shell("echo a > a")
    transcript = {"transcript_path": str(chat.file)}
    aw.fire("Stop", background_tasks=RUNNING, **transcript)
    main_file = chat.file
    chat.file = write(aw.root / "s/subagents/agent-1.jsonl", "")
    chat.shell("echo b > b")
    append(main_file, "{}\n")
    aw.fire(next_event, prompt=REPORT, **transcript)
    assert [aw("undo")["files"] for _ in range(2)] == [["b"], ["a"]]


def test_what_may_be_the_users_work_beside_a_background_command_is_asked_about(aw):
    aw.fire("UserPromptSubmit", prompt="Start the build")
    aw.fire("Stop", background_tasks=RUNNING)
    aw.turn("echo other > other", session="other")
    write(aw.project / "whose", "")
    aw.turn("echo a > a", prompt=REPORT)
    write(aw.project / "mine", "")
    assert files_by_turn(aw) == [["a"], ["other"], ["whose"]]
    assert aw("undo")["subject"] == "agent checkpoint: Start the build"
    assert "you may have changed whose" in aw.refused("undo", "--session", "s")["detail"]


def test_background_work_during_a_turn_of_talk_is_covered(aw, chat):
    aw.fire("Stop", background_tasks=RUNNING, transcript_path=str(chat.file))
    chat.fire("UserPromptSubmit")
    write(aw.project / "by-the-subagent", "")
    chat.say("It is still at work.")
    chat.fire("Stop")
    assert files_by_turn(aw) == [["by-the-subagent"]]


def test_work_that_no_prompt_announced_has_a_checkpoint(aw, chat):
    chat.fire("Stop")
    chat.shell("echo a > a")
    chat.fire("Stop")
    assert aw("undo")["files"] == ["a"]


def test_a_background_subagent_in_its_own_worktree_is_undone_from_the_project(aw, chat):
    aw.sh("git worktree add -q ../apart")
    transcript = {"transcript_path": str(chat.file)}
    aw.fire("SubagentStart", cwd=aw.root / "apart", **transcript)
    aw.fire("Stop", background_tasks=RUNNING, **transcript)
    chat.file = write(aw.root / "s/subagents/agent-1.jsonl", "")
    chat.shell("echo b > ../apart/b")
    assert aw("undo", "--dry-run")["files"] == ["../apart/b"]
    aw.turn("true", prompt=REPORT, **transcript)
    assert (aw("undo")["files"], tree(aw.root / "apart")) == (["../apart/b"], {})


@pytest.mark.parametrize("host", ["codex", "opencode"])
def test_a_subagent_that_outlives_its_turn_gets_a_checkpoint_when_it_stops(aw, host):
    events = ["UserPromptSubmit", "SubagentStop", "Stop", "SubagentStop"]
    for event, script in zip(events, ["touch a", "touch b", "touch c", "true"], strict=True):
        payload = {"session_id": "s", "cwd": str(aw.project), "hook_event_name": event}
        aw.program("afterwit-hook", host, stdin=json.dumps(payload))
        aw.sh(script)
    assert files_by_turn(aw) == [["c"], ["a", "b"]]


@pytest.mark.parametrize("place", ["../feature", ".claude/worktrees/feature"])
@pytest.mark.parametrize("hook", ["PostToolUse", "PreToolUse"], ids=["announced", "unseen"])
def test_a_turn_that_moves_to_a_new_worktree_is_undone_from_either_folder(aw, place, hook):
    aw.sh("echo '* text eol=crlf' > .gitattributes; echo old > a; git add .; git commit -qm A")
    worktree = (aw.project / place).resolve()
    aw.fire("UserPromptSubmit", prompt="Try it", prompt_id="1")
    aw.sh(f"echo here > here; git worktree add -q {place}")
    fresh = tree(worktree)
    aw.fire(hook, cwd=worktree, prompt_id="1")
    aw.sh("echo agent > a; git commit -qam Agent; mkdir d; echo new > d/b", cwd=worktree)
    aw.fire("Stop", cwd=worktree, prompt_id="1")

    assert aw("undo")["files"] == ["here", f"{place}/a", f"{place}/d/b"]
    assert tree(worktree) == fresh
    aw("redo")
    undone = aw("undo", cwd=worktree)
    assert (undone["subject"], tree(worktree)) == ("agent checkpoint: Try it", fresh)


def test_a_worktree_that_may_be_the_users_is_asked_about(aw):
    aw.turn("git worktree add -q ../other; echo whose > ../other/a")
    assert "../other/a" in aw.refused("undo")["detail"]
    aw("undo", "--yes")
    assert not (aw.root / "other/a").exists()


def test_an_interrupted_turn_is_closed_when_its_session_moves_on(aw):
    aw.sh("git worktree add -q ../feature")
    aw.fire("UserPromptSubmit")
    write(aw.project / "a", "")
    aw.turn("touch b", cwd=aw.root / "feature")
    write(aw.project / "mine", "")
    assert files_by_turn(aw) == [["a"]]
    assert files_by_turn(aw, cwd=aw.root / "feature") == [["b"]]


def test_the_subject_is_the_request_and_not_what_an_editor_put_before_it(aw):
    openings = [
        "<ide_opened_file>The user opened the file /a/b.py in the IDE.</ide_opened_file>\n",
        "<ide_selection>x = 1</ide_selection> <system-reminder>\nHi\n</system-reminder>",
        "# Context from my IDE setup:\r\n\r\n## Open tabs:\r\n\r\n## My request for Codex:\r\n",
        "<attached_files>a</attached_files>\n<user_query>\n",
    ]
    for number, opening in enumerate(openings):
        aw.turn(f"touch {number}", prompt=f"{opening}Make the <b>total</b> bold", session=opening)
    subjects = [turn["subject"] for turn in aw("checkpoints")]
    assert subjects == ["agent checkpoint: Make the <b>total</b> bold"] * len(openings)
