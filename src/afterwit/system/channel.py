"""Asking a process of the same user a question: one line of JSON, and one line back.

A listener announces itself in a file that only its owner can read. The file has an address and two
keys. The asker sends the first key, and asks only after it has been sent the second. So no other
user can ask, and none can pose as a listener that has died.
"""

import json
import os
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

SUFFIX = ".json"
LOOPBACK = "127.0.0.1"
# A listener that lives says so at once, however long its answer then takes.
_SECONDS_FOR_A_GREETING = 0.25
# One that fails, as when its session is suspended, has its file dated this far ahead. It is not
# asked until then, and afterwards it is asked last.
_SECONDS_OF_REST = 60


class Announcement(NamedTuple):
    """How to reach one listener. The field names are the keys in its file."""

    address: str | int  # The path of a Unix socket, or a port on the loopback interface.
    askers_key: str
    listeners_key: str

    @classmethod
    def read(cls, file: Path) -> "Announcement":
        return cls(**json.loads(file.read_bytes()))


def ask(folder: Path, name: str, question: object, timeout: float) -> Any:
    """Return the first answer from the listeners of this name, or None if none comes in time.

    The oldest is asked first, so that the same one does all the work.
    """
    deadline = time.monotonic() + timeout
    for file in _oldest_first(folder, name):
        if time.monotonic() >= deadline:
            break
        try:
            answer = _exchange(Announcement.read(file), question, deadline)
        except (OSError, ValueError, TypeError):
            with suppress(OSError):
                rested = time.time() + _SECONDS_OF_REST
                os.utime(file, (rested, rested))
            answer = None
        if answer is not None:
            return answer
    return None


def connected(address: str | int, timeout: float) -> socket.socket:
    """Return a connection to a listener's address."""
    target: str | tuple[str, int]
    if sys.platform != "win32" and isinstance(address, str):
        connection = socket.socket(socket.AF_UNIX)
        target = address
    else:
        connection = socket.socket(socket.AF_INET)
        target = (LOOPBACK, int(address))
    connection.settimeout(timeout)
    try:
        connection.connect(target)
    except OSError:
        connection.close()
        raise
    return connection


def as_line(value: object) -> bytes:
    return json.dumps(value).encode() + b"\n"


def _oldest_first(folder: Path, name: str) -> list[Path]:
    announced = []
    with suppress(OSError):
        for file in folder.iterdir():
            if file.name.startswith(f"{name}-") and file.suffix == SUFFIX:
                with suppress(FileNotFoundError):
                    announced.append((file.stat().st_mtime, file))
    now = time.time()
    return [file for date, file in sorted(announced) if not now < date <= now + _SECONDS_OF_REST]


def _exchange(listener: Announcement, question: object, deadline: float) -> Any:
    connection = connected(listener.address, _SECONDS_FOR_A_GREETING)
    with connection, connection.makefile("rb") as incoming:
        connection.sendall(as_line(listener.askers_key))
        greeting = as_line(listener.listeners_key)
        if incoming.read(len(greeting)) != greeting:
            raise ConnectionError("Another program has the listener's address.")
        connection.settimeout(max(deadline - time.monotonic(), 0))
        connection.sendall(as_line(question))
        return json.loads(incoming.readline())
