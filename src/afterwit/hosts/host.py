"""What afterwit needs to know about an agent host. The defaults are Claude Code's ways, which most hosts copy."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from afterwit.hosts.wiring import Part, Programs

MAX_CONTEXT_BYTES = 9_600  # At 10,000, hosts cut the context or move it to a file.


class HookType(Enum):
    SESSION_START = "session start"  # Also after compaction, when the context has been dropped.
    PROMPT = "prompt"
    TURN_END = "turn end"
    TURN_END_AGAIN = "turn end, after another hook made the agent go on"
    SESSION_END = "session end"


class HookEvent(NamedTuple):
    type: HookType
    name: str  # The host's own name for it.
    folder: str
    session: str  # As `HOST/ID`.
    turn: str
    prompt: str
    transcript: str
    is_resumed: bool = False


class Reply(NamedTuple):
    """`context` is for the model, `warning` for the user, and `faults` for the log."""

    context: str = ""
    warning: str = ""
    faults: Sequence[str] = ()

    def then(self, other: Reply) -> Reply:
        context, warning = (
            f"{self.context}\n{other.context}".strip(),
            f"{self.warning} {other.warning}".strip(),
        )
        return Reply(context, warning, [*self.faults, *other.faults])


class Host:
    name: str
    title: str
    program = ""
    advice = ""  # What the user still has to do after set-up.
    hook_types: Mapping[str, HookType] = {
        "SessionStart": HookType.SESSION_START,
        "UserPromptSubmit": HookType.PROMPT,
        "Stop": HookType.TURN_END,
        "SessionEnd": HookType.SESSION_END,
    }
    primes_at_start = True  # Or else at the first prompt after it.
    hears_at_prompt = True
    repeats_prompt = False  # Before each call of the model, and with no id for the turn.
    runs_claudes_hooks = False

    def sign(self) -> Path:
        """A path that is there if the host is."""
        raise NotImplementedError

    def wiring(self, programs: Programs) -> list[Part]:
        raise NotImplementedError

    def is_installed(self) -> bool:
        import shutil

        return self.sign().exists() or bool(self.program and shutil.which(self.program))

    def event(self, payload: Mapping[str, Any]) -> HookEvent | None:
        """None for an event that afterwit has no use for."""

        def text(*keys: str) -> str:
            found = next(filter(None, map(payload.get, keys)), "")
            return str(found[0] if isinstance(found, list) else found)

        if not (hook_type := self.hook_types.get(name := text("hook_event_name", "hookEventName"))):
            return None
        if hook_type is HookType.TURN_END and payload.get("stop_hook_active"):
            hook_type = HookType.TURN_END_AGAIN
        return HookEvent(
            hook_type,
            name,
            folder=text("cwd", "workspace_roots", "workspacePaths"),
            session=f"{self.name}/{text('conversation_id', 'conversationId', 'session_id', 'sessionId')}",
            turn=text("prompt_id", "turn_id", "generation_id"),
            prompt=text("prompt"),
            transcript=text("transcript_path", "transcriptPath"),
            is_resumed=text("source") == "resume",
        )

    def reply(self, event: HookEvent, reply: Reply) -> Mapping[str, object]:
        """What the hook prints, unless it is empty."""
        context = {"hookEventName": event.name, "additionalContext": reply.context}
        parts = {"hookSpecificOutput": reply.context and context, "systemMessage": reply.warning}
        return {key: value for key, value in parts.items() if value}


def folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or default).expanduser()


def config_folder() -> Path:
    """Where command-line programs keep their settings."""
    return (
        folder("APPDATA", "~/AppData/Roaming")
        if sys.platform == "win32"
        else folder("XDG_CONFIG_HOME", "~/.config")
    )


def app_folder() -> Path:
    """Where desktop programs do."""
    return (
        Path.home() / "Library/Application Support" if sys.platform == "darwin" else config_folder()
    )
