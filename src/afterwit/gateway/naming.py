"""What a server's tool is called behind the one door."""

from __future__ import annotations

import hashlib
import re

_LONGEST = 60 - len(
    "mcp__afterwit__"
)  # The tightest host's limit, less the longest of the hosts' own prefixes.
_LONGEST_SERVER = 16
_PLAIN_SERVER = re.compile(
    r"[A-Za-z](?:_?[A-Za-z0-9-])*"
)  # With no `__`, so that the first one ends it.


def exposed(server: str, tool: str) -> str:
    """It depends on these two names alone, so no other server's coming or going changes it."""
    name = f"{server}__{tool}"
    if (
        len(name) <= _LONGEST
        and _PLAIN_SERVER.fullmatch(server)
        and re.fullmatch(r"[A-Za-z0-9_-]+", tool)
    ):
        return name
    mark = hashlib.sha256(ascii((server, tool)).encode()).hexdigest()[:8]
    return f"{f'{short(server)}__{_plain(tool)}'[: _LONGEST - len(mark) - 1]}_{mark}"


def short(server: str) -> str:
    name = _plain(server)
    return (name if name[:1].isalpha() else f"s{name}")[:_LONGEST_SERVER].rstrip("_")


def may_be_of(server: str, name: str) -> bool:
    return name.startswith((f"{server}__", f"{short(server)}__"))


def _plain(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9-]+", "_", name).strip("_")
