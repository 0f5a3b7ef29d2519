"""Claude Code's transcripts, and Cursor's, which have the same messages without ids or results."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from afterwit.transcripts.rows import Role, Row, answered, called, said_by_the_user, texts_in

_NOT_THE_USERS = ("isMeta", "isCompactSummary", "isSidechain")
_OPENINGS_OF_THE_HOST = ("<command-", "<local-command-", "[Request interrupted")
_OUTSIDE = ("mcp", "web", "readmcp", "callmcp", "fetch")


def parse(record: Any) -> Iterator[Row]:
    content = record["message"]["content"]
    row_id = record["uuid"] if "type" in record else record["line"]
    text = texts_in(content).replace("<user_query>", "").replace("</user_query>", "")
    role = record.get("type") or record["role"]
    if role == "assistant" and text:
        yield Row(str(row_id), Role.ASSISTANT, text)
    elif text.startswith("<task-notification>"):
        yield called(row_id, row_id, "TaskOutput", {}, is_local=True)
        yield answered(row_id, row_id, text)
    elif role == "user" and not any(map(record.get, _NOT_THE_USERS)) and not text.startswith(_OPENINGS_OF_THE_HOST):
        yield from said_by_the_user(row_id, text)
    for block in content if isinstance(content, list) else ():
        if block["type"] in ("tool_use", "server_tool_use"):
            is_local = not block["name"].lower().startswith(_OUTSIDE)
            yield called(row_id, block.get("id", row_id), block["name"], block.get("input"), is_local=is_local)
        elif block["type"].endswith("tool_result"):
            yield answered(row_id, block["tool_use_id"], block.get("content"), failed=bool(block.get("is_error")))
