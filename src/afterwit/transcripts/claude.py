"""Claude Code's transcripts, and Cursor's, which have the same messages without ids or results."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from afterwit.transcripts.reading import understood
from afterwit.transcripts.rows import (
    Row,
    answered,
    called,
    said_by_the_agent,
    said_by_the_user,
    texts_in,
    typed_answers,
)

_MARKS_OF_THE_HOST = ("isMeta", "isCompactSummary", "isSidechain", "scheduledFireId")
_OUTSIDE = ("mcp", "web", "readmcp", "callmcp", "fetch")
_PLAN = "Implement the following plan:"
_INTERRUPTION = re.compile(r"\[Request interrupted by user[^\]]*\]")
_REJECTION = "The user doesn't want to"
_REASON_FOLLOWS = re.compile(r"the user said:\n|reason for the rejection: ")
_HOSTS_ADVICE = re.compile(r"^The user wants to clarify these questions|\n\nNote: The user's next")


def rows(records: Iterable[Any]) -> Iterator[Row]:
    reader = _Reader()
    yield from understood(records, reader.parse)
    yield from reader.queue.take_delivered()


class _Queue:
    """What the user types in mid-turn. Older releases record it only as it enters and leaves a queue."""

    def __init__(self) -> None:
        self._waiting: deque[Any] = deque()
        self._delivered: list[Any] = []

    def apply(self, record: Any) -> None:
        operation = record["operation"]
        if operation == "enqueue":
            self._waiting.append(record)
        elif operation == "popAll":  # The user took it back into the editor.
            self._waiting.clear()
        else:
            entered = self._waiting.popleft()
            # What is dequeued gets a row of its own, and a release that gives a reason writes an attachment.
            if operation == "remove" and "reason" not in record:
                self._delivered.append(entered)

    def forget(self, text: str) -> None:
        self._delivered = [
            each for each in self._delivered if texts_in(each.get("content")) != text
        ]

    def take_delivered(self) -> Iterator[Row]:
        delivered, self._delivered = self._delivered, []
        for record in delivered:
            time = record.get("timestamp")
            row_id = re.sub(r"\D", "", str(time))[8:] or record["line"]
            yield from _mid_turn(_prompt(f"q{row_id}", texts_in(record.get("content")), time))


class _Reader:
    def __init__(self) -> None:
        self.queue = _Queue()

    def parse(self, record: Any) -> Iterator[Row]:
        kind = record.get("type") or record["role"]
        if kind == "queue-operation":
            self.queue.apply(record)
        elif kind == "attachment" and record["attachment"]["type"] == "queued_command":
            attachment = record["attachment"]
            text = texts_in(attachment["prompt"])
            self.queue.forget(text)
            is_a_prompt = attachment.get("commandMode", "prompt") == "prompt"
            if _is_a_notification(text) or (is_a_prompt and _is_the_users(record | attachment)):
                yield from _mid_turn(_prompt(record["uuid"], text, record.get("timestamp")))
        elif kind in ("user", "assistant"):
            if kind == "assistant":
                yield from self.queue.take_delivered()
            yield from _message(record, kind)


def _message(record: Any, role: str) -> Iterator[Row]:
    content = record["message"]["content"]
    row_id = record["uuid"] if "type" in record else record["line"]
    time = record.get("timestamp")
    blocks = (
        [each for each in content if isinstance(each, dict)] if isinstance(content, list) else []
    )
    text = texts_in(content)
    yield from understood(blocks, lambda block: _tool_rows(row_id, block))
    if role == "assistant" or record.get("planContent"):
        yield from said_by_the_agent(row_id, text, time)
    elif _is_the_users(record) or _is_a_notification(text):
        typed = _prompt(row_id, "\n".join([*_typed_at_a_tool(record, blocks), text]).strip(), time)
        yield from typed if text else _mid_turn(typed)


def _mid_turn(rows: Iterable[Row]) -> Iterator[Row]:
    return (row._replace(is_mid_turn=True) for row in rows)


def _is_the_users(record: Any) -> bool:
    origin = record.get("origin")
    is_from_a_program = isinstance(origin, dict) and origin.get("kind", "human") != "human"
    return not is_from_a_program and not any(map(record.get, _MARKS_OF_THE_HOST))


def _is_a_notification(text: str) -> bool:
    return text.startswith("<task-notification>")


def _prompt(row_id: object, text: str, time: object) -> Iterator[Row]:
    if _is_a_notification(text):
        yield called(row_id, row_id, "TaskOutput", {}, is_local=True)
        yield answered(row_id, row_id, text)
    elif text.startswith(_PLAN) and "before exiting plan mode" in text:
        yield from said_by_the_agent(row_id, text, time)
    else:
        yield from said_by_the_user(row_id, _unwrapped(text), time)


def _unwrapped(text: str) -> str:
    """What the user typed, where the host has put that into tags."""
    if text.startswith(("<command-name>", "<command-message>")):
        arguments = _inside("command-args", text)
        return f"{_inside('command-name', text)} {arguments}" if arguments else ""
    if text.startswith("<bash-input>"):
        return f"! {_inside('bash-input', text)}"
    return _inside("user_query", text) or _INTERRUPTION.sub("", text)


def _inside(tag: str, text: str) -> str:
    return text.rpartition(f"</{tag}>")[0].rpartition(f"<{tag}>")[2].strip()


def _tool_rows(row_id: object, block: Any) -> Iterator[Row]:
    if block["type"] in ("tool_use", "server_tool_use"):
        is_local = not block["name"].lower().startswith(_OUTSIDE)
        call = block.get("id", row_id)
        yield called(row_id, call, block["name"], block.get("input"), is_local=is_local)
    elif block["type"].endswith("tool_result"):
        failed = bool(block.get("is_error"))
        yield answered(row_id, block["tool_use_id"], block.get("content"), failed=failed)


def _typed_at_a_tool(record: Any, blocks: list[Any]) -> Iterator[str]:
    """The user's reason for rejecting a call, and their own answers to the agent's questions."""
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
