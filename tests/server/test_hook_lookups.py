"""The server does a prompt hook's lookup, and the hook does not depend on it."""

import json
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from sandbox import SCRIPTS, append, eventually, write

import afterwit
from afterwit.system.listener import Listener

NOTE = "The zebra exporter needs the quokka flag before a deploy"
PROMPT = "Why does the zebra exporter need the quokka flag?"


@pytest.fixture(autouse=True)
def unprimed_note(aw):
    """The user's own entries come first in prime, however often this one is recalled."""
    newer = "".join(f"- Fact {n} is so [by: user]\n" for n in range(400))
    aw.keep_by_hand({"MEMORY.md": f"# Memory\n- {NOTE} [added: 2020-01-01]\n{newer}"})


def announced(aw):
    return sorted((aw.home / ".afterwit/run").glob("*.json"), key=lambda file: file.stat().st_mtime)


@contextmanager
def serving(aw, cwd=None, **env):
    before = set(announced(aw))
    with subprocess.Popen(
        [SCRIPTS / "afterwit-mcp"], cwd=cwd or aw.project, env=aw.env | env, stdin=subprocess.PIPE
    ) as server:
        try:
            eventually(lambda: set(announced(aw)) - before)
            yield server
        finally:
            server.kill()


def prompted(aw, session, cwd=None, prompt=PROMPT, **env):
    """Return what a new session is told at a prompt, and whether its hook searched by itself."""
    assert NOTE not in aw.hook(session=session, cwd=cwd)
    event = {"hook_event_name": "UserPromptSubmit", "session_id": session, "prompt": prompt}
    done = aw.program(
        "afterwit-hook",
        "claude",
        stdin=json.dumps({**event, "cwd": str(cwd or aw.project)}),
        env={"PYTHONPROFILEIMPORTTIME": "1", **env},
    )
    told = json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]
    return told, "afterwit.reminders.lookup" in done.stderr


def test_a_server_gives_the_answer_that_the_hook_would_find_and_only_to_its_project(aw):
    alone, has_searched = prompted(aw, "alone")
    assert NOTE in alone and has_searched
    aw.git(aw.project, "worktree", "add", "-q", aw.root / "branch")
    with serving(aw) as server:
        assert prompted(aw, "served") == (alone, False)
        assert aw.hook("UserPromptSubmit", session="served", prompt=PROMPT) is None
        assert prompted(aw, "in a worktree", cwd=aw.root / "branch") == (alone, False)
        other = aw.repository("other")
        assert prompted(aw, "elsewhere", cwd=other) == (alone, True)

        # Even at its address, it answers for no other project.
        [file] = announced(aw)
        with serving(aw, cwd=other):
            [others_file] = set(announced(aw)) - {file}
            others_file.write_bytes(file.read_bytes())
            assert prompted(aw, "misdirected", cwd=other) == (alone, True)

        [entry] = [each for each in aw("list") if each["content"] == NOTE]
        assert aw("why", entry["id"])["use"]["recalled"] == 5

        server.stdin.close()
        server.wait()
        assert not file.exists() and not file.with_suffix(".sock").exists()


def test_a_server_with_other_settings_or_other_code_is_not_used(aw):
    copy = shutil.copytree(Path(afterwit.__file__).parent, aw.root / "copy/afterwit")
    from_the_copy = {"PYTHONPATH": str(copy.parent)}
    with serving(aw, AFTERWIT_PROFILE="laptop"), serving(aw, **from_the_copy):
        told, has_searched = prompted(aw, "s")
        assert NOTE in told and has_searched
        assert prompted(aw, "before an upgrade", **from_the_copy) == (told, False)
        append(copy / "screen/rules/override.py", "# Upgraded in place.\n")
        assert prompted(aw, "after it", **from_the_copy) == (told, True)


@pytest.mark.skipif(sys.platform == "win32", reason="It suspends a process.")
def test_a_suspended_server_is_passed_over_and_a_killed_one_is_forgotten(aw):
    with serving(aw) as first:
        [firsts_file] = announced(aw)
        first.send_signal(signal.SIGSTOP)
        told, has_searched = prompted(aw, "one")
        assert NOTE in told and has_searched
        with serving(aw):
            assert prompted(aw, "two") == (told, False)
            assert announced(aw)[-1] == firsts_file
    assert prompted(aw, "three") == (told, True)
    with serving(aw):
        eventually(lambda: len(announced(aw)) == 1)


def test_a_server_that_greets_and_never_answers_costs_no_reminder_and_only_one_wait(aw):
    def hang(question):
        questions.append(question)
        never.wait()

    questions = []
    never = threading.Event()
    with serving(aw):
        [file] = announced(aw)
    listener = Listener(file.parent, file.name.partition("-")[0], hang)
    try:
        told, has_searched = prompted(aw, "s")
        assert prompted(aw, "next") == (told, True)
    finally:
        never.set()
        listener.close()
    assert NOTE in told and has_searched
    assert len(questions) == 1


@pytest.mark.model
@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")
def test_one_of_a_projects_servers_loads_the_model_and_only_at_the_first_prompt(with_model):
    def has_the_model(server):
        return "onnxruntime" in Path(f"/proc/{server.pid}/maps").read_text()

    aw = with_model
    aw("index")
    with serving(aw) as first, serving(aw) as second:
        assert not has_the_model(first)
        for session in ("one", "two"):
            told, has_searched = prompted(aw, session, prompt="Shipping the striped horse's export")
            assert NOTE in told and not has_searched
        assert has_the_model(first) and not has_the_model(second)


@pytest.mark.model
def test_the_servers_vectors_follow_a_procedure_that_is_edited_by_hand(with_model):
    aw = with_model
    steps = write(aw.drive / "procedures/0123456789abcdef.txt", "Steps\nKnead dough, bake bread")
    append(aw.drive / "MEMORY.md", "- Steps [[procedures/0123456789abcdef.txt]] [by: agent]\n")
    aw("index")
    with serving(aw):
        assert "Steps" in prompted(aw, "one", prompt="Making a loaf with flour and yeast")[0]
        write(steps, "Steps\nWalk the dog, then feed the dog")
        assert "Steps" in prompted(aw, "two", prompt="Exercise and food for a puppy")[0]
