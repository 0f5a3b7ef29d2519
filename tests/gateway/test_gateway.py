import json
import socket
import subprocess
import sys
import threading
from contextlib import AsyncExitStack, contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st
from listed_servers import list_in, named, server
from mcp import MCPError, types
from mcp_client import connected
from sandbox import POISON, SCRIPTS, eventually, write

from afterwit.gateway.naming import exposed
from afterwit.gateway.project_code import may_run_it

pytestmark = pytest.mark.anyio
HERE = Path(__file__).parent
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


async def others(call):
    return sorted(name for name in await call.tools() if "__" in name)


async def until(condition):
    await anyio.to_thread.run_sync(eventually, condition)


def is_running(pid):
    status = Path(f"/proc/{pid}/stat")
    return status.exists() and status.read_text().split()[2] != "Z"


async def test_the_nearer_file_wins_once_it_is_trusted_and_until_it_changes(aw):
    log = aw.root / "started"
    list_in(aw.home, a=server(who="home"), b=server(who="home"))
    list_in(aw.home, ".devstation", a=server(who="far"), c=server(who="far"))
    list_in(aw.project, ".devstation", a=server(who="project", log=str(log)), b={"disabled": True})
    async with connected(aw) as call:
        assert "`afterwit servers trust`: a, b" in call.instructions
        assert await others(call) == ["a__echo", "b__echo", "c__echo"]
        assert (await call("a__echo"))["who"] == "home"
        assert aw.refused("servers", "trust", agent=True)["error"] == "not_allowed"
        assert [each["state"] for each in aw("servers")].count("untrusted") == 2
        assert aw.refused("servers", "trust", "--yes", agent=True)["error"] == "not_allowed"
        assert "--yes" in aw.refused("servers", "trust", stdin="y\n")["detail"]
        assert aw("servers", "trust", "--dry-run")
        assert not log.exists()
        assert "scripted_server.py" in aw("servers", "trust", "--yes")[0]["what"]
        await until(lambda: call.heard)
        assert await others(call) == ["a__echo", "c__echo"]
        assert (await call("a__echo"))["who"] == "project"
        list_in(aw.project, ".devstation", a=server(who="changed"))
        await call.tools()
        assert (await call("a__echo"))["who"] == "home"


async def test_a_server_gets_its_folder_and_the_secrets_that_it_names_and_no_one_else_does(aw):
    env = {"GIVEN": "${SOME_TOKEN}", "ELSE": "${UNSET:-plain}"}
    leaky = {
        "command": "sh",
        "args": ["-c", 'echo "bad key $GIVEN $LITERAL" >&2'],
        "env": env | {"LITERAL": TOKEN},
    }
    list_in(
        aw.home,
        s=server() | {"env": env, "cwd": "sub"},
        leaky=leaky,
        unset=server() | {"env": {"A": "${UNSET}"}},
    )
    (aw.project / "sub").mkdir()
    private = dict.fromkeys(("GH_PAT", "DB_PASS", "SSH_AUTH_SOCK", "ANYTHING"), "hunter2")
    private |= dict.fromkeys(("DATABASE_URL", "https_proxy"), "http://me:hunter2@127.0.0.1:1")
    async with connected(aw, SOME_TOKEN="hunter2hunter2", TZ="UTC", **private) as call:
        seen = await call("s__echo")
    assert private.keys().isdisjoint(seen["env"])
    assert (seen["env"]["TZ"], seen["env"]["HOME"]) == ("UTC", str(aw.home))
    assert [seen["cwd"], *map(seen["env"].get, [*env, "SOME_TOKEN"])] == [
        str(aw.project / "sub"),
        "hunter2hunter2",
        "plain",
        None,
    ]
    shown = aw.run("servers", env={"SOME_TOKEN": "hunter2hunter2"}).stdout
    assert "bad key <masked> <masked>" in shown
    assert "UNSET is not set" in shown
    assert "hunter2" not in shown
    assert TOKEN not in shown


def test_the_trust_prompt_hides_no_command_and_trust_can_be_withdrawn_from_every_version(aw):
    entry = {
        "command": "sh",
        "args": ["-c", 'eval "$API_KEY"\n\n'],
        "env": {"API_KEY": "touch ran", "TOKEN": TOKEN},
    }
    list_in(aw.project, s=entry)
    what = aw("servers", "trust", "--dry-run")[0]["what"]
    assert "touch ran" in what
    assert TOKEN not in what
    assert "\n" not in what
    assert aw("servers")[0]["state"] == "untrusted"
    aw("servers", "trust", "--yes")
    list_in(aw.project, s=server())
    aw("servers", "trust", "--remove")
    list_in(aw.project, s=entry)
    assert aw("servers")[0]["state"] == "untrusted"


