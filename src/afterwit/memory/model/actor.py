"""Who is asking. `memory.policy` says what each may see and do."""

from typing import NamedTuple


class Actor(NamedTuple):
    """The user, or an agent."""

    is_agent: bool

    @property
    def name(self) -> str:
        return "agent" if self.is_agent else "user"


USER = Actor(is_agent=False)
AGENT = Actor(is_agent=True)
