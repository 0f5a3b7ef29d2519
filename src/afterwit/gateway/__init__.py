"""One door to the user's MCP servers."""
