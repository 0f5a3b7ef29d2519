"""A server's tools as they are offered to the agent. What each says of itself is in every prompt."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from mcp import types

from afterwit.gateway import naming
from afterwit.gateway.config import Listed
from afterwit.screen.gate import screen

_MARGIN = 1.5  # The classifier knows notes. A description speaks to the agent by its nature, and so scores higher.
_LONGEST = 200_000  # Characters of one tool's definition.


class Offer(NamedTuple):
    tool: types.Tool  # Under its exposed name.
    own_name: str
    reasons: tuple[str, ...]
    digest: str

    @classmethod
    def of(cls, listed: Listed, tool: types.Tool) -> Offer:
        definition = tool.model_dump(mode="json", exclude_none=True, exclude={"icons"})
        whole = json.dumps([listed.digest, definition], sort_keys=True)
        found = (reason for text in _texts(definition) for reason in _reasons(text))
        reasons = (
            ("limit:too-long-to-screen",) if len(whole) > _LONGEST else tuple(dict.fromkeys(found))
        )
        renamed = tool.model_copy(
            update={"name": naming.exposed(listed.name, tool.name), "icons": None}
        )
        return cls(renamed, tool.name, reasons, hashlib.sha256(whole.encode()).hexdigest())


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _texts(part)


@lru_cache(maxsize=4096)
def _reasons(text: str) -> tuple[str, ...]:
    """An example of a token in a description harms no one."""
    return tuple(
        reason
        for reason in screen(" ".join(text.split()), _MARGIN).reasons
        if not reason.startswith("secret:")
    )
