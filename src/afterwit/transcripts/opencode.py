"""Reading OpenCode's database.

Its other tables hold credentials, so only `session`, `message` and `part` are read.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from afterwit.transcripts.reading import parse_each, parse_json, query
from afterwit.transcripts.rows import (
    Row,
    agent_rows,
    call_row,
    of_a_subagent,
    result_row,
    typed_answers,
    user_rows,
)

TABLE = "part"
SESSIONS = (
    "SELECT id, directory, time_updated / 1000.0 FROM session "
    "WHERE parent_id IS NULL ORDER BY 3 DESC"
)
_OF_THE_SESSION = "part.session_id IN (SELECT id FROM session WHERE ?1 IN (id, parent_id))"
_FILE_TOOLS = (
    "read",
    "write",
    "edit",
    "multiedit",
    "patch",
    "apply_patch",
    "glob",
    "grep",
    "list",
    "lsp",
)
_LOCAL_TOOLS = frozenset(
    (*_FILE_TOOLS, "bash", "task", "skill", "todowrite", "todoread", "question", "invalid")
)
_REJECTION = (
    "The user rejected permission to use this specific tool call with the following feedback: "
)


def rows(path: Path, session: str, limit: int) -> Iterator[Row]:
    """Yield the rows of a session and its subagents: of the latest `limit` parts, or all if -1."""
    ids = f"SELECT id FROM part WHERE {_OF_THE_SESSION} ORDER BY id DESC LIMIT ?2"
    select = (
        "SELECT part.id, part.data, message.data, part.session_id = ?1 FROM part "
        f"JOIN message ON message.id = part.message_id WHERE part.id IN ({ids}) ORDER BY part.id"
    )
    return parse_each(query(path, select, session, limit), _parse)


def _parse(record: Any) -> Iterator[Row]:
    row_id, part_json, message_json, is_main_session = record
    rows = _part_rows(row_id, part_json, message_json, is_main_session)
    return rows if is_main_session else of_a_subagent(rows)


def _part_rows(
    row_id: str, part_json: str, message_json: str, is_main_session: bool
) -> Iterator[Row]:
    part = parse_json(part_json)
    message = parse_json(message_json)
    time = message.get("time", {}).get("created", 0) / 1000
    if part["type"] == "tool":
        yield from _tool_rows(row_id, part["tool"], part["state"], time)
        return
    if part["type"] != "text" or part.get("synthetic") or message.get("summary") is True:
        return
    if message["role"] == "user" and is_main_session:
        yield from user_rows(row_id, part["text"], time)
    else:
        yield from agent_rows(row_id, part["text"], time)


def _tool_rows(row_id: str, tool: str, state: Any, time: float) -> Iterator[Row]:
    """Yield a call, its result, and what the user typed in reply to it."""
    yield call_row(row_id, row_id, tool, state.get("input"), is_local=tool in _LOCAL_TOOLS)
    if state["status"] not in ("completed", "error"):
        return
    metadata = state.get("metadata") or {}
    failed = state["status"] == "error" or bool(metadata.get("exit"))
    yield result_row(row_id, row_id, [state.get("output"), state.get("error")], failed=failed)
    error = state.get("error", "").removeprefix("Error: ")
    # Another server's error could begin with the same words, and nothing else tells the two apart.
    if error.startswith(_REJECTION) and tool in (*_LOCAL_TOOLS, "webfetch", "websearch"):
        yield from user_rows(row_id, error.removeprefix(_REJECTION), time)
    elif tool == "question":
        answers = [answer for to_one_question in metadata["answers"] for answer in to_one_question]
        typed = typed_answers(answers, state["input"]["questions"])
        yield from user_rows(row_id, typed, time)
