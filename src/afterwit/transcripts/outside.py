"""Following outside text as it comes in: by a network command, through a file, or by way of another tool."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from afterwit.transcripts.rows import Role, Row

_SEPARATOR = re.compile(r"[|;&\n(`]| -l?c ['\"]")
_PREFIX = re.compile(
    r"\s*(?:(?:\w+=\S*|sudo|env|time|nohup|exec|command|xargs|timeout \S+|do|then|if|!) +)*(?:\S*/)?"
)
_FETCHES = re.compile(
    r"(?:curl|wget|xh|https?|lynx|w3m|nc|ncat|ssh|scp|telnet|dig|iwr|irm|invoke-(?:webrequest|restmethod)|gh|glab"
    r"|npm (?:view|info|show)|git clone)(?:\.exe)?(?:\s|$)",
    re.IGNORECASE,
)
_ONLY_MENTIONS = re.compile(r"(?:e?grep|rg|ag|sed|awk|echo|printf|cat|git|afterwit|export)\b")
_REACHES_OUT = re.compile(
    r"\b(?:https?|ftp)://(?!localhost|127\.)|\b(?:urlopen|requests\.get|httpx\.get)\b"
)
_SAVED_AS = re.compile(r"(?:\s-\w{0,5}[oO]|--output|>|tee)[ =]*['\"]?([^\s'\";|&]{2,200})")
_NAMED_BY_ITS_URL = re.compile(r"\bwget\b|\s-\w{0,5}O\b|\bclone\b")
# These hand on what an earlier call got: a command in the background, a subagent, a result too large to show.
_RELAYS = re.compile(r"bashoutput|taskoutput|write_stdin|task|agent", re.IGNORECASE)
_SPILLED = re.compile(r"tool[-_](?:results|outputs?)|/tasks/\S+\.output")
_RESEARCHES = re.compile(r"\b(?:web|online|internet|https?)\b", re.IGNORECASE)
_MAX_OPEN_CALLS = 1000
_LOOKED_AT = 10_000


def joined(rows: Iterable[Row]) -> Iterator[Row]:
    """Give each result the role of its call."""
    calls: dict[str, Row] = {}
    downloads: set[str] = set()
    has_been_outside = False
    for row in rows:
        if row.is_call:
            if row.role is Role.TOOL and _is_a_network_command(command := row.command[:_LOOKED_AT]):
                row = row._replace(role=Role.OUTSIDE)
                downloads.update(_saved_by(command))
            elif row.role is Role.TOOL and (
                _names_any(downloads, row) or _relays(row, has_been_outside)
            ):
                row = row._replace(role=Role.OUTSIDE)
            has_been_outside |= row.role is Role.OUTSIDE
            calls[row.call] = row._replace(text="")
            if len(calls) > _MAX_OPEN_CALLS:
                del calls[next(iter(calls))]
        elif call := calls.get(row.call):
            shows_a_download = call.role is Role.TOOL and any(
                f"{name}:" in row.text for name in downloads
            )
            row = row._replace(
                role=Role.OUTSIDE if shows_a_download else call.role, command=call.command
            )
        yield row


def _is_a_network_command(command: str) -> bool:
    programs = (_PREFIX.sub("", part, count=1) for part in _SEPARATOR.split(command))
    return any(
        _FETCHES.match(p) or (_REACHES_OUT.search(p) and not _ONLY_MENTIONS.match(p))
        for p in programs
    )


def _saved_by(command: str) -> Iterator[str]:
    places = _SAVED_AS.findall(command)
    if _NAMED_BY_ITS_URL.search(command):
        places += re.findall(r"://\S*/([\w.-]+?)(?:\.git)?(?=[\s'\"?]|$)", command)
        places += re.findall(r"\bclone\b[^;&|]* \S+[:@]\S+ +([^\s;&|]+)", command)
    names = (place.rstrip("/").rpartition("/")[2] for place in places)
    return (name for name in names if len(name) > 2 and name != "null")


def _names_any(downloads: set[str], call: Row) -> bool:
    return bool(downloads) and not downloads.isdisjoint(re.findall(r"[\w.-]+", call.text[:1000]))


def _relays(call: Row, has_been_outside: bool) -> bool:
    if _RELAYS.fullmatch(call.tool):
        return has_been_outside or bool(_RESEARCHES.search(call.text[:_LOOKED_AT]))
    return has_been_outside and bool(_SPILLED.search(call.text[:1000]))
