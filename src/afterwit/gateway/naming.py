"""The names under which the gateway offers other servers' tools: `SERVER__TOOL`."""

from __future__ import annotations

import hashlib
import re

# The tightest host's limit, less the longest of the prefixes that hosts add.
_MAX_LENGTH = 60 - len("mcp__afterwit__")
_MAX_SERVER_LENGTH = 16
# A plain server name has no `__`, so that the first one ends it.
_PLAIN_SERVER = re.compile(r"[A-Za-z](?:_?[A-Za-z0-9-])*")
_PLAIN_TOOL = re.compile(r"[A-Za-z0-9_-]+")


def exposed(server: str, tool: str) -> str:
    """Return the name under which a tool is offered. One that must be altered ends in a hash.

    It depends on these two names alone, so no other server's coming or going changes it.
    """
    name = f"{server}__{tool}"
    if len(name) <= _MAX_LENGTH and _PLAIN_SERVER.fullmatch(server) and _PLAIN_TOOL.fullmatch(tool):
        return name
    digest = hashlib.sha256(ascii((server, tool)).encode()).hexdigest()
    suffix = f"_{digest[:8]}"
    readable = f"{short(server)}__{_sanitise(tool)}"
    return readable[: _MAX_LENGTH - len(suffix)] + suffix


def short(server: str) -> str:
    """Return a server's name cut short, in plain characters, and beginning with a letter."""
    name = _sanitise(server)
    if not name[:1].isalpha():
        name = f"s{name}"
    return name[:_MAX_SERVER_LENGTH].rstrip("_")


def may_be_of(server: str, name: str) -> bool:
    """Return whether an exposed name could be that of one of this server's tools."""
    return name.startswith((f"{server}__", f"{short(server)}__"))


def _sanitise(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9-]+", "_", name).strip("_")
