"""Standard input and output on the event loop. The SDK's own go through a thread three times a call."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import AsyncIterator
from typing import Any

import anyio


def claimed() -> tuple[Any, Any]:
    """What `stdio_server` takes for its streams; or None twice where they are no pipes, to leave that to the SDK."""
    modes = [os.fstat(descriptor).st_mode for descriptor in (0, 1)]
    if sys.platform == "win32" or not all(
        stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode) for mode in modes
    ):
        return None, None
    incoming, outgoing = os.dup(0), os.dup(1)
    os.dup2(2, 1)  # So that no stray print reaches the wire.
    return _lines(incoming), _Writer(outgoing)


async def _lines(pipe: int) -> AsyncIterator[str]:
    pending: list[bytes] = []
    while True:
        await anyio.wait_readable(pipe)
        if not (chunk := os.read(pipe, 1 << 18)):
            break
        *ends, rest = chunk.split(b"\n")
        for end in ends:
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
                rest = rest[os.write(self._pipe, rest) :]
            except BlockingIOError:
                await anyio.wait_writable(self._pipe)

    async def flush(self) -> None:
        pass
