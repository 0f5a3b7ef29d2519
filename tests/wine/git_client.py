"""The source of `git.exe` under Wine. It passes its call to `git_relay.py`."""

import _socket  # `socket` is slow to load.
import _thread
import _winapi
import json
import msvcrt
import os
import sys
from contextlib import suppress


def pass_input_on(relay):
    with suppress(OSError):
        while data := os.read(0, 65536):
            relay.sendall(data)
    relay.shutdown(_socket.SHUT_WR)


def receive(relay, size):
    data = b""
    while len(data) < size and (more := relay.recv(size - len(data))):
        data += more
    return data


def main():
    for descriptor in (0, 1, 2):
        with suppress(OSError):
            msvcrt.setmode(descriptor, os.O_BINARY)
    with open(rf"{sys.prefix}\..\git\relay") as file:  # noqa: PTH123 - pathlib is slow to load.
        port, token = file.read().split()
    relay = _socket.socket()
    relay.connect(("127.0.0.1", int(port)))
    variables = {name: os.environ[name] for name in os.environ if name.startswith(("GIT_", "LC_"))}
    folder = os.getcwd()  # noqa: PTH109
    call = {"token": token, "arguments": sys.argv[1:], "folder": folder, "variables": variables}
    relay.sendall(json.dumps(call).encode() + b"\n")
    _thread.start_new_thread(pass_input_on, (relay,))
    status = 128
    while header := receive(relay, 5):
        stream = header[0]
        data = receive(relay, int.from_bytes(header[1:], "big"))
        if stream == 0:
            status = int(data)
            break
        while data:
            data = data[os.write(stream, data) :]
    # An ordinary exit would wait for the thread that reads the input.
    _winapi.TerminateProcess(_winapi.GetCurrentProcess(), status)


main()
