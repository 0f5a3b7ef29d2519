"""Serving the tools with the official SDK."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import version
from typing import Any

import anyio
import click
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from afterwit.dream.schedule import start_if_due
from afterwit.errors import BadInput, explained
from afterwit.provenance.recheck import traced_memory
from afterwit.screen.masking import mask
from afterwit.server.arguments import Arguments
from afterwit.server.tools import INSTRUCTIONS, TOOLS, Tool
from afterwit.settings import Settings, promotion_is_on
from afterwit.sharing.schedule import sync_if_due
from afterwit.workspace import Workspace


@click.command()
@click.option("--drive", metavar="PATH", help="The drive, if not the configured one.")
@click.option("--workspace", metavar="PATH", help="The project, if not the one that the host starts the server in.")
def main(drive: str | None, workspace: str | None) -> None:
    """Serve afterwit's tools to an agent host over stdio. `afterwit setup` has the host start it."""
    anyio.run(_Door(drive, workspace or os.environ.get("CLAUDE_PROJECT_DIR")).serve)


class _Door:
    def __init__(self, drive: str | None, workspace: str | None) -> None:
        self._drive, self._workspace = drive, workspace
        self._tools = {tool.name: tool for tool in TOOLS if promotion_is_on() or not tool.promotes}

    async def serve(self) -> None:
        server: Server[Any] = Server(
            "afterwit",
            version=version("afterwit"),
            instructions=INSTRUCTIONS,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    async def _list_tools(self, _: ServerRequestContext[Any], __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(tool) for tool in self._tools.values()])

    async def _call_tool(self, _: ServerRequestContext[Any], call: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            result, failed = await anyio.to_thread.run_sync(self._answer, call.name, call.arguments or {}), False
        except Exception as cause:
            error = explained(cause)
            result, failed = {"error": error.code, "detail": mask(str(error))}, True
        text = json.dumps(result, ensure_ascii=False).encode(errors="replace").decode()
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)

    def _answer(self, name: str, given: Mapping[str, object]) -> object:
        """Settings and project are looked up anew each time: a server outlives `config` and `git remote add`."""
        if not (tool := self._tools.get(name)):
            raise BadInput(f"There is no tool named {name!r}. The tools are: {', '.join(self._tools)}.")
        arguments = Arguments(given, tool.required)
        project = Workspace.find((arguments.text("workspace") if tool.takes_a_workspace else "") or self._workspace)
        memory = traced_memory(Settings.load(self._drive), project)
        result = tool.call(memory, arguments)
        with suppress(OSError):  # Some hosts have no hooks to do it.
            sync_if_due(memory.settings)
            start_if_due(memory.settings)
        for notice in memory.notices:
            print(mask(notice), file=sys.stderr)
        return result


def _described(tool: Tool) -> types.Tool:
    schema: dict[str, object] = {"type": "object", "properties": {**tool.required, **tool.optional}}
    hints = types.ToolAnnotations(read_only_hint=tool.reads_only, open_world_hint=False)
    if not tool.reads_only:
        hints.destructive_hint = tool.removes
    required = {"required": [*tool.required]} if tool.required else {}
    return types.Tool(name=tool.name, description=tool.description, input_schema=schema | required, annotations=hints)
