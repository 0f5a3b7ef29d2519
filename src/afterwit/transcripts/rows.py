"""What a transcript says, whichever host wrote it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from enum import Enum
from typing import Any, NamedTuple

_YEAR_5000 = 95_617_584_000


class Role(str, Enum):
    """Where the text of a row came from."""

    USER = "user"
    ASSISTANT = "assistant"
    TOOL = "tool"  # The project's own files and commands.
    OUTSIDE = "outside"  # A web page, a network command, or another server.
    MEMORY = "memory"  # afterwit's own tools.


class Row(NamedTuple):
    """A message, a call of a tool, or its result.

    A call and its result share `call`, and have the tool's role.
    """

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
    arguments: object = None  # Of a call, as the host wrote them.
    is_a_subagents: bool = False
    copies: Sequence[str] = ()  # The ids under which its host has written it again.


# Hosts and hooks wrap what they add to a prompt in tags. HTML in the middle of a line is the
# user's, so a tag counts only at the start of a line, or if its name has a `_` or a `-`.
_INJECTED = re.compile(
    r"(?:^[ \t]*<(?P<alone>[a-z][\w-]{2,40})"
    r"|<(?P<compound>[a-z]\w{0,20}[_-][\w-]{1,40}))(?: [^<>]{0,200})?>",
    re.MULTILINE,
)
_REMEMBER = re.compile(r"\A[/$]afterwit[:-]remember\s+")  # What follows it is the user's statement.
_BROKEN_CHARACTERS = re.compile("[\0\ud800-\udfff]")  # Hosts cut strings inside an emoji.
_KEYS_WITHOUT_TEXT = ("type", "data", "mimeType", "media_type")
_OWN_TOOL = re.compile(r"(?:mcp_{1,2}(?:plugin_afterwit_)?)?afterwit_{1,2}(?!.*__)\w+")


def user_rows(row_id: object, text: str, time: object = None) -> Iterator[Row]:
    """Yield the row for a prompt, without what was injected into it, unless that was all."""
    typed = _without_injections(_BROKEN_CHARACTERS.sub("", text)).strip()
    typed = _REMEMBER.sub("", typed)
    if typed:
        yield Row(str(row_id), Role.USER, typed, time=seconds(time))


def agent_rows(row_id: object, text: str, time: object = None) -> Iterator[Row]:
    """Yield the row for a reply, unless it is empty."""
    if text:
        yield Row(str(row_id), Role.ASSISTANT, _BROKEN_CHARACTERS.sub("", text), time=seconds(time))


def of_a_subagent(rows: Iterable[Row]) -> Iterator[Row]:
    return (row._replace(is_a_subagents=True) for row in rows)


def typed_answers(answers: Iterable[str], questions: Iterable[Any]) -> str:
    """Return the answers to an agent's questions, without the choices that the agent wrote."""
    labels = {option["label"] for question in questions for option in question.get("options") or ()}
    typed = []
    for answer in answers:
        if answer not in labels:
            parts = answer.split(", ")  # Several choices come as one answer.
            typed.append(", ".join(part for part in parts if part not in labels))
    return "\n".join(filter(None, typed))


def seconds(time: object) -> float:
    """Return a Unix time or an ISO timestamp as seconds since 1970, and anything else as zero."""
    if isinstance(time, int | float):
        return float(time) if 0 < time < _YEAR_5000 else 0.0
    try:
        return datetime.fromisoformat(str(time).replace("Z", "+00:00")).timestamp()
    except (ValueError, OverflowError, OSError):
        return 0.0


def _without_injections(text: str) -> str:
    """Return a text without the injected tags and all that they enclose."""
    kept = []
    unclosed = set()  # Remembered, so that the text is not searched again for each of them.
    position = 0
    for opening in _INJECTED.finditer(text):
        tag = opening["alone"] or opening["compound"]
        if opening.start() < position or tag in unclosed:
            continue
        closing = f"</{tag}>"
        end = text.find(closing, opening.end())
        if end < 0:
            unclosed.add(tag)
        else:
            kept.append(text[position : opening.start()])
            position = end + len(closing)
    kept.append(text[position:])
    return "\n".join(kept)


def call_row(row_id: object, call: object, tool: str, arguments: object, *, is_local: bool) -> Row:
    """Return the row for a call of a tool. `call` is the id that its result will have too."""
    return Row(
        id=str(row_id),
        role=_role_of_tool(tool, is_local),
        text=text_of(arguments),
        call=str(call),
        is_call=True,
        command=_shell_command(arguments) if is_local else "",
        tool=tool,
        arguments=arguments,
    )


def _role_of_tool(tool: str, is_local: bool) -> Role:
    if _OWN_TOOL.fullmatch(tool):
        return Role.MEMORY
    if is_local:
        return Role.TOOL
    return Role.OUTSIDE


def _shell_command(arguments: object) -> str:
    if not isinstance(arguments, dict):
        return ""
    command = arguments.get("command") or arguments.get("cmd") or ""
    if isinstance(command, list):  # As in ["bash", "-lc", SCRIPT].
        command = command[-1]
    return str(command)


def result_row(row_id: object, call: object, result: object, *, failed: bool = False) -> Row:
    """Return the row for a tool's result.

    It counts as outside text until `outside.with_roles_of_calls` finds its call.
    """
    return Row(str(row_id), Role.OUTSIDE, text_of(result), str(call), failed=failed)


def text_of(value: object) -> str:
    """Return every string in a piece of JSON, except type names and the bytes of images."""
    if isinstance(value, dict):
        value = [inner for key, inner in value.items() if key not in _KEYS_WITHOUT_TEXT]
    if isinstance(value, list):
        return "\n".join(filter(None, map(text_of, value)))
    return value if isinstance(value, str) else ""


def texts_in(content: object) -> str:
    """Return the text blocks of a message, and not its thoughts or its tools."""
    if isinstance(content, str):
        return content
    if not isinstance(content, list):
        return ""
    blocks = (block for block in content if isinstance(block, dict) and not block.get("thought"))
    return "\n".join(block["text"] for block in blocks if isinstance(block.get("text"), str))
