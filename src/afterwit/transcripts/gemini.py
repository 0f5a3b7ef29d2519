"""Reading Gemini CLI's chats.

Each is a log of changes, in which a message is written again as it progresses. An older chat is
one JSON object, with all of its `messages`.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from afterwit.transcripts.reading import parse_each, parse_json
from afterwit.transcripts.rows import (
    Row,
    agent_rows,
    call_row,
    of_a_subagent,
    result_row,
    text_of,
    texts_in,
    typed_answers,
    user_rows,
)

_OUTSIDE_TOOL = re.compile("mcp|web|__")
_HOSTS_PROMPT = re.compile(r"Please continue\.\Z|System: ")
_SHELL_ESCAPE = "I ran the following shell command:\n"
_STEERING = ("User steering update:\n<user_input>", "User hints:\n<user_input>")
_NAMED_FILES_FOLLOW = "--- Content from referenced files ---"
_PLAN_REJECTED = "Plan rejected. User feedback: "


def rows(records: Iterable[Any]) -> Iterator[Row]:
    """Yield the rows of a chat's records."""
    return parse_each(records, _Reader().parse)


def is_a_subagents(header: Any) -> bool:
    """Return whether a chat's prompts were written by another agent."""
    return bool(header.get("kind") == "subagent")


class _Reader:
    def __init__(self) -> None:
        self._has_a_user = True

    def parse(self, record: Any) -> Iterator[Row]:
        """Yield the rows of a message, or of the messages in a header.

        Amendments are skipped: what a later rewind took out of the model's view was still said.
        """
        if "id" in record:
            rows = self._message_rows(record)
        else:
            self._has_a_user &= not is_a_subagents(record)
            rows = parse_each(record.get("messages", ()), self._message_rows)
        return rows if self._has_a_user else of_a_subagent(rows)

    def _message_rows(self, message: Any) -> Iterator[Row]:
        row_id = message["id"]
        time = message.get("timestamp")
        text = texts_in(message.get("content"))
        if message["type"] == "user" and self._has_a_user:
            if not _HOSTS_PROMPT.match(text):
                # `displayContent` is the prompt before anything was added to it.
                typed = texts_in(message.get("displayContent")) or text
                yield from _prompt_rows(row_id, typed, time)
        elif message["type"] in ("user", "gemini"):
            yield from agent_rows(row_id, text, time)
            calls = message.get("toolCalls", ())
            yield from parse_each(calls, lambda tool: _tool_rows(row_id, tool, time))


def _prompt_rows(row_id: str, text: str, time: object) -> Iterator[Row]:
    if text.startswith(_SHELL_ESCAPE):
        text = "! " + text.partition("```sh\n")[2].partition("\n```")[0]
    elif text.startswith(_STEERING):
        text = text.partition("<user_input>")[2].rpartition("</user_input>")[0]
    return user_rows(row_id, text.partition(_NAMED_FILES_FOLLOW)[0], time)


def _tool_rows(row_id: str, tool: Any, time: object) -> Iterator[Row]:
    """Yield a call, its result, and what the user typed in reply to it."""
    is_local = not _OUTSIDE_TOOL.search(tool["name"])
    yield call_row(row_id, tool["id"], tool["name"], tool.get("args"), is_local=is_local)
    if not tool.get("result"):
        return
    responses = [part.get("functionResponse", {}).get("response", part) for part in tool["result"]]
    output = text_of(responses)
    failed = tool.get("status") == "error" or bool(re.search(r"(?m)^Exit Code: [1-9]", output))
    yield result_row(row_id, tool["id"], output, failed=failed)
    time = tool.get("timestamp", time)
    if tool["name"] == "ask_user":
        answers = typed_answers(parse_json(output)["answers"].values(), tool["args"]["questions"])
        yield from user_rows(tool["id"], answers, time)
    elif tool["name"] == "exit_plan_mode" and output.startswith(_PLAN_REJECTED):
        feedback = output.removeprefix(_PLAN_REJECTED).partition("\n\nThe plan is stored at:")[0]
        yield from user_rows(tool["id"], feedback, time)
