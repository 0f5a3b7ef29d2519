"""One module for each agent host: its config files, its hook payloads, and the mark that it leaves in a shell."""

from __future__ import annotations

import importlib
import os
from collections.abc import Mapping

from afterwit.hosts.host import Host

NAMES = (
    *("claude", "codex", "gemini", "opencode", "cursor", "devin"),
    *("claude-desktop", "vscode", "zed", "jetbrains", "antigravity"),
)
SESSION_VARIABLE = "AFTERWIT_SESSION"  # Set by `afterwit run`.
_SHELL_MARKS = (
    *("CLAUDECODE", "CODEX_THREAD_ID", "CODEX_SANDBOX", "GEMINI_CLI", "OPENCODE", "CURSOR_AGENT"),
    *("DEVIN_PROJECT_DIR", "COPILOT_AGENT", "ANTIGRAVITY_AGENT"),
)
_SESSION_VARIABLES = {"CLAUDE_CODE_SESSION_ID": "claude", "CODEX_THREAD_ID": "codex"}


def named(name: str) -> Host:
    """Loaded on demand, since a hook needs only one."""
    host: Host = importlib.import_module(f"afterwit.hosts.{name.replace('-', '_')}").HOST
    return host


def sender(name: str, payload: Mapping[str, object]) -> Host:
    """Three other hosts also run the hooks in Claude Code's settings."""
    if name == "claude":
        if "cursor_version" in payload:
            name = "cursor"
        elif "hookEventName" in payload or "workspaceStorage" in str(
            payload.get("transcript_path")
        ):
            name = "vscode"
        elif os.environ.get("DEVIN_PROJECT_DIR") and not payload.get("transcript_path"):
            name = "devin"
    return named(name)


def inside_an_agent() -> bool:
    return any(os.environ.get(mark, "0") not in ("", "0") for mark in _SHELL_MARKS)


def current_session() -> str:
    """The agent session whose shell this is, if that can be known."""
    found = (
        f"{host}/{os.environ[name]}"
        for name, host in _SESSION_VARIABLES.items()
        if os.environ.get(name)
    )
    return os.environ.get(SESSION_VARIABLE) or next(found, "")
