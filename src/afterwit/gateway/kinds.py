"""The kinds of things that a server offers, and how each is listed."""

from __future__ import annotations

from enum import Enum
from typing import Any, NamedTuple

from mcp import types

Item = types.Tool | types.Prompt | types.Resource | types.ResourceTemplate | types.TextContent


class Kind(Enum):
    TOOL = "tool"
    PROMPT = "prompt"
    RESOURCE = "resource"
    TEMPLATE = "resource template"
    INSTRUCTIONS = "instructions"


class Listing(NamedTuple):
    """How the items of one kind are asked for, and where they are in the answer."""

    method: str
    key: str  # In the answer's JSON.
    field: str  # In the SDK's result.
    capability: str
    result: type[Any]


LISTINGS = {
    Kind.TOOL: Listing("tools/list", "tools", "tools", "tools", types.ListToolsResult),
    Kind.PROMPT: Listing("prompts/list", "prompts", "prompts", "prompts", types.ListPromptsResult),
    Kind.RESOURCE: Listing(
        "resources/list", "resources", "resources", "resources", types.ListResourcesResult
    ),
    Kind.TEMPLATE: Listing(
        "resources/templates/list",
        "resourceTemplates",
        "resource_templates",
        "resources",
        types.ListResourceTemplatesResult,
    ),
}


def key_of(item: Item) -> str:
    """Return what a server knows an item by: a resource's address, or else its name."""
    if isinstance(item, types.Resource):
        return str(item.uri)
    if isinstance(item, types.ResourceTemplate):
        return item.uri_template
    if isinstance(item, types.TextContent):
        return Kind.INSTRUCTIONS.value
    return item.name
