"""A server, as the official SDK's client sees it."""

import json
from contextlib import asynccontextmanager

from mcp import ClientSession, StdioServerParameters, stdio_client
from sandbox import SCRIPTS


class Client:
    def __init__(self, session, instructions, heard):
        self.session, self.instructions, self.heard = session, instructions, heard

    async def __call__(self, tool, *, fails=False, **arguments):
        result = await self.session.call_tool(tool, arguments)
        (block,) = result.content
        assert result.is_error == fails, block.text
        return json.loads(block.text)

    async def tools(self):
        return {tool.name: tool for tool in (await self.session.list_tools()).tools}


@asynccontextmanager
async def connected(aw, cwd=None, command=(SCRIPTS / "afterwit-mcp",), client=(), **env):
    async def hear(message):
        heard.append(message)

    heard, (program, *arguments) = [], map(str, command)
    server = StdioServerParameters(
        command=program, args=arguments, env=aw.env | env, cwd=cwd or aw.project
    )
    async with (
        stdio_client(server) as streams,
        ClientSession(*streams, message_handler=hear, **dict(client)) as session,
    ):
        yield Client(session, (await session.initialize()).instructions, heard)
