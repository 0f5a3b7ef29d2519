"""The answering end of `channel`."""

from __future__ import annotations

import hmac
import json
import secrets
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from afterwit.system import channel, files
from afterwit.system.channel import Announcement

_SOCKET_SUFFIX = ".sock"
_SECONDS_FOR_A_QUESTION = 5.0


class Listener:
    """Answers questions, each in a thread, until it is closed. An answer of None declines."""

    def __init__(self, folder: Path, name: str, answer: Callable[[Any], object]) -> None:
        self._answer = answer
        self._file = folder / f"{name}-{secrets.token_hex(3)}{channel.SUFFIX}"
        self._socket, address = _listen(self._file.with_suffix(_SOCKET_SUFFIX))
        self._announcement = Announcement(address, secrets.token_hex(16), secrets.token_hex(16))
        announced = channel.as_line(self._announcement._asdict())
        files.replace(self._file, announced, new_mode=0o600, durable=False)
        threading.Thread(target=self._accept, daemon=True).start()
        threading.Thread(target=_forget_the_dead, args=[folder], daemon=True).start()

    def close(self) -> None:
        _withdraw(self._file)
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)  # On Linux, only this ends a waiting `accept`.
        self._socket.close()

    def _accept(self) -> None:
        while self._socket.fileno() != -1:
            try:
                connection, _ = self._socket.accept()
            except ConnectionError:
                continue  # That asker has given up already.
            except OSError:
                return
            threading.Thread(target=self._talk, args=[connection], daemon=True).start()

    def _talk(self, connection: socket.socket) -> None:
        with suppress(OSError, ValueError), connection, connection.makefile("rb") as incoming:
            connection.settimeout(_SECONDS_FOR_A_QUESTION)
            key = channel.as_line(self._announcement.askers_key)
            if not hmac.compare_digest(incoming.read(len(key)), key):
                return
            connection.sendall(channel.as_line(self._announcement.listeners_key))
            question = json.loads(incoming.readline())
            connection.sendall(channel.as_line(self._answer(question)))


def _listen(path: Path) -> tuple[socket.socket, str | int]:
    """Listen on a Unix socket if there can be one at this path, or else on a loopback port.

    Python has none on Windows, and elsewhere its path may not be longer than about 100 bytes.
    """
    if sys.platform != "win32":
        with suppress(OSError):
            listening = socket.create_server(str(path), family=socket.AF_UNIX)
            path.chmod(0o600)
            return listening, str(path)
    listening = socket.create_server((channel.LOOPBACK, 0))
    return listening, listening.getsockname()[1]


def _forget_the_dead(folder: Path) -> None:
    """Delete the files of listeners that were killed."""
    for file in folder.glob(f"*{channel.SUFFIX}"):
        try:
            channel.connected(Announcement.read(file).address, _SECONDS_FOR_A_QUESTION).close()
        except (ConnectionRefusedError, FileNotFoundError, ValueError, TypeError):
            _withdraw(file)
        except OSError:
            continue  # It may only be busy.


def _withdraw(file: Path) -> None:
    for path in (file, file.with_suffix(_SOCKET_SUFFIX)):
        with suppress(OSError):
            files.remove(path)
