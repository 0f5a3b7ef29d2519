"""What the agent is told at a prompt and at a file, and how seldom."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from past_hosts import past_session
from sandbox import write

BUG = (
    "The client keeps retrying uploads that failed with 401, until accounts lock. Fix should_retry."
)
TALK = (
    "Our client kept retrying failed uploads, even 401, and accounts got locked.",
    "Then should_retry will allow only 5xx for the uploads.",
    "No, the gateway sends 429 in bursts, so retry that as well.",
    "Settled: should_retry allows 5xx and 429 for uploads, with backoff capped at 60 seconds.",
)
AMENDED = "Now should_retry allows 5xx and 429 for uploads, with backoff capped at 30 seconds."
REASON = "The old ledger rounds half cents down, and finance reconciles against it to the cent."
NOTE = "Amounts in pay/rounding.py are whole cents"


def opens(aw, path="pay/rounding.py", **fields):
    tool_input = {"file_path": str(aw.project / path)}
    return aw.hook("PreToolUse", tool_name="Read", tool_input=tool_input, **fields)


@pytest.fixture
def unprimed_note(aw):
    """A note about a file, for which prime has no room."""
    newer = "".join(f"- Fact {n} is so [added: 2026-09-01]\n" for n in range(400))
    aw.keep_by_hand({"MEMORY.md": f"# Memory\n- {NOTE} [added: 2020-01-01]\n{newer}"})
    assert NOTE not in aw.hook()
    assert aw.hook("UserPromptSubmit", prompt="Go on") is None


def test_a_decision_comes_once_at_the_prompt_that_is_about_it_with_its_amendment_first(
    aw, with_history
):
    past_session(aw, "11111111-rule", *TALK)
    past_session(aw, "22222222-amendment", "The gateway was swapped.", AMENDED, day=9)
    past_session(aw, "33333333-other", "Is the client logo blue?", "It is.", day=20)
    aw("index")
    aw.hook()
    for prompt in (
        "commit this",
        "Fix the client",
        f"<task-notification>{BUG}</task-notification>",
    ):
        assert aw.hook("UserPromptSubmit", prompt=prompt) is None
    told = aw.hook("UserPromptSubmit", prompt=BUG)
    places = [told.index(each) for each in ("22222222 (2026-03-09", AMENDED, "11111111", TALK[2])]
    assert places == sorted(places)
    assert aw.hook("UserPromptSubmit", prompt=BUG) is None
    assert aw.hook("UserPromptSubmit", prompt=BUG, session="11111111-rule") is None


def test_a_reminder_stays_within_two_kilobytes(aw, with_history):
    past_session(aw, "long", *[f"{text} {'長い説明。' * 300}" for text in TALK * 4])
    aw("index")
    assert 1000 < len(aw.hook("UserPromptSubmit", prompt=BUG).encode()) <= 2000


def test_a_commit_that_explains_a_file_comes_when_that_is_opened(aw, with_history):
    write(aw.project / "pay/rounding.py", "down\n")
    aw.sh(f"git add .; git commit -q -m 'Round down' -m '{REASON}'")
    deciding = aw.sh("git rev-parse HEAD")[:8]
    aw.sh("touch plain.py rounding.py; git add .; git commit -q -m 'Add two files'")
    aw("index")
    assert aw.hook("UserPromptSubmit", prompt="Fix the failing test") is None
    assert opens(aw, "plain.py") is opens(aw, "rounding.py") is None
    told = opens(aw)
    assert f"Commit {deciding}" in told
    assert REASON in told
    assert opens(aw) is None


@pytest.mark.parametrize(
    ("host", "event", "tool_input"),
    [
        ("claude", "PostToolUse", {"file_path": "pay/../pay/rounding.py"}),
        ("codex", "PreToolUse", {"command": "sed -n '1,80p' ./pay/rounding.py | head"}),
        ("codex", "PreToolUse", {"command": "*** Begin Patch\n*** Update File: pay/rounding.py\n"}),
        ("gemini", "AfterTool", {"file_path": "pay/rounding.py"}),
        ("opencode", "PostToolUse", {"filePath": "pay/rounding.py"}),
    ],
)
def test_a_note_comes_when_its_file_is_named_in_any_hosts_way(aw, host, event, tool_input):
    aw("retain", NOTE)
    payload = {"session_id": "s", "cwd": str(aw.project), "hook_event_name": event}
    call = json.dumps(payload | {"tool_name": "any", "tool_input": tool_input})
    first, second = (aw.program("afterwit-hook", host, stdin=call).stdout for _ in range(2))
    assert (NOTE in first, second) == (True, "")


def test_it_comes_once_to_each_agent_and_again_after_compaction(aw, unprimed_note):
    assert opens(aw, "other/rounding.py") is opens(aw, "../pay/rounding.py") is None
    with ThreadPoolExecutor(4) as at_once:
        told = list(at_once.map(lambda _: opens(aw), range(4)))
    assert [NOTE in text for text in told if text] == [True]
    assert aw.hook("UserPromptSubmit", prompt=NOTE) is None
    assert "Fact 399" in aw.hook("SubagentStart", agent_id="helper")
    assert NOTE in opens(aw, agent_id="helper")
    aw.hook(source="compact")
    assert NOTE in opens(aw)
    aw("config", "recall.at_file", "off")
    assert opens(aw, session="next") is None


def test_a_command_that_names_many_files_loses_the_notes_of_none(aw):
    for name in "ab":
        aw("retain", f"Keep {name}.py short")
    assert "a.py" in aw.hook("PreToolUse", tool_name="Bash", tool_input={"command": "wc a.py b.py"})
    assert "b.py" in opens(aw, "b.py")


def test_with_nothing_to_say_the_tool_hook_loads_next_to_nothing(aw, unprimed_note):
    call = {"session_id": "s", "cwd": str(aw.project), "tool_input": {"file_path": "cart.py"}}
    profiling = {"PYTHONPROFILEIMPORTTIME": "1", "COVERAGE_PROCESS_START": ""}
    done = aw.program("afterwit-hook", "claude", stdin=json.dumps(call), env=profiling)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "afterwit.reminders.watchlist" in loaded
    assert not {"afterwit.hosts", "afterwit.config.settings", "sqlite3"} & loaded


def test_a_resumed_session_is_told_only_what_is_new(aw):
    aw("retain", "Deploys go out on Fridays")
    aw.hook()
    assert aw.hook(source="resume") is None
    aw("retain", "Staging is rebuilt on Mondays")
    told = aw.hook(source="resume")
    assert ("Mondays" in told, "Fridays" in told) == (True, False)
    assert "Fridays" in aw.hook(session="unseen", source="resume")
