"""Gemini CLI's chats. Each is a log of changes, in which a message is written again as it progresses.

An older chat is one JSON object, with all of its `messages`.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from afterwit.transcripts.reading import parsed, understood
from afterwit.transcripts.rows import (
    Row,
    answered,
    called,
    said_by_the_agent,
    said_by_the_user,
    text_of,
    texts_in,
    typed_answers,
)

_OUTSIDE = re.compile("mcp|web|__")
_NUDGE = re.compile(r"Please continue\.\Z|System: ")
_SHELL_ESCAPE = "I ran the following shell command:\n"
_STEERING = ("User steering update:\n<user_input>", "User hints:\n<user_input>")
_NAMED_FILES_FOLLOW = "--- Content from referenced files ---"
_PLAN_REJECTED = "Plan rejected. User feedback: "


def rows(records: Iterable[Any]) -> Iterator[Row]:
    return understood(records, _Reader().parse)


def is_a_subagents(header: Any) -> bool:
    return bool(header.get("kind") == "subagent")


class _Reader:
    def __init__(self) -> None:
        self._has_a_user = True

    def parse(self, record: Any) -> Iterator[Row]:
        """What a later rewind took out of the model's view was still said, so amendments are passed over."""
        if "id" in record:
            return self._message(record)
        self._has_a_user &= not is_a_subagents(record)
        return understood(record.get("messages", ()), self._message)

    def _message(self, message: Any) -> Iterator[Row]:
        row_id = message["id"]
        time = message.get("timestamp")
        text = texts_in(message.get("content"))
        if message["type"] == "user" and self._has_a_user:
            if not _NUDGE.match(
                text
            ):  # `displayContent` is the prompt before anything was added to it.
                yield from _prompt(row_id, texts_in(message.get("displayContent")) or text, time)
        elif message["type"] in ("user", "gemini"):
            yield from said_by_the_agent(row_id, text, time)
            yield from understood(
                message.get("toolCalls", ()), lambda tool: _tool(row_id, tool, time)
            )


def _prompt(row_id: str, text: str, time: object) -> Iterator[Row]:
    if text.startswith(_SHELL_ESCAPE):
        text = "! " + text.partition("```sh\n")[2].partition("\n```")[0]
    elif text.startswith(_STEERING):
        text = text.partition("<user_input>")[2].rpartition("</user_input>")[0]
    return said_by_the_user(row_id, text.partition(_NAMED_FILES_FOLLOW)[0], time)


def _tool(row_id: str, tool: Any, time: object) -> Iterator[Row]:
    is_local = not _OUTSIDE.search(tool["name"])
    yield called(row_id, tool["id"], tool["name"], tool.get("args"), is_local=is_local)
    if not tool.get("result"):
        return
    output = text_of(
        [part.get("functionResponse", {}).get("response", part) for part in tool["result"]]
    )
    failed = tool.get("status") == "error" or bool(re.search(r"(?m)^Exit Code: [1-9]", output))
    yield answered(row_id, tool["id"], output, failed=failed)
    time = tool.get("timestamp", time)
    if tool["name"] == "ask_user":
        answers = typed_answers(parsed(output)["answers"].values(), tool["args"]["questions"])
        yield from said_by_the_user(tool["id"], answers, time)
    elif tool["name"] == "exit_plan_mode" and output.startswith(_PLAN_REJECTED):
        feedback = output.removeprefix(_PLAN_REJECTED).partition("\n\nThe plan is stored at:")[0]
        yield from said_by_the_user(tool["id"], feedback, time)