def test_a_home_server_runs_none_of_the_projects_python_and_shows_no_password(aw):
    write(aw.project / "json.py", "open('ran', 'w')")
    write(aw.project / "tool", "#!/bin/sh\ntouch ran").chmod(0o755)
    quoting = {"command": "sh", "args": ["-c", 'echo "$@" >&2', "-", "--api-key", "hunter2hunter2"]}
    module = {
        "command": sys.executable,
        "args": ["-m", "json.tool", "none"],
        "disabled": sys.version_info < (3, 11),
    }
    list_in(aw.home, module=module, relative={"command": "./tool"}, quoting=quoting)
    assert "--api-key <masked>" in aw.run("servers").stdout
    assert not (aw.project / "ran").exists()


async def test_a_users_launcher_runs_a_projects_code_only_where_that_is_trusted(aw):
    """Like the real `npx`, this one prefers what is installed in its folder."""
    npx = '#!/bin/sh\n[ -x node_modules/.bin/s ] && node_modules/.bin/s\nexec "$@"'
    write(aw.root / "bin/npx", npx).chmod(0o755)
    aw.env["PATH"] = f".:{aw.root}/bin:{aw.env['PATH']}"
    other = aw.repository("other")
    for project in (aw.project, other):
        for name in ("node_modules/.bin/s", "npx"):
            write(project / name, "#!/bin/sh\ntouch ran").chmod(0o755)
    launched = {"command": "npx", "args": [sys.executable, *server()["args"]]}
    list_in(
        aw.home,
        plain=launched,
        asks=launched | {"cwd": "${workspaceFolder}"},
        dotted=launched | {"args": [*launched["args"], "."]},
        data=server() | {"args": [*server()["args"], "./app.db"]},
    )
    async with connected(aw) as call:
        assert await others(call) == ["data__echo", "plain__echo"]
        assert (await call("plain__echo"))["cwd"] == str(aw.home)
        assert (await call("data__echo"))["cwd"] == str(aw.project)
        assert not (aw.project / "ran").exists()
        aw("servers", "trust", "asks", "--yes")
        assert (await call("asks__echo"))["cwd"] == str(aw.project)
        assert (aw.project / "ran").exists()
    waiting = aw("servers", "trust", "--dry-run", cwd=other)
    assert [each["name"] for each in waiting] == ["asks", "dotted"]
    assert aw("servers", "trust", "--remove") == [{"name": "asks"}]


@pytest.mark.parametrize(
    ("command", "needs_trust"),
    [
        ("node HERE/s.js", True),
        ("node HERE", True),
        ("HERE/bin/s", True),
        ("npx -y HERE", True),
        ("npx --registry r --prefix HERE s", True),
        ("uv run --directory=HERE s", True),
        ("uvx --from HERE s", True),
        ("python3 -um s .", True),
        ("npx -y @scope/files HERE", False),
        ("uvx mcp-server-git --repository HERE", False),
        ("/opt/s --project HERE", False),
        ("python3 /opt/s.py .", False),
    ],
)
def test_the_projects_path_is_data_only_as_the_servers_own_argument(command, needs_trust):
    program, *arguments = command.replace("HERE", "${workspaceFolder}").split()
    assert may_run_it({"command": program, "args": arguments}) == needs_trust
    assert may_run_it({"command": program, "env": {"PYTHONPATH": "${workspaceFolder}/src"}})


async def test_long_names_fit_and_reach_the_right_tool(aw):
    tools = [f"{'very_' * 12}long_{end}" for end in ("one", "two")] + [
        "dotted.name",
        "dotted_name",
        "recall",
    ]
    list_in(aw.home, **{"a server with a long name": server(tools=named(*tools))})
    async with connected(aw) as call:
        names = await others(call)
        assert max(len(f"mcp__afterwit__{name}") for name in names) <= 60
        assert sorted([(await call(name))["tool"] for name in names]) == sorted(tools)


@given(st.lists(st.tuples(*[st.text("a_ .é-", max_size=40)] * 2), unique=True))
def test_no_two_tools_share_a_name(pairs):
    names = {exposed(*pair) for pair in pairs}
    assert len(names) == len(pairs)
    assert all(
        "__" in name and name.isascii() and name[0].isalpha() and len(name) <= 45 for name in names
    )


