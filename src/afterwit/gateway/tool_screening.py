"""Screening a server's tools before they are offered, since their text is in every prompt."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from mcp import types

from afterwit.gateway import naming
from afterwit.gateway.config import ServerEntry
from afterwit.screen.gate import screen

# The classifier knows notes. A description speaks to the agent by its nature, and so scores higher.
_CLASSIFIER_MARGIN = 1.5
_MAX_DEFINITION_LENGTH = 200_000


class ScreenedTool(NamedTuple):
    """One tool of a server, with the gate's verdict on it."""

    tool: types.Tool  # Under its exposed name.
    own_name: str  # What its server calls it.
    reasons: tuple[str, ...]  # Why it is withheld until it is trusted. Empty if it passed.
    digest: str  # Of its definition and its server's entry. Trust is given to this.

    @classmethod
    def of(cls, listed: ServerEntry, tool: types.Tool) -> ScreenedTool:
        """Screen a tool, and give it its exposed name."""
        definition = tool.model_dump(mode="json", exclude_none=True, exclude={"icons"})
        serialised = json.dumps([listed.digest, definition], sort_keys=True)
        reasons: tuple[str, ...]
        if len(serialised) > _MAX_DEFINITION_LENGTH:
            reasons = ("limit:too-long-to-screen",)
        else:
            reasons = _screen_definition(definition)
        exposed_name = naming.exposed(listed.name, tool.name)
        renamed = tool.model_copy(update={"name": exposed_name, "icons": None})
        return cls(renamed, tool.name, reasons, hashlib.sha256(serialised.encode()).hexdigest())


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
