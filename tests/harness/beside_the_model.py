"""Run a command whose `claude` talks to the scripted model, with only loopback reachable (Linux).

Usage: unshare -rn python beside_the_model.py LOG ANSWER COMMAND...
"""

import os
import subprocess
import sys
from pathlib import Path

from model import ScriptedModel
from run import HOSTS_DIR, claude

log, answer, *command = sys.argv[1:]
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
model = ScriptedModel(Path(log))
model.steps = [{"text": answer, "aside": True}]
path = os.pathsep.join([str(HOSTS_DIR / "node_modules/.bin"), str(HOSTS_DIR / "node/bin"), os.environ["PATH"]])
sys.exit(subprocess.run(command, env=os.environ | claude(Path.home(), model.url)[0] | {"PATH": path}).returncode)
