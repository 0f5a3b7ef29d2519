"""A user's row has all that they typed, by any channel, and nothing of a host's or an agent's."""

import json
import sqlite3
from contextlib import closing

import pytest
from sandbox import write

from afterwit.transcripts.rows import Role
from afterwit.transcripts.transcript import Transcript

RULE = "Always use tabs"
REJECTED = (
    "The user doesn't want to proceed with this tool use. "
    "To tell you how to proceed, the user said:\n"
)
QUESTIONS = [{"question": "Which?", "options": [{"label": "Spaces"}, {"label": "Both"}]}]


def typed(host, path, records):
    write(path, "".join(f"{json.dumps(record)}\n" for record in records))
    return [row.text for row in Transcript(host, "s", path).rows() if row.role is Role.USER]


def user(content, **fields):
    return {"type": "user", "uuid": "u", "message": {"content": content}, **fields}


def result(text, is_error=True):
    return {"type": "tool_result", "tool_use_id": "c", "content": text, "is_error": is_error}


def queue(operation, **fields):
    return {
        "type": "queue-operation",
        "operation": operation,
        "timestamp": "2026-02-07T04:05:57.222Z",
        **fields,
    }


def queued(**fields):
    return {
        "type": "attachment",
        "uuid": "a",
        "attachment": {"type": "queued_command", "prompt": RULE, **fields},
    }


CLAUDE_TYPED = {
    "in mid-turn": [
        queue("enqueue", content=RULE),
        queue("remove", reason="absorbed_mid_turn"),
        queued(),
    ],
    "in mid-turn, as blocks": [queued(prompt=[{"type": "text", "text": RULE}])],
    "in mid-turn, in an older release": [queue("enqueue", content=RULE), queue("remove")],
    "in mid-turn, recorded twice": [queue("enqueue", content=RULE), queue("remove"), queued()],
    "queued for the next turn": [queue("enqueue", content=RULE), queue("dequeue"), user(RULE)],
    "on rejecting a tool": [user([result(REJECTED + RULE)])],
    "on accepting a tool": [user([result("Done", False), {"type": "text", "text": RULE}])],
    "as an answer": [
        user(
            [], toolUseResult={"questions": QUESTIONS, "answers": {"a": "Spaces, Both", "b": RULE}}
        )
    ],
    "after the IDE's context": [user(f"<ide_opened_file>a.py</ide_opened_file>{RULE}")],
    "after an interruption": [user(f"[Request interrupted by user]{RULE}")],
    "beside a broken block": [user([{"type": "tool_result"}, 7, {"type": "text", "text": RULE}])],
}
CLAUDE_NOT_TYPED = {
    "a plan": [user(f"Implement the following plan:\n\n```\nx\n```\n{RULE}", planContent=RULE)],
    "a plan, in an older release": [
        user(f"Implement the following plan:\n{RULE}\nFor before exiting plan mode, read")
    ],
    "taken back from the queue": [queue("enqueue", content=RULE), queue("popAll", content=RULE)],
    "queued by another agent": [
        queue("enqueue", content=RULE),
        queue("remove"),
        queued(origin={"kind": "peer"}),
    ],
    "a notification": [queued(commandMode="task-notification")],
    "a command's output": [user([result(REJECTED + RULE, is_error=False)])],
    "a command's error": [user([result(f"Exit code 1\n{REJECTED}{RULE}")])],
    "a server's error": [
        user([result(REJECTED + RULE)], permissionDecision={"decision": "accept", "source": "user"})
    ],
    "the host's advice": [user([result(f"{REJECTED}The user wants to clarify these questions.")])],
    "a subagent's prompt": [user(RULE, isSidechain=True)],
    "a skill": [user(RULE, isMeta=True)],
    "a command with no arguments": [
        user("<command-name>/exit</command-name>\n<command-args></command-args>")
    ],
}


@pytest.mark.parametrize("way", [*CLAUDE_TYPED, *CLAUDE_NOT_TYPED])
def test_claude_code(tmp_path, way):
    records = (CLAUDE_TYPED | CLAUDE_NOT_TYPED)[way]
    assert typed("claude", tmp_path / "t.jsonl", records) == ([RULE] if way in CLAUDE_TYPED else [])


