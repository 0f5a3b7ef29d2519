"""Codex's rollouts. Messages come from its events, which hold no injected text; tools from those and from the items."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from afterwit.transcripts.rows import Role, Row, answered, called, said_by_the_user, text_of, texts_in


def parse(record: Any) -> Iterator[Row]:
    payload, place = record["payload"], record.get("ordinal", record["line"])
    kind = payload["type"]
    if kind == "item_completed":
        yield from _item(payload["item"], payload["item"].get("id", place))
    elif kind == "user_message":
        yield from said_by_the_user(place, payload["message"])
    elif kind == "agent_message":
        yield Row(str(place), Role.ASSISTANT, text_of(payload["message"]))
    elif kind in ("function_call", "custom_tool_call"):
        call, tool = payload["call_id"], "__".join(filter(None, (payload.get("namespace"), payload["name"])))
        given = json.loads(payload["arguments"]) if kind == "function_call" else payload["input"]
        given = {"command": given} if tool == "exec" else given  # A script, which may call any other tool.
        is_local = not re.search("mcp|web", tool) and not (tool == "exec" and "mcp__" in text_of(given))
        yield called(call, call, tool, given, is_local=is_local)
    elif kind in ("function_call_output", "custom_tool_call_output"):
        failed = bool(re.search(r"exited with code [1-9]", text_of(payload["output"])[:300]))
        yield answered(payload["call_id"], payload["call_id"], payload["output"], failed=failed)
    elif kind == "web_search_call":  # The provider runs it, and its result is never written down.
        yield called(place, place, kind, payload.get("action"), is_local=False)


def _item(item: Any, row_id: object) -> Iterator[Row]:
    if item["type"] == "UserMessage":
        yield from said_by_the_user(row_id, texts_in(item["content"]))
    elif item["type"] == "AgentMessage":
        yield Row(str(row_id), Role.ASSISTANT, texts_in(item["content"]))
    elif item["type"] == "CommandExecution":
        yield called(row_id, row_id, "shell", {"command": item["command"]}, is_local=True)
        yield answered(row_id, row_id, item.get("aggregated_output"), failed=bool(item.get("exit_code")))
    elif item["type"] == "McpToolCall":
        yield called(row_id, row_id, f"mcp__{item['server']}__{item['tool']}", item.get("arguments"), is_local=False)
        yield answered(row_id, row_id, [item.get("result"), item.get("error")])
