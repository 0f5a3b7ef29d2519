"""Devin's `sessions.db`, as its published schema describes it. A row's id is its `row_id`, as in devin-memory."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from afterwit.transcripts.reading import parsed, query, understood
from afterwit.transcripts.rows import (
    Row,
    answered,
    called,
    said_by_the_agent,
    said_by_the_user,
    texts_in,
)

TABLE = "message_nodes"
SESSIONS = (
    "SELECT id, working_directory, last_activity_at FROM sessions ORDER BY last_activity_at DESC"
)
_FLAG = "is_user_input"


def rows(path: Path, session: str, latest: int) -> Iterator[Row]:
    """`latest` is how many messages, or -1 for all."""
    ids = "SELECT row_id FROM message_nodes WHERE session_id = ? ORDER BY row_id DESC LIMIT ?"
    flagged = f"SELECT 1 FROM message_nodes WHERE row_id IN ({ids}) AND instr(chat_message, '{_FLAG}') LIMIT 1"
    has_flags = bool(list(query(path, flagged, session, latest)))
    select = (
        f"SELECT row_id, chat_message FROM message_nodes WHERE row_id IN ({ids}) ORDER BY row_id"
    )
    return understood(query(path, select, session, latest), partial(_parse, has_flags=has_flags))


def _parse(record: Any, has_flags: bool) -> Iterator[Row]:
    row_id, message = record[0], parsed(record[1])
    text = texts_in(message.get("content") or message.get("text") or message.get("message"))
    if message["role"] in ("user", "human"):
        if (message.get("metadata") or {}).get(_FLAG, not has_flags):
            yield from said_by_the_user(row_id, text)
    elif message["role"] == "tool":
        yield answered(row_id, message.get("tool_call_id", row_id), text)
    elif message["role"] in ("assistant", "agent"):
        yield from said_by_the_agent(row_id, text)
        for call in message.get("tool_calls") or ():
            tool = call.get("function", call)
            given = (
                parsed(tool["arguments"])
                if isinstance(tool["arguments"], str)
                else tool["arguments"]
            )
            yield called(
                row_id,
                call["id"],
                tool["name"],
                given,
                is_local=not re.search("mcp|web|fetch", tool["name"]),
            )
