"""Reading Devin's `sessions.db`, as its published schema describes it.

A row's id is its `row_id`, as in devin-memory.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from afterwit.transcripts.reading import parse_each, parse_json, query
from afterwit.transcripts.rows import (
    Row,
    agent_rows,
    call_row,
    result_row,
    texts_in,
    user_rows,
)

TABLE = "message_nodes"
SESSIONS = (
    "SELECT id, working_directory, last_activity_at FROM sessions ORDER BY last_activity_at DESC"
)
_USER_FLAG = "is_user_input"


def rows(path: Path, session: str, limit: int) -> Iterator[Row]:
    """Yield the rows of a session's latest `limit` messages, or of all if it is -1."""
    ids = "SELECT row_id FROM message_nodes WHERE session_id = ? ORDER BY row_id DESC LIMIT ?"
    latest = f"FROM message_nodes WHERE row_id IN ({ids})"
    any_flagged = f"SELECT 1 {latest} AND instr(chat_message, '{_USER_FLAG}') LIMIT 1"
    has_flags = bool(list(query(path, any_flagged, session, limit)))
    messages = query(path, f"SELECT row_id, chat_message {latest} ORDER BY row_id", session, limit)
    return parse_each(messages, partial(_parse, has_flags=has_flags))


def _parse(record: Any, has_flags: bool) -> Iterator[Row]:
    row_id, message_json = record
    message = parse_json(message_json)
    text = texts_in(message.get("content") or message.get("text") or message.get("message"))
    if message["role"] in ("user", "human"):
        # Where some messages are flagged as the user's, those with no flag are the host's.
        metadata = message.get("metadata") or {}
        if metadata.get(_USER_FLAG, not has_flags):
            yield from user_rows(row_id, text)
    elif message["role"] == "tool":
        yield result_row(row_id, message.get("tool_call_id", row_id), text)
    elif message["role"] in ("assistant", "agent"):
        yield from agent_rows(row_id, text)
        for call in message.get("tool_calls") or ():
            yield _parse_call(row_id, call)


def _parse_call(row_id: object, call: Any) -> Row:
    tool = call.get("function", call)
    arguments = tool["arguments"]
    if isinstance(arguments, str):
        arguments = parse_json(arguments)
    is_local = not re.search("mcp|web|fetch", tool["name"])
    return call_row(row_id, call["id"], tool["name"], arguments, is_local=is_local)