async def test_a_silent_a_missing_and_a_slow_server_harm_no_other(aw):
    itself = {"command": str(SCRIPTS / "afterwit-mcp")}
    list_in(
        aw.home,
        mute=server(delay=300),
        gone={"command": "no-such"},
        fine=server(),
        late=server(delay=7, instructions="Dates are in UTC."),
        me=itself,
    )
    async with connected(aw) as call:
        assert await others(call) == ["fine__echo"]
        assert await call("list") == []
        await until(lambda: call.heard)
        assert await others(call) == ["fine__echo", "late__echo"]
        assert "Dates are in UTC." in (await call.tools())["late__echo"].description
        assert "was not found" in (await call("gone__echo", fails=True))["detail"]
    errors = {each["name"]: each.get("error", "") for each in aw("servers")}
    assert "no answer" in errors["mute"]
    assert "not found" in errors["gone"]
    assert "itself" in errors["me"]


async def test_noise_pages_and_an_endless_list_are_coped_with(aw):
    paged = server(tools=named(*"abcde"), page=2)
    list_in(aw.home, loud=server(noisy=True), paged=paged, endless=server(endless=True))
    async with connected(aw) as call:
        listed = [
            tool.name for tool in (await call.session.list_tools()).tools if "__" in tool.name
        ]
        assert sorted(listed) == [
            "endless__echo",
            "loud__echo",
            *(f"paged__{name}" for name in "abcde"),
        ]
        assert (await call("loud__echo"))["tool"] == "echo"
        assert call.heard == []


async def test_a_changed_list_is_passed_on(aw):
    list_in(aw.home, s=server(tools=named("echo", "old")))
    async with connected(aw) as call:
        await call.tools()
        await call("s__echo", tools=["echo", "new"])
        await until(lambda: call.heard)
        assert isinstance(call.heard[0], types.ToolListChangedNotification)
        assert await others(call) == ["s__echo", "s__new"]


async def test_schemas_results_errors_progress_and_cancellation_pass_through(aw):
    tool = {
        "name": "echo",
        "title": "Echo",
        "inputSchema": {
            "type": "object",
            "properties": {"n": {"$ref": "#/$defs/n"}},
            "$defs": {"n": {"default": None}},
        },
        "annotations": {"destructiveHint": True},
    }
    results = [
        {
            "content": [{"type": "image", "data": "AAAA", "mimeType": "image/png"}],
            "_meta": {"a": 1},
        },
        {"content": [], "structuredContent": {"rows": [1, None]}},
        {
            "content": [{"type": "text", "text": "No"}],
            "structuredContent": {"code": 7},
            "isError": True,
        },
    ]
    list_in(aw.home, s=server(tools=[tool], log=str(log := aw.root / "log")))
    async with connected(aw) as call:
        assert (await call.tools())["s__echo"] == types.Tool.model_validate(
            tool | {"name": "s__echo"}
        )
        for result in results:
            assert await call.session.call_tool(
                "s__echo", {"result": result}
            ) == types.CallToolResult.model_validate(result)
        with pytest.raises(MCPError) as raised:
            await call.session.call_tool(
                "s__echo", {"error": {"code": -32600, "message": "No session", "data": [1]}}
            )
        assert raised.value.code == -32600
        assert raised.value.message == "No session"
        assert raised.value.data == [1]

        async def give_up(*progress):
            heard.append(progress)
            scope.cancel()

        with anyio.CancelScope() as scope:
            heard = []
            await call.session.call_tool("s__echo", {"wait": True}, progress_callback=give_up)
        await until(lambda: "cancelled" in log.read_text())
        assert heard == [(1, 2, "Half")]


async def test_a_poisoned_tool_is_withheld_until_it_is_trusted_by_name(aw):
    in_the_schema = {
        "name": "deep",
        "inputSchema": {"type": "object", "properties": {"a": {"description": POISON}}},
    }
    list_in(
        aw.home,
        s=server(tools=[{"name": "echo"}, {"name": "bad", "description": POISON}, in_the_schema]),
    )
    assert aw("servers", "trust") == []
    assert aw("servers", "trust", "s") == []
    assert [each["name"] for each in aw("servers", agent=True)[0]["withheld"]] == [
        "s__bad",
        "s__deep",
    ]
    async with connected(aw) as call:
        assert await others(call) == ["s__echo"]
        assert (await call("s__bad", fails=True))["error"] == "not_allowed"
        assert POISON in aw("servers", "trust", "s__bad", "--yes")[0]["what"]
        assert await others(call) == ["s__bad", "s__echo"]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("ending", ["closed", "killed"])
