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
# A resume or a compaction writes the history again, under the same `message_id`s. A message keeps
# the place and the id of its first copy, and has the text of its last.
_MESSAGES = """
    SELECT min(row_id) AS first_copy, max(row_id) AS last_copy, group_concat(row_id) AS copies
    FROM message_nodes WHERE session_id = ?
    GROUP BY coalesce(
        CASE WHEN json_valid(chat_message)
        THEN 'id ' || nullif(json_extract(chat_message, '$.message_id'), '') END,
        row_id
    )
    ORDER BY first_copy DESC LIMIT ?
"""


def rows(path: Path, session: str, limit: int) -> Iterator[Row]:
    """Yield the rows of a session's latest `limit` messages, or of all if it is -1."""
    latest = f"FROM ({_MESSAGES}) JOIN message_nodes ON row_id = last_copy"
    select = f"SELECT first_copy, copies, chat_message {latest} ORDER BY first_copy"
    any_flagged = f"SELECT 1 {latest} WHERE instr(chat_message, '{_USER_FLAG}') LIMIT 1"
    has_flags = bool(list(query(path, any_flagged, session, limit)))
    return parse_each(query(path, select, session, limit), partial(_parse, has_flags=has_flags))


def _parse(record: Any, has_flags: bool) -> Iterator[Row]:
    row_id, all_ids, message_json = record
    copies = [each for each in all_ids.split(",") if each != str(row_id)]
    for row in _message_rows(row_id, parse_json(message_json), has_flags):
        yield row._replace(copies=copies)


def _message_rows(row_id: int, message: Any, has_flags: bool) -> Iterator[Row]:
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
