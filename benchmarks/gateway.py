"""A call through the gateway beside a direct one, with the SDK's client and with a minimal one.

Usage: python benchmarks/gateway.py [ANOTHER_AFTERWIT_MCP]    (needs tests/harness/install.sh)
"""

import json
import os
import statistics
import sys
import time
from pathlib import Path

import anyio
from bench import Machine, describe, machine
from mcp import ClientSession, StdioServerParameters, stdio_client
from stdio_client import connected

HOSTS = Path(os.environ.get("HOSTS_DIR", "~/.cache/afterwit-hosts")).expanduser()
CALLS = {
    "everything": (
        [str(HOSTS / "node_modules/.bin/mcp-server-everything")],
        "echo",
        {"message": "Hello"},
    ),
    "files": (
        [str(HOSTS / "node_modules/.bin/mcp-server-filesystem"), "."],
        "list_directory",
        {"path": "."},
    ),
    "sqlite": (
        [str(HOSTS / "python/bin/mcp-server-sqlite"), "--db-path", "app.db"],
        "read_query",
        {"query": "SELECT 1"},
    ),
}
ROUNDS = 500


def with_the_least(box: Machine, name: str) -> list[float]:
    command, tool, arguments = CALLS[name]
    with connected(box, *command) as direct, connected(box, "afterwit-mcp") as through:
        calls = ((direct, tool), (through, f"{name}__{tool}"))
        times = [
            [client.milliseconds(called, **arguments) for client, called in calls]
            for _ in range(ROUNDS)
        ]
    return [*map(statistics.median, zip(*times, strict=True))]


async def with_the_sdk(box: Machine, name: str) -> list[float]:
    command, tool, arguments = CALLS[name]

    def started(program: str, *rest: str):
        return stdio_client(
            StdioServerParameters(command=program, args=[*rest], env=box.env, cwd=box.project),
            quiet,
        )

    async def milliseconds(session: ClientSession, called: str) -> float:
        began = time.perf_counter()
        if (await session.call_tool(called, arguments)).is_error:
            sys.exit(f"{called} failed.")
        return (time.perf_counter() - began) * 1000

    with Path(os.devnull).open("w") as quiet:
        async with (
            started(*command) as one,
            started("afterwit-mcp") as other,
            ClientSession(*one) as direct,
            ClientSession(*other) as through,
        ):
            await direct.initialize(), await through.initialize()
            times = [
                (await milliseconds(direct, tool), await milliseconds(through, f"{name}__{tool}"))
                for _ in range(ROUNDS)
            ]
    return [*map(statistics.median, zip(*times, strict=True))]


def start(box: Machine, program: str) -> float:
    began = time.perf_counter()
    with connected(box, program) as client:
        client.request("tools/list", {})
        return (time.perf_counter() - began) * 1000


if __name__ == "__main__":
    print(
        f"{describe()}\n\n| Server | Client | Direct | Through | Ratio |\n|---|---|---:|---:|---:|"
    )
    for server, ((program, *rest), _, _) in CALLS.items():
        with machine() as box:
            (box.home / ".afterwit").mkdir()
            (box.home / ".afterwit/mcp.json").write_text(
                json.dumps({"mcpServers": {server: {"command": program, "args": rest}}})
            )
            for client, (direct, through) in {
                "SDK": anyio.run(with_the_sdk, box, server),
                "least": with_the_least(box, server),
            }.items():
                print(
                    f"| {server} | {client} | {direct:.2f} ms | {through:.2f} ms "
                    f"| {through / direct:.2f} |",
                    flush=True,
                )
    with machine() as box:
        programs = ["afterwit-mcp", *sys.argv[1:]]
        starts = zip(
            *([start(box, program) for program in programs] for _ in range(11)), strict=True
        )
        for program, times in zip(programs, starts, strict=True):
            print(
                f"\nStart to first list, no servers, {program}: {statistics.median(times):.0f} ms"
            )