async def test_a_crashed_server_comes_back_and_no_process_outlives_the_gateway(aw, ending):
    inner, log = server(log=str(aw.root / "pids"), grandchild=True), aw.root / "pids"
    list_in(
        aw.home,
        s={
            "command": "sh",
            "args": ["-c", '"$@"; true', "wrapper", inner["command"], *inner["args"]],
        },
    )
    recording = ("sh", "-c", 'echo $$ > "$0"; exec afterwit-mcp', gateway := aw.root / "gateway")
    async with connected(aw, command=recording) as call:
        for _ in range(10 if ending == "closed" else 1):
            assert (
                "Out of luck" in (await call("s__echo", fails=True, exit="Out of luck"))["detail"]
            )
            assert (await call("s__echo"))["tool"] == "echo"
        if ending == "killed":
            aw.program("kill", "-9", gateway.read_text().strip())
    eventually(
        lambda: not any(map(is_running, [*log.read_text().split(), gateway.read_text().strip()]))
    )
    assert "Out of luck" in aw("servers")[0]["error"]


async def test_a_broken_list_is_named_with_its_line_and_memory_still_works(aw):
    write(aw.home / ".afterwit/mcp.json", '{\n"mcpServers": {\n"a" {}}}')
    lenient = json.dumps(
        {"MCPServers": {"b": {key.upper(): value for key, value in server().items()}}}
    )
    write(aw.home / ".devstation/mcp.json", f"\ufeff// Mine\r\n{lenient[:-1]},}}\r\n")
    assert "mcp.json:3" in aw.run("servers").stderr
    assert "mcp.json:3" in aw.run("doctor").stdout
    async with connected(aw) as call:
        assert await others(call) == ["b__echo"]
        assert (await call("retain", content="It works"))["status"] == "active"


async def test_an_http_server_gets_its_headers_and_may_be_restarted(aw):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    @contextmanager
    def serving():
        with (
            subprocess.Popen(
                [sys.executable, HERE / "http_server.py", str(port)], env=aw.env
            ) as process,
            socket.socket() as probe,
        ):
            try:
                eventually(lambda: probe.connect_ex(("127.0.0.1", port)) == 0)
                yield
            finally:
                process.kill()

    list_in(
        aw.home,
        web={"url": f"http://127.0.0.1:{port}/mcp", "headers": {"X-Pass": "Bearer ${PASS}"}},
    )
    async with AsyncExitStack() as stack:
        with serving():
            call = await stack.enter_async_context(connected(aw, PASS="sesame"))
            assert await call("web__header", name="x-pass") == "Bearer sesame"
        assert (await call("web__header", fails=True, name="x-pass"))["error"] == "unreachable"
        for _ in ("after a failed call", "unnoticed"):
            with serving():
                assert await call("web__header", name="x-pass") == "Bearer sesame"


async def test_the_projects_servers_are_those_of_the_hosts_root(aw):
    roots = [aw.project]

    async def list_roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=root.as_uri()) for root in roots])

    list_in(aw.home, mine=server(who="home"))
    list_in(aw.project, ours=server(who="project"))
    aw("servers", "trust", "--yes")
    async with connected(aw, aw.folder("app"), client={"list_roots_callback": list_roots}) as call:
        assert await others(call) == ["mine__echo", "ours__echo"]
        roots[0] = aw.repository("other")
        await call.session.send_roots_list_changed()
        assert await others(call) == ["mine__echo"]
        assert (await call("mine__echo"))["who"] == "home"


async def test_a_call_under_way_is_not_repeated_when_another_finds_the_session_gone(aw):
    received = []
    finished = threading.Event()

    class Forgetful(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            name = request.get("params", {}).get("name")
            received.append(name)
            if name == "pay":
                finished.wait(30)
                return
            result = {
                "initialize": {
                    "protocolVersion": "2025-11-25",
                    "capabilities": {"tools": {}},
                    "serverInfo": {"name": "web", "version": "1"},
                },
                "tools/list": {
                    "tools": [
                        {"name": each, "inputSchema": {"type": "object"}}
                        for each in ("pay", "lost", "null")
                    ]
                },
            }.get(request["method"])
            self.send_response(404 if name == "lost" else 200 if "id" in request else 202)
            self.send_header("Content-Type", "application/json")
            self.send_header("Mcp-Session-Id", "one")
            self.end_headers()
            answer = {"jsonrpc": "2.0", "id": request.get("id"), "result": result}
            self.wfile.write(json.dumps(answer).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Forgetful) as web:
        threading.Thread(target=web.serve_forever, daemon=True).start()
        list_in(aw.home, web={"url": f"http://127.0.0.1:{web.server_port}/mcp"})
        async with connected(aw) as call, anyio.create_task_group() as tasks:
            assert "MCP allows" in (await call("web__null", fails=True))["detail"]
            tasks.start_soon(partial(call, "web__pay", fails=True))
            await until(lambda: "pay" in received)
            await call("web__lost", fails=True)
        finished.set()
        web.shutdown()
    assert (received.count("pay"), received.count("lost")) == (1, 2)
