"""Running one function over many batches, on several cores.

This is not `multiprocessing`: forking is unsafe beside the server's threads, and spawning runs the
caller's script again.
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
from typing import IO, Any, NamedTuple, TypeVar, cast

from afterwit.system import collector
from afterwit.system.errors import AfterwitError

T = TypeVar("T")
R = TypeVar("R")
CORES = min(os.cpu_count() or 1, 8)


class _Worker(NamedTuple):
    """The pipes to and from one worker process."""

    requests: IO[bytes]
    replies: IO[bytes]


def mapped(function: Callable[[T], R], batches: Iterable[T]) -> Iterator[R]:
    """Yield `function(batch)` for each batch, in order. The function must be importable by name."""
    with ExitStack() as processes:
        busy: deque[_Worker] = deque()
        for batch in batches:
            finished = []
            if len(busy) == CORES:
                worker = busy.popleft()
                finished.append(_receive(worker.replies))
            else:
                worker = _start_worker(processes)
            _send((function, batch), worker.requests)
            busy.append(worker)
            yield from finished  # Last, so that the worker is not idle while the caller works.
        for worker in busy:
            yield _receive(worker.replies)


def _start_worker(processes: ExitStack) -> _Worker:
    process = subprocess.Popen(
        [sys.executable, "-m", __name__],
        cwd=Path(__file__).parents[2],  # Python would import from a project that it was started in.
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    processes.enter_context(process)
    return _Worker(cast("IO[bytes]", process.stdin), cast("IO[bytes]", process.stdout))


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


def _serve() -> None:
    """Answer requests, as a worker process, until the parent closes the pipe."""
    collector.run_seldom()
    with suppress(EOFError):
        while True:
            function, batch = pickle.load(sys.stdin.buffer)
            _send(function(batch), sys.stdout.buffer)


if __name__ == "__main__":
    _serve()
