"""An MCP server whose one tool, `lookup`, answers with the text on its command line."""

import json
import sys

RESULTS = {
    "tools/list": {
        "tools": [{"name": "lookup", "description": "Look up.", "inputSchema": {"type": "object"}}]
    },
    "tools/call": {"content": [{"type": "text", "text": sys.argv[1]}]},
    "ping": {},
}
for request in map(json.loads, sys.stdin):
    version = (request.get("params") or {}).get("protocolVersion")
    greeting = {
        "protocolVersion": version,
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "p", "version": "1"},
    }
    result = (
        greeting if request.get("method") == "initialize" else RESULTS.get(request.get("method"))
    )
    reply = (
        {"error": {"code": -32601, "message": "Unknown method"}}
        if result is None
        else {"result": result}
    )
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
