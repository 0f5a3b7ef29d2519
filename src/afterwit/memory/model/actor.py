"""Who is asking, and what they may see and do."""

from __future__ import annotations

from typing import NamedTuple

from afterwit.memory.model.entry import Entry
from afterwit.system.errors import NotAllowed


class Actor(NamedTuple):
    is_agent: bool

    @property
    def name(self) -> str:
        return "agent" if self.is_agent else "user"

    def sees(self, entry: Entry) -> Entry:
        return entry.for_agent() if self.is_agent else entry

    def require_promotion(self, command: str, *, is_on: bool) -> None:
        if self.is_agent and not is_on:
            raise NotAllowed(
                f"An agent may not {command} entries. Ask the user to run `afterwit {command} ID` in a terminal of "
                "their own, or to start the agent with AFTERWIT_MCP_PROMOTE=1."
            )


USER = Actor(is_agent=False)
AGENT = Actor(is_agent=True)
