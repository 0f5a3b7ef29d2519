"""Reading Copilot CLI's transcripts, in which each record is an event of the session."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from afterwit.transcripts.reading import parse_each
from afterwit.transcripts.rows import (
    Row,
    agent_rows,
    call_row,
    of_a_subagent,
    result_row,
    user_rows,
)


def rows(records: Iterable[Any]) -> Iterator[Row]:
    """Yield the rows of a transcript's records, which has those of its subagents too."""
    return parse_each(records, _parse)


def _parse(record: Any) -> Iterator[Row]:
    rows = _rows(record)
    return of_a_subagent(rows) if record.get("agentId") else rows


def _rows(record: Any) -> Iterator[Row]:
    row_id = record["id"]
    data = record["data"]
    time = record.get("timestamp")
    if record["type"] == "user.message" and _is_the_users(record):
        yield from user_rows(row_id, data["content"], time)
    elif record["type"] == "assistant.message":
        yield from agent_rows(row_id, data.get("content"), time)
        for request in data.get("toolRequests") or ():
            yield _call_row(row_id, request)
    elif record["type"] == "tool.execution_complete":
        result = (data.get("result") or {}).get("content") or data.get("error")
        exit_code = (data.get("shellExecution") or {}).get("exitCode")
        failed = bool(exit_code) or not data.get("success")
        yield result_row(row_id, data["toolCallId"], result, failed=failed)


def _is_the_users(record: Any) -> bool:
    """Return whether a prompt was typed, and not sent by a skill, an agent or the autopilot."""
    data = record["data"]
    if record.get("agentId") or data.get("isAutopilotContinuation"):
        return False
    return data.get("source") in (None, "user")


def _call_row(row_id: object, request: Any) -> Row:
    tool = request["name"]
    server = request.get("mcpServerName")
    if server:
        tool = f"mcp__{server}__{request.get('mcpToolName', tool)}"
    # The host's own tools have no dash in their names, and a server's always have one.
    is_local = not (server or "-" in tool or tool.startswith(("web", "fetch")))
    arguments = request.get("arguments")
    return call_row(row_id, request["toolCallId"], tool, arguments, is_local=is_local)
