"""Gemini CLI's chats. Each is a log of changes, in which a message is written again as it progresses."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from afterwit.transcripts.rows import Role, Row, answered, called, said_by_the_user, text_of, texts_in

_OUTSIDE = re.compile("mcp|web|__")


def parse(record: Any) -> Iterator[Row]:
    """What a later rewind took out of the model's view was still said, so amendments are passed over."""
    row_id, text = record["id"], texts_in(record.get("content"))
    if record["type"] == "user":
        # The contents of files that a prompt names with @ follow it in the same message.
        yield from said_by_the_user(row_id, text.partition("--- Content from referenced files ---")[0])
    elif record["type"] == "gemini":
        if text:
            yield Row(row_id, Role.ASSISTANT, text)
        for tool in record.get("toolCalls", ()):
            yield called(row_id, tool["id"], tool["name"], tool.get("args"), is_local=not _OUTSIDE.search(tool["name"]))
            if result := tool.get("result"):
                output = text_of([part.get("functionResponse", {}).get("response", part) for part in result])
                failed = tool.get("status") == "error" or bool(re.search(r"(?m)^Exit Code: [1-9]", output))
                yield answered(row_id, tool["id"], output, failed=failed)
