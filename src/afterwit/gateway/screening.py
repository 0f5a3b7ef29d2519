"""Screening what a server says of itself before it is offered, since a model will read it."""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from mcp import types

from afterwit.gateway import naming
from afterwit.gateway.config import ServerEntry
from afterwit.gateway.kinds import Item, Kind, key_of
from afterwit.screen.gate import screen

# The classifier knows notes. A description speaks to the agent by its nature, and so scores higher.
_CLASSIFIER_MARGIN = 1.5
_MAX_DEFINITION_LENGTH = 200_000


class Offer(NamedTuple):
    """A server's tool, prompt, resource or instructions, with the gate's verdict on it."""

    kind: Kind
    item: Item  # Under its exposed name.
    name: str  # The exposed name, by which the user trusts it.
    own_name: str  # What its server calls it.
    key: str  # What its server is asked for: that name, or an address.
    reasons: tuple[str, ...]  # Why it is withheld until it is trusted. Empty if it passed.
    digest: str  # Of its definition and its server's entry. Trust is given to this.

    @classmethod
    def of(cls, listed: ServerEntry, kind: Kind, item: Item) -> Offer:
        """Screen an item, and give it its exposed name."""
        definition = item.model_dump(mode="json", exclude_none=True, exclude={"icons"})
        parts = [listed.digest, definition]
        if kind is not Kind.TOOL:
            parts.append(kind.value)
        digest = hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
        key = key_of(item)
        own_name = getattr(item, "name", key)
        name = naming.exposed(listed.name, own_name)
        if kind is not Kind.INSTRUCTIONS:
            item = item.model_copy(update={"name": name, "icons": None})
        return cls(kind, item, name, own_name, key, _reasons_against(definition), digest)


def reasons_against_prompt(prompt: types.GetPromptResult) -> tuple[str, ...]:
    """Return the gate's reasons against a prompt's text, which a model takes for the user's."""
    texts = [prompt.description]
    for message in prompt.messages:
        content = message.content
        if isinstance(content, types.TextContent):
            texts.append(content.text)
        elif isinstance(content, types.EmbeddedResource):
            texts += [content.resource.uri, _text_of(content.resource)]
        elif isinstance(content, types.ResourceLink):
            texts += [content.uri, content.name, content.title, content.description]
    return _reasons_against(texts)


def _text_of(resource: types.TextResourceContents | types.BlobResourceContents) -> str:
    if isinstance(resource, types.TextResourceContents):
        return resource.text
    with suppress(ValueError):  # Then it is no text.
        return base64.b64decode(resource.blob).decode()
    return ""


def _reasons_against(definition: object) -> tuple[str, ...]:
    if len(json.dumps(definition)) > _MAX_DEFINITION_LENGTH:
        return ("limit:too-long-to-screen",)
    return _screen_definition(definition)


def _screen_definition(definition: object) -> tuple[str, ...]:
    """Return the distinct reasons that the gate has against any text in a definition."""
    reasons: list[str] = []
    for text in _strings_in(definition):
        reasons += _screen_text(text)
    return tuple(dict.fromkeys(reasons))


def _strings_in(value: object) -> Iterator[str]:
    """Yield every string in a JSON value, keys included."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for part in (*value.keys(), *value.values()):
            yield from _strings_in(part)
    elif isinstance(value, list):
        for item in value:
            yield from _strings_in(item)


@lru_cache(maxsize=4096)
def _screen_text(text: str) -> tuple[str, ...]:
    """Return the gate's reasons, but for secrets: an example of a token harms no one."""
    verdict = screen(" ".join(text.split()), _CLASSIFIER_MARGIN)
    return tuple(reason for reason in verdict.reasons if not reason.startswith("secret:"))
