"""Run a command whose HOST talks to the scripted model, with only loopback reachable (Linux).

Usage: unshare -rn python beside_the_model.py HOST LOG ANSWER COMMAND...
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from model import ScriptedModel
from run import HOSTS, HOSTS_DIR

host, log, answer, *command = sys.argv[1:]
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
model = ScriptedModel(Path(log))
model.steps = [{"text": answer, "aside": True}]
config = Path.home() / {"codex": ".codex/config.toml", "gemini": ".gemini/settings.json"}.get(
    host, "none"
)
set_up = config.read_text() if config.exists() else ""
variables = HOSTS[host](Path.home(), model.url)[0]  # This writes that file anew.
if host == "codex":
    config.write_text(f"{config.read_text()}\n{set_up}")
elif host == "gemini":
    config.write_text(json.dumps(json.loads(set_up) | json.loads(config.read_text())))
path = os.pathsep.join(
    [str(HOSTS_DIR / "node_modules/.bin"), str(HOSTS_DIR / "node/bin"), os.environ["PATH"]]
)
sys.exit(subprocess.run(command, env=os.environ | variables | {"PATH": path}).returncode)
