"""OpenCode's database. Its other tables hold credentials, so only `session`, `message` and `part` are read."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from afterwit.transcripts.reading import query, understood
from afterwit.transcripts.rows import Role, Row, answered, called, said_by_the_user

TABLE = "part"
SESSIONS = "SELECT id, directory FROM session WHERE parent_id IS NULL ORDER BY time_updated DESC"
_OF_THE_SESSION = "part.session_id IN (SELECT id FROM session WHERE ?1 IN (id, parent_id))"
_BUILT_IN = frozenset(
    (
        "bash",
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
        "task",
        "skill",
    )
) | {"todowrite", "todoread", "question", "invalid"}


def rows(path: Path, session: str, latest: int) -> Iterator[Row]:
    """With those of its subagents. `latest` is how many parts, or -1 for all."""
    ids = f"SELECT id FROM part WHERE {_OF_THE_SESSION} ORDER BY id DESC LIMIT ?2"
    select = (
        "SELECT part.id, part.data, message.data, part.session_id = ?1 FROM part "
        f"JOIN message ON message.id = part.message_id WHERE part.id IN ({ids}) ORDER BY part.id"
    )
    return understood(query(path, select, session, latest), _parse)


def _parse(record: Any) -> Iterator[Row]:
    row_id, part, message, is_main = record[0], json.loads(record[1]), json.loads(record[2]), record[3]
    if part["type"] == "text" and not part.get("synthetic") and message.get("summary") is not True:
        if message["role"] == "user" and is_main:
            yield from said_by_the_user(row_id, part["text"])
        else:
            yield Row(row_id, Role.ASSISTANT, part["text"])
    elif part["type"] == "tool":
        state = part["state"]
        yield called(row_id, row_id, part["tool"], state.get("input"), is_local=part["tool"] in _BUILT_IN)
        if state["status"] in ("completed", "error"):
            failed = state["status"] == "error" or bool(state.get("metadata", {}).get("exit"))
            yield answered(row_id, row_id, [state.get("output"), state.get("error")], failed=failed)
