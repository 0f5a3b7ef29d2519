"""How other hosts and other tools' entries start the server."""

import json
import sqlite3
from contextlib import closing

import pytest
from mcp import types
from mcp_client import connected
from sandbox import FIXTURES, SCRIPTS, tree, write

pytestmark = pytest.mark.anyio
SERVER = SCRIPTS / "afterwit-mcp"


@pytest.mark.filterwarnings("ignore:The roots capability")
async def test_the_project_is_the_hosts_root_and_not_the_folder_it_started_in(aw):
    roots = [aw.project]

    async def list_roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=root.as_uri()) for root in roots])

    aw("retain", "Deploys go out on Fridays")
    command = (SERVER, "--workspace", "${workspaceFolder}")
    client = {"list_roots_callback": list_roots}
    async with connected(aw, aw.folder("app"), command, client) as call:
        assert len(await call("recall", query="deploys")) == 1
        roots[0] = aw.repository("an other")
        await call.session.send_roots_list_changed()
        entry = await call("retain", content="The cache is cold", tags='["a", "b c"]')
    assert entry["tags"] == aw("retain", "Other", "--tags", "a,b c")["tags"]
    assert aw.texts(cwd=roots[0]) == ["The cache is cold"]


@pytest.mark.parametrize(("name", "folder"), [("claude-ai", "app-1.0"), ("junie", ".junie")])
async def test_a_hosts_own_folder_is_no_project(aw, name, folder):
    (aw.home / folder).mkdir()
    client = {"client_info": types.Implementation(name=name, version="1")}
    async with connected(aw, aw.home / folder, client=client) as call:
        assert (await call("retain", content="Where?", fails=True))["error"] == "no_project"


async def test_devin_memorys_entry_works_with_only_the_commands_name_changed(aw):
    file = aw.folder("old") / "memory.db"
    with closing(sqlite3.connect(file)) as database:
        database.executescript((FIXTURES / "imports/devin-memory.sql").read_text("utf-8"))
    before = tree(file.parent)
    async with connected(aw, command=(SERVER, "--db", file)) as call:
        first, *others = await call("list")
        await call("retract", entry_id=first["id"])
    assert tree(file.parent) == before

    with closing(sqlite3.connect(file)) as database, database:
        database.execute("INSERT INTO entries (content, created_at) VALUES ('Tea is sold', 1)")
    async with connected(aw, DEVIN_MEMORY_DB=str(file)) as call:
        texts = {entry["content"] for entry in await call("list")}
    assert texts == {"Tea is sold", *(entry["content"] for entry in others)}

    refused = aw.program("afterwit-mcp", "--db", write(aw.root / "x.db", "No database"))
    assert (refused.returncode, "x.db is not a database" in refused.stderr) == (1, True)


@pytest.mark.parametrize("is_configured", [True, False])
def test_an_agent_cannot_import_as_the_user_by_starting_the_server(aw, is_configured):
    file = aw.folder("old") / "memory.db"
    with closing(sqlite3.connect(file)) as database:
        database.executescript((FIXTURES / "imports/devin-memory.sql").read_text("utf-8"))
    if is_configured:
        entry = {"command": "afterwit-mcp", "args": ["--db", str(file)]}
        write(aw.home / ".claude.json", json.dumps({"mcpServers": {"memory": entry}}))
    aw.program("afterwit-mcp", "--db", file, env={"CLAUDECODE": "1"})
    assert bool(aw("list", "--status", "active")) == is_configured
