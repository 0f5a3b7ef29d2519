"""Serving the tools with the official SDK: afterwit's own, and those of the user's other servers."""

from __future__ import annotations

import gc
import json
import os
import sys
from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress
from importlib.metadata import version
from typing import Any

import anyio
import click
from mcp import MCPError, types
from mcp.server import NotificationOptions, Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from afterwit.config import settings
from afterwit.config.settings import Settings, promotion_is_on
from afterwit.config.workspace import Workspace
from afterwit.dream.schedule import start_if_due
from afterwit.gateway import router
from afterwit.gateway.launch import BEHIND_A_GATEWAY
from afterwit.gateway.router import Router
from afterwit.provenance.recheck import traced_memory
from afterwit.screen.masking import mask
from afterwit.server import pipes
from afterwit.server.announcer import Announcer
from afterwit.server.arguments import Arguments
from afterwit.server.tools import INSTRUCTIONS, TOOLS, Tool
from afterwit.sharing.schedule import sync_if_due
from afterwit.system.errors import AfterwitError, BadInput, as_afterwit_error


@click.command()
@click.option("--drive", metavar="PATH", help="The drive, if not the configured one.")
@click.option(
    "--workspace",
    metavar="PATH",
    help="The project, if not the one that the host starts the server in.",
)
def main(drive: str | None, workspace: str | None) -> None:
    """Serve afterwit's tools to an agent host over stdio. `afterwit setup` has the host start it."""
    gc.freeze()  # Or each collection would look through all that the SDK has loaded.
    anyio.run(_Door(drive, workspace or os.environ.get("CLAUDE_PROJECT_DIR")).serve)


class _Door:
    def __init__(self, drive: str | None, workspace: str | None) -> None:
        self._drive, self._workspace = drive, workspace
        self._tools = {tool.name: tool for tool in TOOLS if promotion_is_on() or not tool.promotes}
        self._gateway: Router | None = None

    async def serve(self) -> None:
        async with AsyncExitStack() as stack:
            self._announcer = await stack.enter_async_context(Announcer.running(self._offered))
            if not os.environ.get(BEHIND_A_GATEWAY):
                opened = router.opened(
                    settings.home(), self._project_at_start(), self._announcer.nudge
                )
                self._gateway = await stack.enter_async_context(opened)
            server: Server[Any] = Server(
                "afterwit",
                version=version("afterwit"),
                instructions=f"{INSTRUCTIONS} {self._gateway.news() if self._gateway else ''}".strip(),
                on_list_tools=self._list_tools,
                on_call_tool=self._call_tool,
                on_subscriptions_listen=self._announcer.listen,
            )
            server.middleware.clear()  # Tracing, which nothing here collects.
            options = server.create_initialization_options(NotificationOptions(tools_changed=True))
            async with stdio_server(*pipes.claimed()) as (incoming, outgoing):
                await server.run(incoming, outgoing, options)

    def _project_at_start(self) -> Workspace | None:
        with suppress(AfterwitError, OSError):  # Each call will say what is wrong with it.
            return Workspace.find(self._workspace)
        return None

    def _offered(self) -> list[types.Tool]:
        return self._gateway.offered if self._gateway else []

    async def _list_tools(
        self, context: ServerRequestContext[Any], _: object
    ) -> types.ListToolsResult:
        others = await self._gateway.tools() if self._gateway else []
        self._announcer.has_listed(context, others)
        return types.ListToolsResult(tools=[*map(_described, self._tools.values()), *others])

    async def _call_tool(
        self, context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            if self._gateway and "__" in call.name:
                progress = (
                    context.session.report_progress
                    if "progress_token" in (context.meta or {})
                    else None
                )
                return await self._gateway.call(call.name, call.arguments, progress)
            result, failed = (
                await anyio.to_thread.run_sync(self._answer, call.name, call.arguments or {}),
                False,
            )
        except MCPError:
            raise  # Another server's, which is passed on as it is.
        except Exception as cause:
            error = as_afterwit_error(cause)
            result, failed = {"error": error.code, "detail": mask(str(error))}, True
        text = json.dumps(result, ensure_ascii=False).encode(errors="replace").decode()
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=text)], is_error=failed
        )

    def _answer(self, name: str, given: Mapping[str, object]) -> object:
        """Settings and project are looked up anew each time: a server outlives `config` and `git remote add`."""
        if not (tool := self._tools.get(name)):
            raise BadInput(
                f"There is no tool named {name!r}. The tools are: {', '.join(self._tools)}."
            )
        arguments = Arguments(given, tool.required)
        project = Workspace.find(
            (arguments.text("workspace") if tool.takes_a_workspace else "") or self._workspace
        )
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
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=schema | required,
        annotations=hints,
    )
