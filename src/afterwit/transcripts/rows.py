"""What a transcript says, whichever host wrote it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from enum import Enum
from typing import Any, NamedTuple

_YEAR_5000 = 95_617_584_000


class Role(str, Enum):
    USER = "user"
    ASSISTANT = "assistant"
    TOOL = "tool"  # The project's own files and commands.
    OUTSIDE = "outside"  # A web page, a network command, or another server.
    MEMORY = "memory"  # afterwit's own tools.


class Row(NamedTuple):
    """A message, a call of a tool, or its result. A call and its result share `call`, and have the tool's role."""

    id: str
    role: Role
    text: str
    call: str = ""
    is_call: bool = False
    command: str = ""  # If the tool is a shell.
    failed: bool = False
    tool: str = ""
    time: float = 0.0  # Of a message, in seconds since 1970; zero if the host does not say.
    is_mid_turn: bool = False  # The user typed it while the agent was at work.


# Hosts and hooks wrap what they add to a prompt in tags. HTML in the middle of a line is the user's.
_INJECTED = re.compile(
    r"(?:^[ \t]*<(?P<alone>[a-z][\w-]{2,40})|<(?P<compound>[a-z]\w{0,20}[_-][\w-]{1,40}))(?: [^<>]{0,200})?>",
    re.MULTILINE,
)
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")  # Hosts cut strings in the middle of an emoji.
_OWN_TOOL = re.compile(r"(?:mcp_{1,2})?afterwit_{1,2}(?!.*__)\w+")


def said_by_the_user(row_id: object, text: str, time: object = None) -> Iterator[Row]:
    """The row for a prompt, without what was injected into it. None if that was all."""
    own = _without_injections(_NOT_TEXT.sub("", text)).strip()
    if own:
        yield Row(str(row_id), Role.USER, own, time=seconds(time))


def said_by_the_agent(row_id: object, text: str, time: object = None) -> Iterator[Row]:
    if text:
        yield Row(str(row_id), Role.ASSISTANT, _NOT_TEXT.sub("", text), time=seconds(time))


def typed_answers(answers: Iterable[str], questions: Iterable[Any]) -> str:
    """The answers to an agent's questions, without the choices that the agent wrote itself."""
    labels = {option["label"] for question in questions for option in question.get("options") or ()}
    own = (
        answer.split(", ") for answer in answers if answer not in labels
    )  # Several choices come as one answer.
    typed = (", ".join(part for part in parts if part not in labels) for parts in own)
    return "\n".join(filter(None, typed))


def seconds(time: object) -> float:
    """Seconds since 1970, of a number of them or an ISO timestamp. Zero for anything else."""
    if isinstance(time, int | float):
        return float(time) if 0 < time < _YEAR_5000 else 0.0
    try:
        return datetime.fromisoformat(str(time).replace("Z", "+00:00")).timestamp()
    except (ValueError, OverflowError, OSError):
        return 0.0


def _without_injections(text: str) -> str:
    parts = []
    unclosed = set()
    at = 0
    for opening in _INJECTED.finditer(text):
        tag = opening["alone"] or opening["compound"]
        if opening.start() < at or tag in unclosed:
            continue
        end = text.find(f"</{tag}>", opening.end())
        if end < 0:
            unclosed.add(tag)
        else:
            parts.append(text[at : opening.start()])
            at = end + len(f"</{tag}>")
    return "\n".join([*parts, text[at:]])


def called(row_id: object, call: object, tool: str, arguments: object, *, is_local: bool) -> Row:
    given = arguments if isinstance(arguments, dict) else {}
    command = given.get("command") or given.get("cmd") or "" if is_local else ""
    command = (
        command[-1] if isinstance(command, list) else command
    )  # As in ["bash", "-lc", SCRIPT].
    role = Role.MEMORY if _OWN_TOOL.fullmatch(tool) else Role.TOOL if is_local else Role.OUTSIDE
    return Row(
        str(row_id),
        role,
        text_of(arguments),
        str(call),
        is_call=True,
        command=str(command),
        tool=tool,
    )


def answered(row_id: object, call: object, result: object, *, failed: bool = False) -> Row:
    """Until `outside.joined` finds its call, a result may be from anywhere."""
    return Row(str(row_id), Role.OUTSIDE, text_of(result), str(call), failed=failed)


def text_of(value: object) -> str:
    """Every string in a piece of JSON, but for the names of kinds and the bytes of images."""
    if isinstance(value, dict):
        value = [
            inner
            for key, inner in value.items()
            if key not in ("type", "data", "mimeType", "media_type")
        ]
    if isinstance(value, list):
        return "\n".join(filter(None, map(text_of, value)))
    return value if isinstance(value, str) else ""


def texts_in(content: object) -> str:
    """The text blocks of a message, and not its thoughts or its tools."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    blocks = (block for block in content if isinstance(block, dict) and not block.get("thought"))
    return "\n".join(block["text"] for block in blocks if isinstance(block.get("text"), str))
