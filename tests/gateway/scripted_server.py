"""A server without the SDK, which would not let it misbehave.

Its one argument is a JSON object of quirks.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

LISTS = {
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}
quirks = json.loads(sys.argv[1])
tools = [
    {"inputSchema": {"type": "object"}, **tool} for tool in quirks.get("tools", [{"name": "echo"}])
]


def send(**message):
    if quirks.get("noisy"):
        print("INFO about to answer", flush=True)
        print("x" * 1_000_000, file=sys.stderr, flush=True)
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def note(text):
    with Path(quirks["log"]).open("a") as log:
        log.write(f"{text}\n")


def call(request, given):
    if "exit" in given:
        sys.exit(given["exit"])
    if "tools" in given:
        tools[:] = [{"name": name, "inputSchema": {"type": "object"}} for name in given["tools"]]
        send(method="notifications/tools/list_changed")
    if "prompts" in given:
        quirks["prompts"] = given["prompts"]
        send(method="notifications/prompts/list_changed")
    if "wait" in given:
        token = request["params"]["_meta"]["progressToken"]
        send(
            method="notifications/progress",
            params={"progressToken": token, "progress": 1, "total": 2, "message": "Half"},
        )
    elif "error" in given:
        send(id=request["id"], error=given["error"])
    else:
        about = {
            "tool": request["params"]["name"],
            "who": quirks.get("who"),
            "cwd": str(Path.cwd()),
            "env": dict(os.environ),
        }
        send(
            id=request["id"],
            result=given.get("result", {"content": [{"type": "text", "text": json.dumps(about)}]}),
        )


if "log" in quirks:
    note(os.getpid())
if quirks.get("grandchild"):
    stubborn = "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); time.sleep(300)"
    note(subprocess.Popen([sys.executable, "-c", stubborn]).pid)
time.sleep(quirks.get("delay", 0))
for request in map(json.loads, sys.stdin):
    method, params = request.get("method"), request.get("params") or {}
    if method == "initialize":
        who = {
            "serverInfo": {"name": "scripted", "version": "1"},
            "capabilities": {"tools": {"listChanged": True}}
            | {kind: {} for kind in ("prompts", "resources") if kind in quirks},
            "instructions": quirks.get("instructions", ""),
        }
        send(id=request["id"], result={"protocolVersion": params["protocolVersion"], **who})
    elif method == "notifications/initialized" and quirks.get("roots"):
        send(id="roots", method="roots/list")
    elif method == "prompts/get" and "error" in params["arguments"]:
        send(id=request["id"], error={"code": -32602, "message": params["arguments"]["error"]})
    elif method == "tools/list":
        start = int(params.get("cursor") or 0)
        end = start + quirks.get("page", len(tools))
        page = {"tools": tools[start:end]}
        if quirks.get("endless"):
            page["nextCursor"] = "0"
        elif end < len(tools):
            page["nextCursor"] = str(end)
        send(id=request["id"], result=page)
    elif method == "tools/call":
        call(request, params.get("arguments") or {})
    elif method == "notifications/cancelled":
        note("cancelled")
    elif LISTS.get(method) in quirks:
        send(id=request["id"], result={LISTS[method]: quirks[LISTS[method]]})
    elif method == "prompts/get":
        text = f"{params['name']}: {params['arguments']['topic']}"
        message = {"role": "user", "content": {"type": "text", "text": text}}
        send(id=request["id"], result={"messages": [message]})
    elif method == "resources/read":
        content = {"uri": params["uri"], "text": f"{quirks['who']} has {params['uri']}"}
        send(id=request["id"], result={"contents": [content]})
    elif method and "id" in request:
        send(id=request["id"], error={"code": -32601, "message": "No such method"})
