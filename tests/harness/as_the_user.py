"""What a user does after `afterwit setup HOST`: add a server, and in Codex trust the hooks."""

import hashlib
import json
import re
import sys
from pathlib import Path

host, planted = sys.argv[1:]
home = Path.home()
if not (home.parent / "setup.out").exists():
    sys.exit("Use this only through run.py --setup.")
server = {
    "command": sys.executable,
    "args": [str(Path(__file__).with_name("mock_server.py")), planted],
}

if host == "codex":
    with (home / ".codex/config.toml").open("a") as config:
        server |= {
            "required": True,
            "omit_tools_from": ["deferred"],
            "default_tools_approval_mode": "approve",
        }
        config.write(
            "\n[mcp_servers.probe]\n"
            + "".join(f"{k} = {json.dumps(v)}\n" for k, v in server.items())
        )
        files = {f"{home}/.codex/hooks.json": home / ".codex/hooks.json"}
        for file in home.glob(".codex/plugins/cache/afterwit/afterwit/*/hooks/hooks.json"):
            files["afterwit@afterwit:hooks/hooks.json"] = file
        for key, file in files.items():
            hooks = json.loads(file.read_text())["hooks"] if file.exists() else {}
            for event, (group,) in hooks.items():
                name = re.sub(r"(?<!^)(?=[A-Z])", "_", event).lower()
                handler = group["hooks"][0] | {"async": False}
                handler.pop("commandWindows", None)  # Only this system's command is hashed.
                identity = {"event_name": name, "hooks": [handler]}
                digest = hashlib.sha256(
                    json.dumps(identity, sort_keys=True, separators=(",", ":")).encode()
                ).hexdigest()
                config.write(
                    f'\n[hooks.state."{key}:{name}:0:0"]\ntrusted_hash = "sha256:{digest}"\n'
                )
else:
    name, key, entry = {
        "claude": (".claude.json", "mcpServers", server | {"alwaysLoad": True}),
        "gemini": (".gemini/settings.json", "mcpServers", server),
        "copilot": (".copilot/mcp-config.json", "mcpServers", server | {"tools": ["*"]}),
        "opencode": (
            ".config/opencode/opencode.json",
            "mcp",
            {"type": "local", "command": [sys.executable, *server["args"]]},
        ),
    }[host]
    settings = json.loads((home / name).read_text())
    settings.setdefault(key, {})["probe"] = entry
    (home / name).write_text(json.dumps(settings))