def test_a_commands_arguments_and_html_are_the_users(tmp_path):
    html = "Wrap it as <strong>this</strong>"
    records = [
        user("<command-name>/review</command-name>\n<command-args>this branch</command-args>"),
        user(html),
    ]
    assert typed("claude", tmp_path / "t.jsonl", records) == ["/review this branch", html]


def test_codex(tmp_path):
    def prompt(text):
        return {"payload": {"type": "user_message", "message": text}}

    answers = json.dumps({"answers": {"q": {"answers": ["None of the above", "user_note: Two"]}}})
    records = [
        prompt(
            "# Context from my IDE setup:\n\n## Active file: a.py\n\n## My request for Codex:\nOne"
        ),
        {
            "payload": {
                "type": "function_call",
                "name": "request_user_input",
                "call_id": "c",
                "arguments": "{}",
            }
        },
        *(
            {"payload": {"type": "function_call_output", "call_id": call, "output": answers}}
            for call in "cd"
        ),
        prompt(f"A previous agent produced the plan below to accomplish the user's task.\n{RULE}"),
    ]
    assert typed("codex", tmp_path / "t.jsonl", records) == ["One", "Two"]
    of_a_subagent = {"type": "session_meta", "payload": {"source": {"subagent": "review"}}}
    assert typed("codex", tmp_path / "t.jsonl", [of_a_subagent, *records[:1]]) == []


def test_gemini(tmp_path):
    def tool(name, output):
        response = [{"functionResponse": {"response": {"output": output}}}]
        return {"id": name, "name": name, "args": {"questions": QUESTIONS}, "result": response}

    prompts = [
        "User steering update:\n<user_input>\nOne\n</user_input>\n"
        "Internal instruction: Re-evaluate the plan.",
        "Please continue.",
        "I ran the following shell command:\n```sh\nls\n```\n\n"
        f"This produced the following result:\n{RULE}",
    ]
    feedback = "Plan rejected. User feedback: Three\n\nThe plan is stored at: plan.md"
    tools = [
        tool("ask_user", '{"answers": {"0": "Both", "1": "Two"}}'),
        tool("exit_plan_mode", feedback),
    ]
    records = [{"id": text, "type": "user", "content": text} for text in prompts]
    records.append(
        {"id": "g", "type": "gemini", "toolCalls": [*tools, tool("read_file", feedback)]}
    )
    assert typed("gemini", tmp_path / "t.jsonl", records) == ["One", "! ls", "Two", "Three"]
    assert typed("gemini", tmp_path / "t.jsonl", [{"kind": "subagent"}, *records[:1]]) == []


def test_opencode(tmp_path):
    feedback = (
        "The user rejected permission to use this specific tool call with the following feedback: "
    )
    answered = {
        "status": "completed",
        "input": {"questions": QUESTIONS},
        "metadata": {"answers": [["Both", "Two"]]},
    }
    states = {
        "bash": {"status": "error", "error": f"{feedback}One"},
        "question": answered,
        "server_lookup": {"status": "error", "error": feedback + RULE},
    }
    with closing(sqlite3.connect(tmp_path / "opencode.db")) as database, database:
        database.executescript(
            """CREATE TABLE session AS SELECT 's' id, NULL parent_id;
            CREATE TABLE message AS SELECT 'm' id, '{"role": "assistant"}' data;
            CREATE TABLE part (id, message_id, session_id, data)"""
        )
        parts = [
            (tool, json.dumps({"type": "tool", "tool": tool, "state": state}))
            for tool, state in states.items()
        ]
        database.executemany("INSERT INTO part VALUES (?, 'm', 's', ?)", parts)
    rows = Transcript("opencode", "s", tmp_path / "opencode.db").rows()
    assert [row.text for row in rows if row.role is Role.USER] == ["One", "Two"]


def test_a_correction_typed_on_rejecting_a_tool_replaces_the_users_entry(aw, chat):
    old = aw("retain", "Indent with spaces")
    chat.result(chat.call("Edit"), f"{REJECTED}We indent with tabs here", failed=True)
    new = chat.retain("We indent with tabs", command=("supersede", old["id"]))
    assert (new["status"], new["by"], aw.texts()) == ("active", "user", ["We indent with tabs"])
