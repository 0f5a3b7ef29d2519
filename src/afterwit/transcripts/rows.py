"""What a transcript says, whichever host wrote it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple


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


_INJECTED = re.compile(r"<([a-z][\w-]{2,40})(?: [^<>]{0,200})?>")
_OWN_TOOL = re.compile(r"(?:mcp_{1,2})?afterwit_{1,2}(?!.*__)\w+")


def said_by_the_user(row_id: object, text: str) -> Iterator[Row]:
    """Hosts and hooks wrap what they add to a prompt in tags."""
    parts, at, unclosed = [], 0, set()
    for opening in _INJECTED.finditer(text):
        if opening.start() >= at and opening[1] not in unclosed:
            if (end := text.find(closing := f"</{opening[1]}>", opening.end())) < 0:
                unclosed.add(opening[1])
            else:
                parts.append(text[at : opening.start()])
                at = end + len(closing)
    if own := "\n".join([*parts, text[at:]]).strip():
        yield Row(str(row_id), Role.USER, own)


def called(row_id: object, call: object, tool: str, arguments: object, *, is_local: bool) -> Row:
    given = arguments if isinstance(arguments, dict) else {}
    command = given.get("command") or given.get("cmd") or "" if is_local else ""
    command = command[-1] if isinstance(command, list) else command  # As in ["bash", "-lc", SCRIPT].
    role = Role.MEMORY if _OWN_TOOL.fullmatch(tool) else Role.TOOL if is_local else Role.OUTSIDE
    return Row(str(row_id), role, text_of(arguments), str(call), is_call=True, command=str(command), tool=tool)


def answered(row_id: object, call: object, result: object, *, failed: bool = False) -> Row:
    """Until `outside.joined` finds its call, a result may be from anywhere."""
    return Row(str(row_id), Role.OUTSIDE, text_of(result), str(call), failed=failed)


def text_of(value: object) -> str:
    """Every string in a piece of JSON, but for the names of kinds and the bytes of images."""
    if isinstance(value, dict):
        value = [inner for key, inner in value.items() if key not in ("type", "data", "mimeType", "media_type")]
    if isinstance(value, list):
        return "\n".join(filter(None, map(text_of, value)))
    return value if isinstance(value, str) else ""


def texts_in(content: object) -> str:
    """The text blocks of a message, and not its thoughts or its tools."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    blocks = (block for block in content if isinstance(block, dict) and not block.get("thought"))
    return "\n".join(block["text"] for block in blocks if isinstance(block.get("text"), str))
