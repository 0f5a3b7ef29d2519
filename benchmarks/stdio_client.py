"""The least that can call an MCP server, so that a timing is the server's alone."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench import Machine


class Client:
    def __init__(self, process: subprocess.Popen) -> None:
        self._process, self._sent = process, 0

    def call(self, tool: str, **arguments: object) -> list[object]:
        """The JSON of each text block."""
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        if result.get("isError"):
            raise SystemExit(f"{tool} failed: {result}")
        return [json.loads(block["text"]) for block in result["content"]]

    def milliseconds(self, tool: str, **arguments: object) -> float:
        start = time.perf_counter()
        if (result := self.request("tools/call", {"name": tool, "arguments": arguments})).get(
            "isError"
        ):
            raise SystemExit(f"{tool} failed: {result}")
        return (time.perf_counter() - start) * 1000

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6

    def request(self, method: str, params: dict[str, object]) -> dict:
        self._sent += 1
        self.send(id=self._sent, method=method, params=params)
        while (reply := json.loads(self._process.stdout.readline())).get("id") != self._sent:
            pass
        return reply["result"]

    def send(self, **message: object) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self._process.stdin, flush=True)


@contextmanager
def connected(box: Machine, *command: str, **variables: str) -> Iterator[Client]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        command, cwd=box.project, env=box.env | variables, text=True, **pipes
    ) as process:
        client = Client(process)
        who = {"name": "benchmark", "version": "1"}
        client.request(
            "initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": who}
        )
        client.send(method="notifications/initialized")
        yield client
