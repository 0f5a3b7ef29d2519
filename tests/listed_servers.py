"""Entries for the scripted server, and lists of them."""

import json
import sys
from pathlib import Path

from sandbox import write

SCRIPT = Path(__file__).parent / "gateway/scripted_server.py"


def server(**quirks):
    return {"command": sys.executable, "args": [str(SCRIPT), json.dumps(quirks)]}


def named(*names):
    return [{"name": name} for name in names]


def list_in(folder, where=".afterwit", **servers):
    return write(folder / where / "mcp.json", json.dumps({"mcpServers": servers}))
