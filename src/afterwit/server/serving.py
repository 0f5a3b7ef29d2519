"""Serving the tools with the official SDK: afterwit's own, and those of other servers."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Mapping
from concurrent.futures import Future, wait
from contextlib import AsyncExitStack, suppress
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from afterwit.config import settings
from afterwit.config.settings import Settings, promotion_is_on
from afterwit.config.workspace import Workspace
from afterwit.dream.schedule import start_if_due
from afterwit.gateway import router
from afterwit.gateway.launch import BEHIND_A_GATEWAY
from afterwit.gateway.router import Router
from afterwit.provenance.recheck import traced_memory
from afterwit.reminders.by_server import Answerer
from afterwit.screen.masking import mask
from afterwit.server import pass_through, pipes
from afterwit.server.announcer import Announcer
from afterwit.server.arguments import Arguments
from afterwit.server.project import ProjectFolder
from afterwit.server.tools import INSTRUCTIONS, TOOLS, Tool
from afterwit.sharing.schedule import sync_if_due
from afterwit.system.errors import AfterwitError, as_afterwit_error
from afterwit.system.version import VERSION


async def serve_nothing() -> None:
    """Stay connected, since a host reports a server that exits as broken."""

    async def no_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[])

    server: Server[Any] = Server("afterwit", version=VERSION, on_list_tools=no_tools)
    async with stdio_server(*pipes.claim_stdio()) as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


class ToolServer:
    """Answers for afterwit's own tools, and passes calls of other servers' tools on."""

    def __init__(
        self, drive: str | None, workspace: str | None, importing: Future[None] | None
    ) -> None:
        self._drive = drive
        self._folder = ProjectFolder(workspace)
        self._importing = importing
        self._tools = {tool.name: tool for tool in TOOLS if promotion_is_on() or not tool.promotes}
        self._gateway: Router | None = None
        self._served_folder = self._folder.named
        self._hook_lookups = Answerer(settings.home(), drive)

    async def serve(self) -> None:
        """Serve until the host closes standard input."""
        async with AsyncExitStack() as stack:
            self._announcer = await stack.enter_async_context(Announcer.running(self._other_tools))
            instructions = INSTRUCTIONS
            if not os.environ.get(BEHIND_A_GATEWAY):
                project = _project_in(self._served_folder)
                self._hook_lookups.move_to(project)
                stack.callback(self._hook_lookups.close)
                opened = router.opened(settings.home(), project, self._announcer.check_soon)
                self._gateway = await stack.enter_async_context(opened)
                instructions = f"{INSTRUCTIONS} {self._gateway.news()}".strip()
            server: Server[Any] = Server(
                "afterwit",
                version=VERSION,
                instructions=instructions,
                on_list_tools=self._list_tools,
                on_call_tool=self._call_tool,
                on_subscriptions_listen=self._announcer.listen,
            )
            server.add_notification_handler(
                "notifications/roots/list_changed",
                types.NotificationParams,
                self._folder.forget_roots,
            )
            server.middleware.clear()  # It is only tracing, which nothing here collects.
            if self._gateway:
                passing = pass_through.serving(server, self._gateway, self._announcer)
                await stack.enter_async_context(passing)
            options = server.create_initialization_options(pass_through.NOTIFICATIONS)
            stdin, stdout = pipes.claim_stdio()
            async with stdio_server(stdin, stdout) as (incoming, outgoing):
                await server.run(incoming, outgoing, options)

    async def _follow_the_host(self, context: ServerRequestContext[Any]) -> str | None:
        """Return the folder that the host means now, and move the gateway and the channel there."""
        folder = await self._folder.find(context)
        if self._gateway and folder != self._served_folder:
            self._served_folder = folder
            project = _project_in(folder)
            self._gateway.move_to(project)
            self._hook_lookups.move_to(project)
        return folder

    def _other_tools(self) -> list[types.Tool]:
        if not self._gateway:
            return []
        return self._gateway.offered

    async def _list_tools(
        self, context: ServerRequestContext[Any], _: object
    ) -> types.ListToolsResult:
        other_tools = []
        if self._gateway:
            await self._follow_the_host(context)
            other_tools = await self._gateway.tools()
        self._announcer.record_listing(context, other_tools)
        own_tools = [_as_mcp_tool(tool) for tool in self._tools.values()]
        return types.ListToolsResult(tools=own_tools + other_tools)

    async def _call_tool(
        self, context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            folder = await self._follow_the_host(context)
            if self._gateway and "__" in call.name:  # Another server's tool is SERVER__TOOL.
                wants_progress = "progress_token" in (context.meta or {})
                progress = context.session.report_progress if wants_progress else None
                return await self._gateway.call(call.name, call.arguments, progress)
            tool = self._tools.get(call.name)
            if not tool:
                names = ", ".join(self._tools)
                message = f"There is no tool named {call.name!r}. The tools are: {names}."
                raise MCPError(types.INVALID_PARAMS, mask(message))
            data = await anyio.to_thread.run_sync(
                self._call_own_tool, tool, call.arguments or {}, folder
            )
        except MCPError:
            raise  # It is the protocol's or another server's, and is passed on as it is.
        except Exception as cause:
            error = as_afterwit_error(cause)
            return _json_result({"error": error.code, "detail": mask(str(error))}, is_error=True)
        return _json_result(data, is_error=False)

    def _call_own_tool(
        self, tool: Tool, given: Mapping[str, object], workspace: str | None
    ) -> object:
        """Run one of afterwit's tools, and return its result.

        The settings and the project are looked up anew each time, since a server outlives
        `afterwit config` and `git remote add`.
        """
        importing = self._importing
        if importing:
            wait([importing])
            self._importing = None
            importing.result()  # If it has failed, this one call says why.
        arguments = Arguments(given, tool.required)
        if tool.takes_a_workspace:
            workspace = arguments.text("workspace") or workspace
        project = Workspace.find(workspace)
        memory = traced_memory(Settings.load(self._drive), project)
        result = tool.call(memory, arguments)
        with suppress(OSError):  # Some hosts have no hooks to start these.
            sync_if_due(memory.settings)
            start_if_due(memory.settings)
        for notice in memory.notices:
            print(mask(notice), file=sys.stderr)
        return result


def _project_in(folder: str | None) -> Workspace | None:
    with suppress(AfterwitError, OSError):  # Each call will say what is wrong with it.
        return Workspace.find(folder)
    return None


def _json_result(data: object, *, is_error: bool) -> types.CallToolResult:
    text = json.dumps(data, ensure_ascii=False)
    text = text.encode(errors="replace").decode()  # A lone surrogate could not be sent.
    content = types.TextContent(type="text", text=text)
    return types.CallToolResult(content=[content], is_error=is_error)


def _as_mcp_tool(tool: Tool) -> types.Tool:
    schema: dict[str, object] = {"type": "object", "properties": {**tool.required, **tool.optional}}
    if tool.required:
        schema["required"] = list(tool.required)
    hints = types.ToolAnnotations(read_only_hint=tool.reads_only, open_world_hint=False)
    if not tool.reads_only:
        hints.destructive_hint = tool.removes
    return types.Tool(
        name=tool.name, description=tool.description, input_schema=schema, annotations=hints
    )
