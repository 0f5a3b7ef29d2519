"""The agent hosts that afterwit works with, one module each.

A module knows its host's config files and hook payloads. This one knows how to recognise a host.
"""

from __future__ import annotations

import importlib
import os
from collections.abc import Mapping

from afterwit.hosts.host import Host

NAMES = (
    "claude",
    "codex",
    "gemini",
    "opencode",
    "copilot",
    "cursor",
    "devin",
    "claude-desktop",
    "vscode",
    "zed",
    "jetbrains",
    "antigravity",
)
SESSION_VARIABLE = "AFTERWIT_SESSION"  # Set by `afterwit run`.
# What the hosts set in the shells that their agents use.
_AGENT_SHELL_VARIABLES = (
    "CLAUDECODE",
    "CODEX_THREAD_ID",
    "CODEX_SANDBOX",
    "GEMINI_CLI",
    "OPENCODE",
    "CURSOR_AGENT",
    "DEVIN_PROJECT_DIR",
    "COPILOT_AGENT",
    "COPILOT_CLI",
    "ANTIGRAVITY_AGENT",
)
_SESSION_ID_VARIABLES = {
    "claude": "CLAUDE_CODE_SESSION_ID",
    "codex": "CODEX_THREAD_ID",
    "copilot": "COPILOT_AGENT_SESSION_ID",
}


def named(name: str) -> Host:
    """Return the host of this name. It is imported on demand, since a hook needs only one."""
    host: Host = importlib.import_module(f"afterwit.hosts.{name.replace('-', '_')}").HOST
    return host


def sender(name: str, payload: Mapping[str, object]) -> Host:
    """Return the host that really sent a payload to `afterwit-hook NAME`.

    Other hosts also run the hooks in Claude Code's settings, and Copilot CLI runs VS Code's.
    """
    # Copilot CLI sets this for its hooks alone, and not for what its agent starts.
    if name in ("claude", "vscode") and os.environ.get("COPILOT_PROJECT_DIR"):
        return named("copilot")
    if name != "claude":
        return named(name)
    transcript = payload.get("transcript_path")
    if "cursor_version" in payload:
        return named("cursor")
    if "hookEventName" in payload or "workspaceStorage" in str(transcript):
        return named("vscode")
    if os.environ.get("DEVIN_PROJECT_DIR") and not transcript:
        return named("devin")
    return named("claude")


def inside_an_agent() -> bool:
    """Return whether this process was started from an agent's shell."""
    return any(os.environ.get(name, "") not in ("", "0") for name in _AGENT_SHELL_VARIABLES)


def current_session() -> str:
    """Return the agent session whose shell this is, as `HOST/ID`, or "" if that is not known."""
    session = os.environ.get(SESSION_VARIABLE)
    if session:
        return session
    for host, variable in _SESSION_ID_VARIABLES.items():
        session_id = os.environ.get(variable)
        if session_id:
            return f"{host}/{session_id}"
    return ""
