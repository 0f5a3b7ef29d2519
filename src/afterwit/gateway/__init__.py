"""Passing the user's other MCP servers on through afterwit's own."""
