"""Reading Claude Code's transcripts, and Cursor's.

Cursor's have the same messages, without ids or results.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from afterwit.transcripts.marks import PLAN_OPENING
from afterwit.transcripts.reading import parse_each
from afterwit.transcripts.rows import (
    Row,
    agent_rows,
    call_row,
    of_a_subagent,
    result_row,
    texts_in,
    typed_answers,
    user_rows,
)

# A user's record with one of these was written by the host.
_HOST_FLAGS = ("isMeta", "isCompactSummary", "isSidechain", "scheduledFireId")
_OUTSIDE_TOOL_PREFIXES = ("mcp", "web", "readmcp", "callmcp", "fetch")
_INTERRUPTION = re.compile(r"\[Request interrupted by user[^\]]*\]")
_REJECTION = "The user doesn't want to"
_REASON_FOLLOWS = re.compile(r"the user said:\n|reason for the rejection: ")
_HOSTS_ADVICE = re.compile(r"^The user wants to clarify these questions|\n\nNote: The user's next")


def rows(records: Iterable[Any]) -> Iterator[Row]:
    """Yield the rows of a transcript's records."""
    reader = _Reader()
    yield from parse_each(records, reader.parse)
    yield from reader.queue.take_delivered()


class _Queue:
    """What the user types in mid-turn.

    Older releases record it only as it enters and leaves a queue.
    """

    def __init__(self) -> None:
        self._waiting: deque[Any] = deque()
        self._delivered: list[Any] = []

    def apply(self, record: Any) -> None:
        """Follow one `queue-operation` record."""
        operation = record["operation"]
        if operation == "enqueue":
            self._waiting.append(record)
        elif operation == "popAll":  # The user took it back into the editor.
            self._waiting.clear()
        else:
            entered = self._waiting.popleft()
            # What is dequeued gets a row of its own, and a release that gives a reason writes
            # an attachment. Only the rest has to be remembered here.
            if operation == "remove" and "reason" not in record:
                self._delivered.append(entered)

    def forget(self, text: str) -> None:
        """Drop a delivered prompt that the transcript also records elsewhere."""
        self._delivered = [
            record for record in self._delivered if texts_in(record.get("content")) != text
        ]

    def take_delivered(self) -> Iterator[Row]:
        """Yield the rows of the prompts that have reached the agent, each only once."""
        delivered = self._delivered
        self._delivered = []
        for record in delivered:
            time = record.get("timestamp")
            time_of_day = re.sub(r"\D", "", str(time))[len("YYYYMMDD") :]
            row_id = f"q{time_of_day or record['line']}"  # Such a record has no id.
            yield from _mid_turn(_prompt_rows(row_id, texts_in(record.get("content")), time))


class _Reader:
    def __init__(self) -> None:
        self.queue = _Queue()

    def parse(self, record: Any) -> Iterator[Row]:
        rows = self._rows(record)
        return of_a_subagent(rows) if record.get("isSidechain") else rows

    def _rows(self, record: Any) -> Iterator[Row]:
        kind = record.get("type") or record["role"]  # Cursor's records have only a role.
        if kind == "queue-operation":
            self.queue.apply(record)
        elif kind == "attachment" and record["attachment"]["type"] == "queued_command":
            yield from self._queued_command_rows(record)
        elif kind == "user":
            yield from _message_rows(record, kind)
        elif kind == "assistant":
            yield from self.queue.take_delivered()
            yield from _message_rows(record, kind)

    def _queued_command_rows(self, record: Any) -> Iterator[Row]:
        attachment = record["attachment"]
        text = texts_in(attachment["prompt"])
        self.queue.forget(text)
        is_a_prompt = attachment.get("commandMode", "prompt") == "prompt"
        if _is_a_notification(text) or (is_a_prompt and _is_the_users(record | attachment)):
            yield from _mid_turn(_prompt_rows(record["uuid"], text, record.get("timestamp")))


