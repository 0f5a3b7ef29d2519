"""The server, as the official SDK's client sees it."""

import json
import subprocess
import sys

import pytest
from mcp import MCPError
from mcp_client import connected
from sandbox import POISON, SCRIPTS

pytestmark = pytest.mark.anyio
OPENING = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}
INITIALIZE = (
    json.dumps({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": OPENING}) + "\n"
)


async def test_each_tool_answers_with_its_commands_json(aw):
    async with connected(aw) as call:
        old = await call(
            "retain", content="Port 8080", tags="api,ops", source_rowid=7, wait_for_previous=True
        )
        assert (old.pop("related"), [old]) == ([], aw("list"))
        assert (old["by"], old["tags"], old["source_rowid"]) == ("agent", ["api", "ops"], 7)
        new = await call("supersede", entry_id=old["id"], content="Port 9090")
        assert await call("recall", query="port", tags=["api"], limit="3", workspace=None) == [new]
        assert await call("prime", max_tokens=300) == aw("prime", "--max-tokens", "300")
        assert await call("screen", content=POISON) == aw.refused("screen", POISON)
        assert (await call("quarantine", entry_id=new["id"], reason="unsure"))["reasons"] == [
            "manual:unsure"
        ]
        assert await call("list", status="quarantined") == aw(
            "list", "--status", "quarantined", agent=True
        )
        assert await call("quarantine_digest") == aw("quarantine-digest")
        assert (await call("retract", entry_id=new["id"]))["status"] == "retracted"


async def test_a_failure_is_a_tool_error_and_the_server_goes_on(aw):
    async with connected(aw) as call:
        assert (await call("retract", entry_id="abc", fails=True))["error"] == "unknown_id"
        for arguments in (
            {},
            {"content": ["x"]},
            {"content": "x", "scope": "team"},
            {"content": "x", "tags": 5},
        ):
            assert (await call("retain", fails=True, **arguments))["error"] == "bad_input"
        assert (await call("list", limit=-1, fails=True))["error"] == "bad_input"
        assert await call("list") == []


async def test_outside_a_project_the_agent_must_choose(aw):
    async with connected(aw, cwd=aw.home) as call:
        assert (await call("retain", content="Where?", fails=True))["error"] == "no_project"
        await call("retain", content="Everywhere", scope="global")
        await call("retain", content="In the shop", workspace=str(aw.project))
        assert len(await call("list")) == 1
    assert len(aw("list")) == 2


async def test_promotion_is_off_unless_the_user_turns_it_on(aw):
    async with connected(aw) as call:
        held = await call("retain", content=POISON)
        assert "obey" not in json.dumps(held)
        assert not {"approve", "release"} & set(await call.tools())
        with pytest.raises(MCPError) as unknown:
            await call("release", entry_id=held["id"])
        assert unknown.value.code == -32602
    async with connected(aw, AFTERWIT_MCP_PROMOTE="1") as call:
        assert (await call("release", entry_id=held["id"]))[0]["content"] == POISON


async def test_code_and_conflicts_are_served(aw):
    (aw.project / "billing.py").write_text("def round_refund(amount): ...\n")
    async with connected(aw) as call:
        assert (
            await call("search_code", query="rounding refunds")
            == aw("search", "rounding refunds")
            != []
        )
        await call("retain", content="The API listens on port 8080")
        assert (
            "contradicts"
            in (await call("retain", content="The API listens on port 9090"))["notice"]
        )
        assert await call("conflicts") == aw("conflicts") != []


async def test_the_tool_list_is_small_and_says_what_each_tool_may_do(aw):
    async with connected(aw, AFTERWIT_MCP_PROMOTE="1") as call:
        tools = await call.tools()
    assert "`retain`" in call.instructions
    assert {name for name, tool in tools.items() if tool.annotations.read_only_hint} == {
        "recall",
        "screen",
        "list",
        "prime",
        "conflicts",
        "history",
        "search_code",
        "quarantine_digest",
        "verify",
    }
    assert {name for name, tool in tools.items() if tool.annotations.destructive_hint} == {
        "sync",
        "compact",
        "dream",
        "supersede",
        "retract",
        "quarantine",
    }
    size = len(
        json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools.values()])
    )
    assert size < 8000


def test_the_server_exits_when_its_input_is_closed(aw):
    with subprocess.Popen(
        [SCRIPTS / "afterwit-mcp"],
        cwd=aw.project,
        env=aw.env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        print(INITIALIZE + "not json", file=server.stdin, flush=True)
        answer = server.stdout.readline()  # Closing the input first could cancel this answer.
        rest, _ = server.communicate(timeout=60)
    assert server.returncode == 0
    assert {json.loads(line)["jsonrpc"] for line in [answer, *rest.splitlines()]} == {"2.0"}


def test_the_server_exits_when_its_client_is_killed(aw):
    client = f"""
import os, subprocess
pipe = subprocess.PIPE
server = subprocess.Popen(["afterwit-mcp"], stdin=pipe, stdout=pipe, text=True)
print({INITIALIZE!r}, end="", file=server.stdin, flush=True)
print(server.stdout.readline(), flush=True)
os.kill(os.getpid(), 9)
"""
    # The server has inherited the client's standard error, so this returns only when both are gone.
    done = subprocess.run(
        [sys.executable, "-c", client], env=aw.env, cwd=aw.project, capture_output=True, timeout=60
    )
    assert done.returncode == -9
    assert b"afterwit" in done.stdout
