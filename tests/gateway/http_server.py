"""The SDK's own Streamable HTTP server, on loopback."""

import json
import sys

from mcp.server.mcpserver import Context, MCPServer

server = MCPServer("remote")


@server.tool()
def header(name: str, context: Context) -> str:
    return json.dumps(context.request_context.request.headers.get(name))


server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
