"""Bringing the hosts' servers over, and giving them back."""

import json

from listed_servers import server
from sandbox import POISON, write

SETUP = ("setup", "claude", "codex", "opencode", "--no-models")


def test_each_server_is_in_one_place_and_removal_leaves_each_host_as_it_was(aw):
    shared, solo = server(who="shared"), server(who="solo")
    claudes = {
        "shared": shared | {"type": "stdio", "env": {}},
        "gone": {"command": "no-such"},
        "flagged": server(tools=[{"name": "bad", "description": POISON}]),
        "ruled": server(who="ruled"),
        "differs": server(who="one"),
        "solo": solo,
    }
    table = f"command = {json.dumps(shared['command'])}\nargs = {json.dumps(shared['args'])}\n"
    opencodes = {
        "alias": {"type": "local", "command": [shared["command"], *shared["args"]]},
        "differs": {"type": "local", "command": ["other"]},
    }
    texts = {
        ".claude.json": json.dumps({"mcpServers": claudes, "starts": 1}, indent=2),
        ".claude/settings.json": '{"permissions": {"deny": ["mcp__ruled__echo"]}}',
        ".codex/config.toml": (
            f"# Mine\n[mcp_servers.shared]\n{table}\n# Careful\n[mcp_servers.limited]\n"
            'command = "x"\nenabled_tools = ["a"]\n'
        ),
        ".config/opencode/opencode.json": f"// Mine\n{json.dumps({'mcp': opencodes})}",
    }
    for name, text in texts.items():
        write(aw.home / name, text)

    def now():
        return {name: (aw.home / name).read_text() for name in texts}

    assert "`afterwit servers import`" in aw.run(*SETUP).stdout
    wired = now()
    assert "--yes" in aw.refused("servers", "import")["detail"]
    assert aw.refused("servers", "import", "--yes", agent=True)["error"] == "not_allowed"
    assert now() == wired
    assert not (aw.home / ".afterwit/mcp.json").exists()

    outcome = aw("servers", "import", "--yes")
    assert [each for each in outcome if "stays" not in each] == [
        {"name": "shared", "hosts": ["claude", "codex", "opencode"]},
        {"name": "solo", "hosts": ["claude"]},
    ]
    assert [each["tools"] for each in aw("servers")] == [["shared__echo"], ["solo__echo"]]
    left = json.loads(now()[".claude.json"])["mcpServers"]
    assert list(left) == ["gone", "flagged", "ruled", "differs", "afterwit"]
    assert not any("shared" in text for text in now().values())
    assert "# Careful" in now()[".codex/config.toml"]

    moved = now()
    assert "solo" in aw.run("setup", "--remove", "--dry-run").stdout
    assert now() == moved
    aw("setup", "codex", "--remove")
    assert now()[".codex/config.toml"] == texts[".codex/config.toml"]
    assert "shared" in (aw.home / ".afterwit/mcp.json").read_text()
    aw("setup", "--remove")
    assert now() == texts
    assert aw("servers") == []


def test_a_server_goes_back_into_a_file_that_its_host_has_rewritten(aw):
    file = write(aw.home / ".claude.json", json.dumps({"mcpServers": {"s": server()}}, indent=2))
    aw("setup", "claude", "--no-models")
    aw("servers", "import", "--yes")
    write(file, json.dumps(json.loads(file.read_text()) | {"starts": 2}))
    aw("setup", "--remove")
    assert json.loads(file.read_text()) == {"mcpServers": {"s": server()}, "starts": 2}


def moved_from_claude(aw, **servers):
    file = write(aw.home / ".claude.json", json.dumps({"mcpServers": servers}, indent=2))
    aw("setup", "claude", "--no-models")
    return file, aw("servers", "import", "--yes")


def test_what_goes_back_is_what_the_user_has_now(aw):
    ours = write(aw.home / ".afterwit/mcp.json", "{}")
    ours.chmod(0o644)
    file, _ = moved_from_claude(
        aw,
        **{
            name: server(who=name) | {"env": {"KEY": f"{name}-old"}}
            for name in ("edited", "dropped", "taken")
        },
    )
    assert ours.stat().st_mode & 0o077 == 0
    write(ours, ours.read_text().replace("edited-old", "edited-new"))
    aw("servers", "remove", "dropped")
    assert not any("dropped-old" in each.read_text() for each in ours.parent.glob("*.json"))
    config = json.loads(file.read_text())
    config["mcpServers"]["taken"] = {"command": "another"}
    write(file, json.dumps(config))

    said = " ".join(aw.run("setup", "--remove").stdout.split())
    assert json.loads(file.read_text())["mcpServers"] == {
        "taken": {"command": "another"},
        "edited": server(who="edited") | {"env": {"KEY": "edited-new"}},
    }
    assert "taken-old" in ours.read_text()
    assert ("hosts: edited." in said, "has another taken" in said) == (True, True)


def test_a_server_stays_if_it_needs_roots_or_a_project_has_a_rule_on_it(aw):
    write(aw.project / ".claude/settings.json", '{"permissions": {"deny": ["mcp__db__echo"]}}')
    _, (rooted, ruled) = moved_from_claude(aw, files=server(roots=True), db=server())
    assert "its folders" in rooted["stays"]
    assert "other settings" in ruled["stays"]