def _message_rows(record: Any, role: str) -> Iterator[Row]:
    content = record["message"]["content"]
    row_id = record["uuid"] if "type" in record else record["line"]
    time = record.get("timestamp")
    blocks = []
    if isinstance(content, list):
        blocks = [block for block in content if isinstance(block, dict)]
    text = texts_in(content)
    yield from parse_each(blocks, lambda block: _tool_rows(row_id, block))
    if role == "assistant" or record.get("planContent"):
        yield from agent_rows(row_id, text, time)
    elif _is_the_users(record) or _is_a_notification(text):
        typed = "\n".join([*_typed_at_a_tool(record, blocks), text]).strip()
        prompt = _prompt_rows(row_id, typed, time)
        if not text:  # All of it was typed at a tool, while the agent was at work.
            prompt = _mid_turn(prompt)
        yield from prompt


def _mid_turn(rows: Iterable[Row]) -> Iterator[Row]:
    return (row._replace(is_mid_turn=True) for row in rows)


def _is_the_users(record: Any) -> bool:
    origin = record.get("origin")
    if isinstance(origin, dict) and origin.get("kind", "human") != "human":
        return False
    return not any(map(record.get, _HOST_FLAGS))


def _is_a_notification(text: str) -> bool:
    return text.startswith("<task-notification>")


def _prompt_rows(row_id: object, text: str, time: object) -> Iterator[Row]:
    """Yield the rows for a prompt, which may really be a task's output or the agent's plan."""
    if _is_a_notification(text):
        yield call_row(row_id, row_id, "TaskOutput", {}, is_local=True)
        yield result_row(row_id, row_id, text)
    elif text.startswith(PLAN_OPENING) and "before exiting plan mode" in text:
        yield from agent_rows(row_id, text, time)
    else:
        yield from user_rows(row_id, _unwrapped(text), time)


def _unwrapped(text: str) -> str:
    """Return what the user typed, where the host has put that into tags."""
    if text.startswith(("<command-name>", "<command-message>")):
        arguments = _inside("command-args", text)
        if not arguments:
            return ""
        return f"{_inside('command-name', text)} {arguments}"
    if text.startswith("<bash-input>"):
        return f"! {_inside('bash-input', text)}"
    return _inside("user_query", text) or _INTERRUPTION.sub("", text)


def _inside(tag: str, text: str) -> str:
    """Return the text within the last pair of these tags, or "" if none is closed."""
    return text.rpartition(f"</{tag}>")[0].rpartition(f"<{tag}>")[2].strip()


def _tool_rows(row_id: object, block: Any) -> Iterator[Row]:
    if block["type"] in ("tool_use", "server_tool_use"):
        is_local = not block["name"].lower().startswith(_OUTSIDE_TOOL_PREFIXES)
        call_id = block.get("id", row_id)
        yield call_row(row_id, call_id, block["name"], block.get("input"), is_local=is_local)
    elif block["type"].endswith("tool_result"):
        failed = bool(block.get("is_error"))
        yield result_row(row_id, block["tool_use_id"], block.get("content"), failed=failed)


def _typed_at_a_tool(record: Any, blocks: list[Any]) -> Iterator[str]:
    """Yield the user's own answers to the agent's questions, and reasons for rejecting a call."""
    result = record.get("toolUseResult")
    if isinstance(result, dict) and isinstance(result.get("answers"), dict):
        yield typed_answers(result["answers"].values(), result.get("questions", ()))
    decision = record.get("permissionDecision") or {"source": "user_reject"}
    if not decision.get("source", "").startswith("user") or decision.get("decision") == "accept":
        return  # The tool ran, or a rule stopped it. Its error may say anything.
    for block in blocks:
        error = texts_in(block.get("content")) if block.get("is_error") else ""
        if error.startswith(_REJECTION):
            reason = "".join(_REASON_FOLLOWS.split(error, maxsplit=1)[1:])
            yield _HOSTS_ADVICE.split(reason, maxsplit=1)[0]
        elif record.get("holdsPersonsWords"):
            yield error
