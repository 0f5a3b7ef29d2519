"""Claude Code."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from functools import partial
from operator import eq
from pathlib import Path
from typing import Any

from afterwit.hosts.host import Element, HookEvent, Member, Moment, Programs, Reply

_MOMENTS = {
    "SessionStart": Moment.SESSION_START,
    "UserPromptSubmit": Moment.PROMPT,
    "Stop": Moment.TURN_END,
    "SessionEnd": Moment.SESSION_END,
}
_HOOK_TIMEOUT = 10


class Claude:
    name = "claude"
    title = "Claude Code"
    session_variable = "CLAUDE_CODE_SESSION_ID"

    def is_installed(self) -> bool:
        import shutil

        settings, servers = _config_files()
        return bool(shutil.which("claude")) or settings.parent.is_dir() or servers.exists()

    def wiring(self, programs: Programs) -> list[Member | Element]:
        import shlex

        settings, servers = _config_files()
        # Any exit status but 0 shows as an error, and 2 blocks the prompt. On Windows too, hooks run in a POSIX shell.
        hook = {
            "type": "command",
            "command": f"{shlex.join([programs.hook, self.name])} || true",
            "timeout": _HOOK_TIMEOUT,
        }
        # Without `alwaysLoad` the tools hide behind a tool search, and the model does not think of them.
        server = {"type": "stdio", "command": programs.server, "args": [], "alwaysLoad": True}
        rules = [f"mcp__afterwit__{tool}" for tool in programs.approved_tools]
        return [
            *(Element(settings, ("hooks", event), hook, _is_our_hook, group="hooks") for event in _MOMENTS),
            *(Element(settings, ("permissions", "allow"), rule, partial(eq, rule)) for rule in rules),
            Member(servers, ("mcpServers",), "afterwit", server),
        ]

    def event(self, payload: Mapping[str, Any]) -> HookEvent | None:
        def text(key: str) -> str:
            return str(payload.get(key) or "")

        if not (moment := _MOMENTS.get(name := text("hook_event_name"))):
            return None
        if moment is Moment.TURN_END and payload.get("stop_hook_active"):
            moment = Moment.TURN_END_AGAIN
        session = f"{self.name}/{text('session_id')}"
        return HookEvent(moment, name, text("cwd"), session, text("prompt_id"), text("prompt"), text("transcript_path"))

    def reply(self, event: HookEvent, reply: Reply) -> Mapping[str, object]:
        context = {"hookEventName": event.name, "additionalContext": reply.context}
        parts = {"hookSpecificOutput": reply.context and context, "systemMessage": reply.warning}
        return {key: value for key, value in parts.items() if value}


def _config_files() -> tuple[Path, Path]:
    if moved := os.environ.get("CLAUDE_CONFIG_DIR"):
        return Path(moved).expanduser() / "settings.json", Path(moved).expanduser() / ".claude.json"
    return Path.home() / ".claude" / "settings.json", Path.home() / ".claude.json"


def _is_our_hook(handler: object) -> bool:
    command = handler.get("command") if isinstance(handler, dict) else None
    return bool(re.search(r"afterwit-hook(\.exe)?['\"]? claude( \|\| true)?$", str(command), re.IGNORECASE))
