"""Keeping a malformed message of a server from costing more than itself.

The SDK refuses a whole list for one bad item, and drops an answer that it cannot read, which leaves
the request waiting for ever.
"""

from __future__ import annotations

from typing import Any

import anyio
from mcp import types
from mcp.shared.message import SessionMessage
from mcp_types.methods import validate_server_result
from pydantic import ValidationError

from afterwit.gateway.kinds import LISTINGS, Listing

BAD_ANSWER = "The server's answer is not one that MCP allows."
# Most hosts speak this version, and it is stricter about schemas than the next.
_HOSTS_VERSION = "2025-11-25"


class MendedStream:
    """A server's messages, mended. `left_out` gets the cause for each item that is dropped."""

    def __init__(self, stream: Any, left_out: dict[str, str]) -> None:
        self._stream = stream
        self._left_out = left_out

    async def receive(self) -> SessionMessage | Exception:
        received: SessionMessage | Exception = await self._stream.receive()
        if isinstance(received, ValidationError):
            return _error_in_place_of(received) or received
        if isinstance(received, SessionMessage):
            self._drop_bad_items(received.message)
        return received

    async def aclose(self) -> None:
        await self._stream.aclose()

    def __aiter__(self) -> MendedStream:
        return self

    async def __anext__(self) -> SessionMessage | Exception:
        try:
            return await self.receive()
        except anyio.EndOfStream:
            raise StopAsyncIteration from None

    async def __aenter__(self) -> MendedStream:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def _drop_bad_items(self, message: object) -> None:
        if not isinstance(message, types.JSONRPCResponse):
            return
        for kind, listing in LISTINGS.items():
            items = message.result.get(listing.key)
            if isinstance(items, list):
                kept = [item for item in items if self._is_valid(item, listing, kind.value)]
                message.result[listing.key] = kept

    def _is_valid(self, item: object, listing: Listing, noun: str) -> bool:
        name = item.get("name") if isinstance(item, dict) else None
        label = f"the {noun} {str(name)[:80]!r}"
        alone = {listing.key: [item]}
        try:
            validate_server_result(listing.method, _HOSTS_VERSION, alone)
            listing.result.model_validate(alone, by_name=False)
        except ValidationError as error:
            self._left_out[label] = describe(error)
            return False
        self._left_out.pop(label, None)
        return True


def describe(error: ValidationError) -> str:
    """Say where a message breaks MCP's schema, without quoting it."""
    first = error.errors()[0]
    location = ".".join(part for part in first["loc"] if isinstance(part, str))
    return f"It does not keep to MCP, at {location}: {first['msg']}"


def _error_in_place_of(error: ValidationError) -> SessionMessage | None:
    """Return an error for the request that an unreadable answer was for, if it names one."""
    for detail in error.errors():
        # The input of this complaint is the whole message, and an answer has no method.
        if detail["type"] != "missing" or detail["loc"][1:] != ("method",):
            continue
        request_id = detail["input"].get("id")
        if type(request_id) in (int, str):
            cause = types.ErrorData(code=types.INTERNAL_ERROR, message=BAD_ANSWER)
            return SessionMessage(types.JSONRPCError(jsonrpc="2.0", id=request_id, error=cause))
    return None
