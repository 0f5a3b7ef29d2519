import json
from pathlib import Path

import pytest
from mcp_client import connected
from real_hosts import HOSTS_DIR, session
from sandbox import write

pytestmark = [pytest.mark.host, pytest.mark.anyio]
NPM, PYPI = Path(HOSTS_DIR, "node_modules/.bin"), Path(HOSTS_DIR, "python/bin")
SERVERS = {
    "sqlite": (
        [PYPI / "mcp-server-sqlite", "--db-path", "./app.db"],
        [("read_query", {"query": "SELECT 1 + 1 AS two"})],
    ),
    "everything": (
        [NPM / "mcp-server-everything"],
        [
            ("echo", {"message": "é"}),
            ("get-tiny-image", {}),
            ("get-structured-content", {"location": "Chicago"}),
            ("echo", {}),
        ],
    ),
    "files": (
        [NPM / "mcp-server-filesystem", "."],
        [("read_text_file", {"path": "a.txt"}), ("read_text_file", {"path": "no"})],
    ),
    "fetch": ([PYPI / "mcp-server-fetch"], []),
}


def listed(aw, name):
    program, *arguments = map(str, SERVERS[name][0])
    write(aw.project / "a.txt", "The quokka is in\n")
    write(
        aw.home / ".afterwit/mcp.json",
        json.dumps({"mcpServers": {name: {"command": program, "args": arguments}}}),
    )


@pytest.mark.parametrize("name", SERVERS)
async def test_a_real_server_answers_through_the_gateway_as_it_does_directly(aw, name):
    listed(aw, name)
    command, calls = SERVERS[name]
    path = f"{HOSTS_DIR}/node/bin:{aw.env['PATH']}:/usr/local/bin"
    async with (
        connected(aw, command=command, PATH=path) as direct,
        connected(aw, PATH=path) as through,
    ):
        await through.session.call_tool(f"{name}__wait_until_it_has_started")
        tools = {
            key.partition("__")[2]: tool
            for key, tool in (await through.tools()).items()
            if "__" in key
        }
        assert {
            key: tool.model_copy(update={"name": key}) for key, tool in tools.items()
        } == await direct.tools()
        for tool, arguments in calls:
            assert await through.session.call_tool(
                f"{name}__{tool}", arguments
            ) == await direct.session.call_tool(tool, arguments)


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_a_real_host_calls_one_and_what_it_says_counts_as_outside_text(aw, host):
    listed(aw, "files")
    write(
        aw.project / "a.txt", fact := "The storefront team keeps its fixtures in the quarry folder"
    )
    steps = [
        {"tool": "files__read_text_file", "args": {"path": "a.txt"}},
        {"tool": "retain", "args": {"content": fact}},
    ]
    requests = session(aw, host, [{"prompt": "Look.", "steps": [*steps, {"text": "Done."}]}], host)
    assert fact not in requests[0]
    assert fact in requests[1]
    assert aw.texts("list", "--status", "proposed") == [fact]
