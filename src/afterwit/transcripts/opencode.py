"""OpenCode's database. Its other tables hold credentials, so only `session`, `message` and `part` are read."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from afterwit.transcripts.reading import parsed, query, understood
from afterwit.transcripts.rows import (
    Row,
    answered,
    called,
    said_by_the_agent,
    said_by_the_user,
    typed_answers,
)

TABLE = "part"
SESSIONS = "SELECT id, directory, time_updated / 1000.0 FROM session WHERE parent_id IS NULL ORDER BY 3 DESC"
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
_BUILT_IN = frozenset(
    (*_FILE_TOOLS, "bash", "task", "skill", "todowrite", "todoread", "question", "invalid")
)
_REJECTION = (
    "The user rejected permission to use this specific tool call with the following feedback: "
)


def rows(path: Path, session: str, latest: int) -> Iterator[Row]:
    """With those of its subagents. `latest` is how many parts, or -1 for all."""
    ids = f"SELECT id FROM part WHERE {_OF_THE_SESSION} ORDER BY id DESC LIMIT ?2"
    select = (
        "SELECT part.id, part.data, message.data, part.session_id = ?1 FROM part "
        f"JOIN message ON message.id = part.message_id WHERE part.id IN ({ids}) ORDER BY part.id"
    )
    return understood(query(path, select, session, latest), _parse)


def _parse(record: Any) -> Iterator[Row]:
    row_id, part_json, message_json, is_main_session = record
    part = parsed(part_json)
    message = parsed(message_json)
    time = message.get("time", {}).get("created", 0) / 1000
    if part["type"] == "tool":
        yield from _tool(row_id, part["tool"], part["state"], time)
    elif (
        part["type"] == "text" and not part.get("synthetic") and message.get("summary") is not True
    ):
        is_the_users = message["role"] == "user" and is_main_session
        said = said_by_the_user if is_the_users else said_by_the_agent
        yield from said(row_id, part["text"], time)


def _tool(row_id: str, tool: str, state: Any, time: float) -> Iterator[Row]:
    yield called(row_id, row_id, tool, state.get("input"), is_local=tool in _BUILT_IN)
    if state["status"] not in ("completed", "error"):
        return
    metadata = state.get("metadata") or {}
    failed = state["status"] == "error" or bool(metadata.get("exit"))
    yield answered(row_id, row_id, [state.get("output"), state.get("error")], failed=failed)
    error = state.get("error", "").removeprefix("Error: ")
    # Another server's error could begin with the same words, and nothing else tells the two apart.
    if error.startswith(_REJECTION) and tool in (*_BUILT_IN, "webfetch", "websearch"):
        yield from said_by_the_user(row_id, error.removeprefix(_REJECTION), time)
    elif tool == "question":
        answers = [answer for each in metadata["answers"] for answer in each]
        yield from said_by_the_user(
            row_id, typed_answers(answers, state["input"]["questions"]), time
        )
