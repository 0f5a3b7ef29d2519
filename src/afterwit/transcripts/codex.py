"""Codex's rollouts. Messages come from its events, which hold no injected text; tools from those and from the items."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from afterwit.transcripts.reading import parsed, understood
from afterwit.transcripts.rows import (
    Row,
    answered,
    called,
    said_by_the_agent,
    said_by_the_user,
    text_of,
    texts_in,
)

_PLANS = ("A previous agent produced the plan below", "PLEASE IMPLEMENT THIS PLAN:")
_AFTER_THE_IDES_CONTEXT = "## My request for Codex:"
_TYPED_ANSWER = "user_note: "


def rows(records: Iterable[Any]) -> Iterator[Row]:
    return understood(records, _Reader().parse)


def is_a_subagents(header: Any) -> bool:
    """Whether a rollout's prompts were written by another agent."""
    source = header.get("source")
    return isinstance(source, dict) and "subagent" in source


class _Reader:
    def __init__(self) -> None:
        self._has_a_user = True
        self._questions: set[str] = set()  # The calls whose result is the user's answer.

    def parse(self, record: Any) -> Iterator[Row]:
        payload = record["payload"]
        if record.get("type") == "session_meta":
            self._has_a_user &= not is_a_subagents(payload)
            return
        kind = payload["type"]
        place = record.get("ordinal", record["line"])
        time = record.get("timestamp")
        if kind == "item_completed":
            yield from self._item(payload["item"], payload["item"].get("id", place), time)
        elif kind == "user_message":
            yield from self._prompt(place, payload["message"], time)
        elif kind == "agent_message":
            yield from said_by_the_agent(place, text_of(payload["message"]), time)
        elif kind in ("function_call", "custom_tool_call"):
            if payload["name"] == "request_user_input" and "mcp" not in str(
                payload.get("namespace")
            ):
                self._questions.add(payload["call_id"])
            yield _call(payload)
        elif kind in ("function_call_output", "custom_tool_call_output"):
            yield from self._result(payload["call_id"], payload["output"], time)
        elif (
            kind == "web_search_call"
        ):  # The provider runs it, and its result is never written down.
            yield called(place, place, kind, payload.get("action"), is_local=False)

    def _prompt(self, row_id: object, text: str, time: object) -> Iterator[Row]:
        if text.startswith(_PLANS) or not self._has_a_user:
            return said_by_the_agent(row_id, text, time)
        return said_by_the_user(row_id, text.rpartition(_AFTER_THE_IDES_CONTEXT)[2], time)

    def _result(self, call: str, output: object, time: object) -> Iterator[Row]:
        failed = bool(re.search(r"exited with code [1-9]", text_of(output)[:300]))
        yield answered(call, call, output, failed=failed)
        if call in self._questions:
            by_question = parsed(text_of(output))["answers"].values()
            answers = [answer for each in by_question for answer in each["answers"]]
            typed = [
                each.removeprefix(_TYPED_ANSWER)
                for each in answers
                if each.startswith(_TYPED_ANSWER)
            ]
            yield from said_by_the_user(call, "\n".join(typed), time)

    def _item(self, item: Any, row_id: object, time: object) -> Iterator[Row]:
        if item["type"] == "UserMessage":
            yield from self._prompt(row_id, texts_in(item["content"]), time)
        elif item["type"] == "AgentMessage":
            yield from said_by_the_agent(row_id, texts_in(item["content"]), time)
        elif item["type"] == "CommandExecution":
            failed = bool(item.get("exit_code"))
            yield called(row_id, row_id, "shell", {"command": item["command"]}, is_local=True)
            yield answered(row_id, row_id, item.get("aggregated_output"), failed=failed)
        elif item["type"] == "McpToolCall":
            tool = f"mcp__{item['server']}__{item['tool']}"
            yield called(row_id, row_id, tool, item.get("arguments"), is_local=False)
            yield answered(row_id, row_id, [item.get("result"), item.get("error")])


def _call(payload: Any) -> Row:
    tool = "__".join(filter(None, (payload.get("namespace"), payload["name"])))
    given = parsed(payload["arguments"]) if payload["type"] == "function_call" else payload["input"]
    is_local = not re.search("mcp|web", tool)
    if tool == "exec":  # A script, which may call any other tool.
        is_local = "mcp__" not in text_of(given)
        given = {"command": given}
    return called(payload["call_id"], payload["call_id"], tool, given, is_local=is_local)
