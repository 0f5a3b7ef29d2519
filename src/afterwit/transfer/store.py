"""Another tool's memory, where it was found."""

from __future__ import annotations

from enum import Enum
from pathlib import Path
from typing import NamedTuple


class Tool(Enum):
    """A tool whose memory can be imported. The value is what people call it."""

    CLAUDE = "Claude Code"
    SERENA = "Serena"
    CLINE = "Cline"
    CURSOR = "Cursor"
    DEVIN_MEMORY = "devin-memory"
    SERVER_MEMORY = "server-memory"


class Store(NamedTuple):
    """A file or folder of one tool's."""

    tool: Tool
    path: Path
    project: Path | None = None  # The project that has it, or whose config names it.
