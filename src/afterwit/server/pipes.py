"""Standard input and output on the event loop.

The SDK's own streams go through a thread three times a call.
"""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import AsyncIterator
from typing import Any

import anyio

_STDIN = 0
_STDOUT = 1
_STDERR = 2
_READ_BYTES = 256 * 1024


def claim_stdio() -> tuple[Any, Any]:
    """Take over standard input and output, and return them as streams for `stdio_server`.

    If they are not pipes, return None for both, so that the SDK makes its own.
    """
    if sys.platform == "win32" or not (_is_pipe(_STDIN) and _is_pipe(_STDOUT)):
        return None, None
    incoming = os.dup(_STDIN)
    outgoing = os.dup(_STDOUT)
    os.dup2(_STDERR, _STDOUT)  # So that no stray print reaches the host.
    return _read_lines(incoming), _Writer(outgoing)


def _is_pipe(descriptor: int) -> bool:
    mode = os.fstat(descriptor).st_mode
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)


async def _read_lines(pipe: int) -> AsyncIterator[str]:
    pending: list[bytes] = []  # The pieces of a line whose end has not come yet.
    while True:
        await anyio.wait_readable(pipe)
        chunk = os.read(pipe, _READ_BYTES)
        if not chunk:
            break
        *line_ends, rest = chunk.split(b"\n")
        for end in line_ends:
            yield b"".join([*pending, end]).decode(errors="replace")
            pending.clear()
        pending.append(rest)
    if any(pending):
        yield b"".join(pending).decode(errors="replace")


class _Writer:
    def __init__(self, pipe: int) -> None:
        self._pipe = pipe
        os.set_blocking(pipe, False)

    async def write(self, text: str) -> None:
        rest = memoryview(text.encode())
        while rest:
            try:
                written = os.write(self._pipe, rest)
                rest = rest[written:]
            except BlockingIOError:
                await anyio.wait_writable(self._pipe)

    async def flush(self) -> None:
        pass
