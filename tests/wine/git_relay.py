"""Running this machine's git for `git_client.py`. It listens on loopback, and asks for a token.

A reply is a series of frames: the stream's number, a length and the data. Stream 0 is the status.
"""

import json
import os
import re
import secrets
import socketserver
import struct
import subprocess
import threading
from contextlib import contextmanager, suppress

_PATH_ON_WINDOWS = re.compile(r"([\w.-]+=|file://)?/?[Zz]:[\\/](.*)", re.DOTALL)
# As Git for Windows has it.
_SETTINGS = ("-c", "core.fileMode=false")


def on_linux(word):
    if word == "nul" or word.endswith("=nul"):
        return word.removesuffix("nul") + os.devnull
    path = _PATH_ON_WINDOWS.fullmatch(word)
    if not path:
        return word
    return (path[1] or "") + "/" + path[2].replace("\\", "/")


class Call(socketserver.StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        call = json.loads(self.rfile.readline())
        if not secrets.compare_digest(call["token"], self.server.token):
            return
        self.arguments = [on_linux(word) for word in call["arguments"]]
        self.sending = threading.Lock()
        variables = {name: on_linux(value) for name, value in call["variables"].items()}
        git = subprocess.Popen(
            ["git", *_SETTINGS, *self.arguments],
            cwd=on_linux(call["folder"]),
            env=variables | {"HOME": str(self.server.home), "PATH": os.environ["PATH"]},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
        )
        threading.Thread(target=self.pass_input_on, args=(git.stdin,), daemon=True).start()
        errors = threading.Thread(target=self.pass_output_on, args=(2, git.stderr))
        errors.start()
        self.pass_output_on(1, git.stdout)
        errors.join()
        self.send(0, b"%d" % git.wait())

    def pass_input_on(self, pipe):
        with suppress(OSError), pipe:
            if "--stdin-paths" in self.arguments:
                for line in self.rfile.read().decode().splitlines():
                    pipe.write(on_linux(line).encode() + b"\n")
            while data := self.request.recv(65536):
                pipe.write(data)

    def pass_output_on(self, stream, pipe):
        while data := pipe.read(65536):
            if "rev-parse" in self.arguments:
                data = re.sub(rb"(?m)^/", b"Z:/", data)
            self.send(stream, data)

    def send(self, stream, data):
        with self.sending, suppress(OSError):
            self.request.sendall(struct.pack("!BI", stream, len(data)) + data)


@contextmanager
def serving(folder):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Call) as server:
        server.daemon_threads = True
        server.token = secrets.token_hex(16)
        server.home = folder / "home"
        address = folder / "git/relay"
        address.touch(mode=0o600)
        address.write_text(f"{server.server_address[1]} {server.token}")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield
        server.shutdown()
