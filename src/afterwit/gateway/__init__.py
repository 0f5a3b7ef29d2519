"""Offering the tools of the user's other MCP servers through afterwit's own."""
