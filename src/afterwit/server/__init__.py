"""`afterwit-mcp`: the memory as MCP tools, over stdio."""
