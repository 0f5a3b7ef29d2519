"""Passing the user's other MCP servers on through afterwit's own."""

import logging

# The SDK's log quotes what a server prints, and its tracebacks may quote tokens.
logging.getLogger("mcp.client").setLevel(logging.CRITICAL)
