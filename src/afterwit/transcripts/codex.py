"""Reading Codex's transcripts, which it calls rollouts.

Messages come from its events, which hold no injected text. Tools come from those and from the
items.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from afterwit.transcripts.reading import parse_each, parse_json
from afterwit.transcripts.rows import (
    Row,
    agent_rows,
    call_row,
    of_a_subagent,
    result_row,
    text_of,
    texts_in,
    user_rows,
)

_PLAN_OPENINGS = ("A previous agent produced the plan below", "PLEASE IMPLEMENT THIS PLAN:")
_END_OF_IDE_CONTEXT = "## My request for Codex:"
_TYPED_ANSWER_PREFIX = "user_note: "


def rows(records: Iterable[Any]) -> Iterator[Row]:
    """Yield the rows of a rollout's records."""
    return parse_each(records, _Reader().parse)


def is_a_subagents(header: Any) -> bool:
    """Return whether a rollout's prompts were written by another agent."""
    source = header.get("source")
    return isinstance(source, dict) and "subagent" in source


class _Reader:
    def __init__(self) -> None:
        self._has_a_user = True
        self._question_calls: set[str] = set()  # The calls whose result is the user's answer.

    def parse(self, record: Any) -> Iterator[Row]:
        rows = self._rows(record)
        return rows if self._has_a_user else of_a_subagent(rows)

    def _rows(self, record: Any) -> Iterator[Row]:
        payload = record["payload"]
        if record.get("type") == "session_meta":
            if is_a_subagents(payload):
                self._has_a_user = False
            return
        kind = payload["type"]
        row_id = record.get("ordinal", record["line"])
        time = record.get("timestamp")
        if kind == "item_completed":
            yield from self._item_rows(payload["item"], payload["item"].get("id", row_id), time)
        elif kind == "user_message":
            yield from self._prompt_rows(row_id, payload["message"], time)
        elif kind == "agent_message":
            yield from agent_rows(row_id, text_of(payload["message"]), time)
        elif kind in ("function_call", "custom_tool_call"):
            if _asks_the_user(payload):
                self._question_calls.add(payload["call_id"])
            yield _parse_call(payload)
        elif kind in ("function_call_output", "custom_tool_call_output"):
            yield from self._result_rows(payload["call_id"], payload["output"], time)
        elif kind == "web_search_call":
            # The provider runs it, and its result is never written down.
            yield call_row(row_id, row_id, kind, payload.get("action"), is_local=False)

    def _prompt_rows(self, row_id: object, text: str, time: object) -> Iterator[Row]:
        if text.startswith(_PLAN_OPENINGS) or not self._has_a_user:
            return agent_rows(row_id, text, time)
        return user_rows(row_id, text.rpartition(_END_OF_IDE_CONTEXT)[2], time)

    def _result_rows(self, call_id: str, output: object, time: object) -> Iterator[Row]:
        text = text_of(output)
        failed = bool(re.search(r"exited with code [1-9]", text[:300]))
        yield result_row(call_id, call_id, output, failed=failed)
        if call_id in self._question_calls:
            yield from user_rows(call_id, _typed_answers(text), time)

    def _item_rows(self, item: Any, row_id: object, time: object) -> Iterator[Row]:
        if item["type"] == "UserMessage":
            yield from self._prompt_rows(row_id, texts_in(item["content"]), time)
        elif item["type"] == "AgentMessage":
            yield from agent_rows(row_id, texts_in(item["content"]), time)
        elif item["type"] == "CommandExecution":
            failed = bool(item.get("exit_code"))
            yield call_row(row_id, row_id, "shell", {"command": item["command"]}, is_local=True)
            yield result_row(row_id, row_id, item.get("aggregated_output"), failed=failed)
        elif item["type"] == "McpToolCall":
            tool = f"mcp__{item['server']}__{item['tool']}"
            yield call_row(row_id, row_id, tool, item.get("arguments"), is_local=False)
            yield result_row(row_id, row_id, [item.get("result"), item.get("error")])


def _asks_the_user(call: Any) -> bool:
    """Return whether a call is of Codex's own tool for questions, and not of a server's."""
    return call["name"] == "request_user_input" and "mcp" not in str(call.get("namespace"))


def _typed_answers(result: str) -> str:
    """Return the answers that the user typed, without those that they chose from a list."""
    questions = parse_json(result)["answers"].values()
    answers = [answer for question in questions for answer in question["answers"]]
    typed = [answer for answer in answers if answer.startswith(_TYPED_ANSWER_PREFIX)]
    return "\n".join(answer.removeprefix(_TYPED_ANSWER_PREFIX) for answer in typed)


def _parse_call(payload: Any) -> Row:
    tool = "__".join(filter(None, (payload.get("namespace"), payload["name"])))
    if payload["type"] == "function_call":
        arguments = parse_json(payload["arguments"])
    else:
        arguments = payload["input"]
    is_local = not re.search("mcp|web", tool)
    if tool == "exec":  # A script, which may call any other tool.
        is_local = "mcp__" not in text_of(arguments)
        arguments = {"command": arguments}
    return call_row(payload["call_id"], payload["call_id"], tool, arguments, is_local=is_local)
