"""One module for each agent host: its config files, its hook payloads, and the mark that it leaves in a shell."""

from __future__ import annotations

import os

from afterwit.hosts.claude import Claude
from afterwit.hosts.host import Host

HOSTS: dict[str, Host] = {host.name: host for host in (Claude(),)}
SESSION_VARIABLE = "AFTERWIT_SESSION"  # Set by `afterwit run`.

# An agent that afterwit cannot wire up yet can still run the command line.
_SHELL_MARKS = ("CLAUDECODE", "CODEX_THREAD_ID", "CODEX_SANDBOX", "GEMINI_CLI", "OPENCODE", "CURSOR_AGENT")


def inside_an_agent() -> bool:
    return any(os.environ.get(mark, "0") not in ("", "0") for mark in _SHELL_MARKS)


def current_session() -> str:
    """The agent session whose shell this is, if that can be known."""
    named = (f"{host.name}/{found}" for host in HOSTS.values() if (found := os.environ.get(host.session_variable)))
    return os.environ.get(SESSION_VARIABLE) or next(named, "")
