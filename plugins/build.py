"""Write the hosts' plugins from what `afterwit setup` would put into their files.

Usage: python plugins/build.py
"""

import json
from collections.abc import Iterator
from importlib.metadata import metadata
from pathlib import Path

from afterwit import hosts
from afterwit.hosts import commands
from afterwit.hosts.install.setup import APPROVED_TOOLS
from afterwit.hosts.wiring import Element, Member, OwnFile, Programs

ROOT = Path(__file__).parents[1]
PACKAGE = metadata("afterwit")
ABOUT = {"name": "afterwit", "version": PACKAGE["Version"], "description": PACKAGE["Summary"]}


def wiring_of(host: str) -> tuple[dict, dict]:
    """Return a host's hooks and its server, with the programs found on PATH."""
    programs = Programs("afterwit-hook", "afterwit-mcp", APPROVED_TOOLS, plugin_of=host)
    hooks = {}
    servers = {}
    for part in hosts.named(host).wiring(programs):
        if isinstance(part, Element) and part.path[0] == "hooks":
            matcher = {"matcher": part.matcher} if part.matcher else {}
            hooks[part.path[1]] = [{**matcher, part.group: [part.value]}]
        elif isinstance(part, Member):
            servers[part.key] = part.value
    return {"hooks": hooks}, {"mcpServers": servers}


def as_json(name: str, value: object) -> OwnFile:
    return OwnFile(Path(name), json.dumps(value, indent=2) + "\n", mark="")


def claude() -> Iterator[OwnFile]:
    hooks, servers = wiring_of("claude")
    owner = {"name": "The afterwit authors"}
    listed = {**ABOUT, "source": "./plugins/claude"}
    market = {"name": "afterwit", "description": ABOUT["description"], "owner": owner}
    yield as_json(".claude-plugin/marketplace.json", {**market, "plugins": [listed]})
    yield as_json("plugins/claude/.claude-plugin/plugin.json", {**ABOUT, "author": owner})
    yield as_json("plugins/claude/hooks/hooks.json", hooks)
    yield as_json("plugins/claude/.mcp.json", servers)
    yield from commands.as_markdown(Path("plugins/claude/commands"))


def codex() -> Iterator[OwnFile]:
    hooks, servers = wiring_of("codex")
    listed = {
        "name": "afterwit",
        "source": {"source": "local", "path": "./plugins/codex"},
        "policy": {"installation": "AVAILABLE", "authentication": "ON_INSTALL"},
        "category": "Productivity",
    }
    parts = {"skills": "./skills/", "mcpServers": "./.mcp.json", "hooks": "./hooks/hooks.json"}
    yield as_json(".agents/plugins/marketplace.json", {"name": "afterwit", "plugins": [listed]})
    yield as_json("plugins/codex/.codex-plugin/plugin.json", {**ABOUT, **parts})
    yield as_json("plugins/codex/hooks/hooks.json", hooks)
    yield as_json("plugins/codex/.mcp.json", servers)
    yield from commands.as_skills(Path("plugins/codex/skills"))


def gemini() -> Iterator[OwnFile]:
    hooks, servers = wiring_of("gemini")
    yield as_json("plugins/gemini/gemini-extension.json", {**ABOUT, **servers})
    yield as_json("plugins/gemini/hooks/hooks.json", hooks)
    yield from commands.as_toml(Path("plugins/gemini/commands/afterwit"))


def all_files() -> dict[Path, str]:
    return {ROOT / each.file: each.text for each in (*claude(), *codex(), *gemini())}


if __name__ == "__main__":
    for path, text in all_files().items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
