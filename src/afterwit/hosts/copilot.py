"""GitHub Copilot CLI. It loads VS Code's hook file, so the two have one between them."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from afterwit.hosts import vscode
from afterwit.hosts.host import HookEvent, HookType, Host, Reply, folder
from afterwit.hosts.wiring import Part, Programs, server

_SUBAGENT_TYPES = {
    HookType.PROMPT: HookType.SUBAGENT_START,
    HookType.TURN_END: HookType.SUBAGENT_END,
}


class Copilot(Host):
    name = "copilot"
    title = "Copilot CLI"
    program = "copilot"
    hook_types = {**Host.hook_types, "PreCompact": HookType.SESSION_START}  # noqa: RUF012
    primes_at_start = False  # A resume drops the context from the start hook.
    runs_claudes_hooks = True  # Only those of a project or a plugin.
    shares_hooks_with = "vscode"
    shows_warnings = False

    def config_path(self) -> Path:
        # Not the folder, which VS Code's set-up makes too.
        return folder("COPILOT_HOME", "~/.copilot") / "mcp-config.json"

    def is_installed(self) -> bool:
        return super().is_installed() or self._sessions_folder().exists()

    def wiring(self, programs: Programs) -> list[Part]:
        return [
            *vscode.shared_hooks(self.config_path().parent, programs),
            server(self.config_path(), programs, type="local", tools=["*"]),
        ]

    def event(self, payload: Mapping[str, Any]) -> HookEvent | None:
        # A subagent's prompt and end look like those of a session of its own.
        parent = payload.get("parent_agent_id")
        session_id = str(parent or payload.get("session_id") or "")
        transcript = self._sessions_folder() / session_id / "events.jsonl"
        event = super().event(
            {"transcript_path": str(transcript), **payload, "session_id": session_id}
        )
        if event is None or not parent:
            return event
        hook_type = _SUBAGENT_TYPES.get(event.type)
        return event._replace(type=hook_type) if hook_type else None

    def reply(self, event: HookEvent, reply: Reply) -> Mapping[str, object]:
        return {"additionalContext": reply.context} if reply.context else {}

    def _sessions_folder(self) -> Path:
        return self.config_path().with_name("session-state")


HOST = Copilot()
