"""Instructions, prompts and resources, and what a malformed message costs."""

import anyio
import pytest
from listed_servers import list_in, named, server
from mcp import MCPError, types
from mcp_client import connected
from sandbox import POISON, eventually

pytestmark = pytest.mark.anyio


async def test_instructions_pass_screened_and_a_malformed_message_costs_only_itself(aw):
    broken = [{"name": "list", "inputSchema": {"type": "array"}}, {"name": 7}]
    list_in(
        aw.home,
        good=server(instructions="Dates are in UTC.", tools=[*broken, {"name": "echo"}]),
        bad=server(instructions=POISON, prompts=None),
    )
    async with connected(aw) as call:
        tools = await call.tools()
        assert [name for name in tools if "__" in name] == ["good__echo", "bad__echo"]
        # On a busy machine they come late, and so with a tool.
        told = call.instructions + "".join(tool.description or "" for tool in tools.values())
        assert told.count("named good__…:\nDates are in UTC.") == 1
        assert POISON not in told
        for result in (None, [], "text"):
            with anyio.fail_after(20), pytest.raises(MCPError, match="not one that MCP allows"):
                await call("good__echo", result=result)
        assert (await call("good__echo"))["tool"] == "echo"
    good, bad = aw("servers")
    assert "the tool 'list'" in good["left_out"][0]
    assert "inputSchema" in good["left_out"][0]
    assert [each["name"] for each in bad["withheld"]] == ["bad__instructions"]


async def test_prompts_and_resources_reach_their_own_server_and_pass_the_gate(aw):
    guide = {"name": "guide", "uri": "docs://guide"}
    list_in(
        aw.home,
        a=server(
            who="a",
            prompts=[{"name": "plan"}, {"name": "bad", "description": POISON}, {"title": "None"}],
            resources=[guide, {"name": "trap", "uri": "docs://trap", "description": POISON}],
            resourceTemplates=[{"name": "page", "uriTemplate": "docs://{page}"}],
        ),
        b=server(who="b", resources=[guide]),
    )
    async with connected(aw) as call:
        session = call.session

        async def prompt(name, topic):
            return (await session.get_prompt(name, {"topic": topic})).messages[0].content.text

        async def read(address):
            (content,) = (await session.read_resource(address)).contents
            assert content.uri == address
            return content.text

        assert [each.name for each in (await session.list_prompts()).prompts] == ["a__plan"]
        assert await prompt("a__plan", "tea") == "plan: tea"
        for name, topic in (("a__bad", "tea"), ("a__plan", POISON)):
            with pytest.raises(MCPError, match=f"servers trust {name}"):
                await prompt(name, topic)
        for error, shown in (("No such topic", "No such topic"), (POISON, "did not pass")):
            with pytest.raises(MCPError, match=shown):
                await session.get_prompt("a__plan", {"error": error})
        aw("servers", "trust", "a__plan", "--yes")
        assert POISON in await prompt("a__plan", POISON)

        first, second = (await session.list_resources()).resources
        assert (first.name, first.uri, second.name) == ("a__guide", "docs://guide", "b__guide")
        assert await read(first.uri) == "a has docs://guide"
        assert await read(second.uri) == "b has docs://guide"
        (template,) = (await session.list_resource_templates()).resource_templates
        assert await read(template.uri_template.format(page="faq")) == "a has docs://faq"
        with pytest.raises(MCPError, match="servers trust a__trap"):
            await read("docs://trap")
        with pytest.raises(MCPError, match="No server has"):
            await read("log://1")
        link = {"type": "resource_link", "name": "log", "uri": "log://1"}
        await session.call_tool("b__echo", {"result": {"content": [link]}})
        assert await read("log://1") == "b has log://1"

        await call("a__echo", prompts=named("new"))
        await anyio.to_thread.run_sync(eventually, lambda: call.heard)
        assert [type(each) for each in call.heard] == [types.PromptListChangedNotification]
        assert [each.name for each in (await session.list_prompts()).prompts] == ["a__new"]
