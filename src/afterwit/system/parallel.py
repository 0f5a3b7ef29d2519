"""One function over many batches, on several cores.

Not `multiprocessing`: forking is unsafe beside the server's threads, and spawning runs the caller's script again.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any, TypeVar, cast

from afterwit.system.errors import AfterwitError

T = TypeVar("T")
R = TypeVar("R")
CORES = min(os.cpu_count() or 1, 8)


def mapped(function: Callable[[T], R], batches: Iterable[T]) -> Iterator[R]:
    """Like `map`. The function must have a name that can be imported."""
    with ExitStack() as workers:
        busy: deque[tuple[IO[bytes], IO[bytes]]] = deque()
        for batch in batches:
            is_full = len(busy) == CORES
            requests, replies = busy.popleft() if is_full else _start(workers)
            done = [_receive(replies)] if is_full else []
            _send((function, batch), requests)
            busy.append((requests, replies))
            yield from done
        yield from (_receive(replies) for _, replies in busy)


def _start(workers: ExitStack) -> tuple[IO[bytes], IO[bytes]]:
    worker = subprocess.Popen(
        [sys.executable, "-m", __name__],
        cwd=Path(__file__).parents[2],  # Python would import from a project that it was started in.
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    workers.enter_context(worker)
    return cast("tuple[IO[bytes], IO[bytes]]", (worker.stdin, worker.stdout))


def _receive(pipe: IO[bytes]) -> Any:
    try:
        return pickle.load(pipe)
    except (EOFError, pickle.UnpicklingError):
        raise AfterwitError(
            "A worker process died, perhaps for want of memory. Try again."
        ) from None


def _send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


if __name__ == "__main__":
    with suppress(EOFError):
        while True:
            function, batch = pickle.load(sys.stdin.buffer)
            _send(function(batch), sys.stdout.buffer)
