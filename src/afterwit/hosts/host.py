"""What afterwit needs to know about an agent host.

The defaults are Claude Code's ways, which most hosts copy.
"""

import os
import sys
from collections.abc import Mapping, Sequence
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from afterwit.hosts.wiring import Part, Programs

MAX_CONTEXT_BYTES = 9_600  # At 10,000, hosts cut the context or move it to a file.
_COMPACTION_EVENTS = ("PreCompact", "PostCompaction")
_FINISHED_STATUSES = ("completed", "failed", "killed")


class HookType(Enum):
    """The point in a session at which a hook fires, whatever the host calls it."""

    SESSION_START = "session start"  # Also after compaction, when the context has been dropped.
    PROMPT = "prompt"
    TURN_END = "turn end"
    TURN_END_AGAIN = "turn end, after another hook made the agent go on"
    SESSION_END = "session end"
    MOVED = "moved"  # In mid-turn, the agent or a subagent may have gone to another folder.
    TOOL = "tool"  # The agent calls one, which may open a file.
    SUBAGENT_START = "subagent start"
    SUBAGENT_END = "subagent end"


class HookEvent(NamedTuple):
    """A hook's payload, in a form that is the same for every host."""

    type: HookType
    name: str  # The host's own name for it.
    folder: str  # Empty if the host names none.
    session: str  # As `HOST/ID`.
    turn: str
    prompt: str
    transcript: str
    is_resumed: bool = False
    has_background: bool = False  # Whether a subagent or a command goes on after the turn's end.
    is_compacted: bool = False
    subagent: str = ""  # Its id, if the event is a subagent's.
    tool_input: object = None


class Reply(NamedTuple):
    """A hook's answer: `context` for the model, `warning` for the user, `faults` for the log.

    `status` has the parts of the status line.
    """

    context: str = ""
    warning: str = ""
    faults: Sequence[str] = ()
    status: Sequence[str] = ()

    def followed_by(self, other: "Reply") -> "Reply":
        """Return this reply and another as one."""
        return Reply(
            context=f"{self.context}\n{other.context}".strip(),
            warning=f"{self.warning} {other.warning}".strip(),
            faults=[*self.faults, *other.faults],
            status=[*self.status, *other.status],
        )


class Host:
    """An agent host. A subclass gives its name, `sign` and `wiring`, and whatever else differs."""

    name: str  # As in `afterwit setup NAME`.
    title: str  # As people call it.
    program = ""  # Its command, if it has one.
    advice = ""  # What the user still has to do after set-up.
    command_prefix = "afterwit "  # What the user types before `undo` or `review`.
    plugin_folder = ""  # Where it installs afterwit's plugin, from `config_path`.
    # The events that afterwit handles, by the host's names for them.
    hook_types: Mapping[str, HookType] = {
        "SessionStart": HookType.SESSION_START,
        "UserPromptSubmit": HookType.PROMPT,
        "Stop": HookType.TURN_END,
        "SessionEnd": HookType.SESSION_END,
    }
    # The keys of a payload that name the folder in which the agent works.
    folder_keys: Sequence[str] = ("new_cwd", "cwd")
    # Whether the payload at the end of a turn always says whose turn it was.
    names_session_at_end = True
    # Whether memory goes into the context at the session's start, or else at its first prompt.
    primes_at_start = True
    # Whether the same goes for a compaction, or memory then waits for the next prompt.
    takes_context_at_compaction = True
    # Whether what a hook adds stays in the context, or else lasts for one call of the model.
    keeps_context = True
    # Whether the prompt hook can add to the model's context.
    takes_context_at_prompt = True
    # Whether the prompt hook fires before each call of the model, and with no id for the turn.
    repeats_prompt = False
    # Whether a subagent may start in another folder than its session is in.
    moves_subagents = False
    # Whether it also runs the hooks in Claude Code's settings.
    runs_claudes_hooks = False
    # The host that reads the same hook file, if any.
    shares_hooks_with = ""
    # Whether it shows the user a hook's warning at all.
    shows_warnings = True
    # The events, by its names for them, at which it shows the user nothing that a hook says.
    silent_events: Sequence[str] = ("SessionEnd",)

    def config_path(self) -> Path:
        """Return the host's config folder or file, which exists if the host is installed."""
        raise NotImplementedError

    def wiring(self, programs: "Programs") -> "list[Part]":
        """Return what set-up puts into the host's files."""
        raise NotImplementedError

    def is_installed(self) -> bool:
        from afterwit.system.programs import find

        return self.config_path().exists() or bool(self.program and find(self.program))

    @property
    def has_a_plugin(self) -> bool:
        """Whether afterwit's plugin is installed in it."""
        return bool(
            self.plugin_folder and (self.config_path() / self.plugin_folder).resolve().is_dir()
        )

    def is_set_up(self) -> bool:
        """Return whether its own files have afterwit's hooks, so that a plugin's must rest."""
        from afterwit.hosts.wiring import Element, Programs

        parts = self.wiring(Programs("afterwit-hook", "afterwit-mcp", ()))
        file = next((part.file for part in parts if isinstance(part, Element)), None)
        return bool(file and file.is_file() and b"afterwit-hook" in file.read_bytes())

    def event(self, payload: Mapping[str, Any]) -> HookEvent | None:
        """Read a hook's payload. Return None for an event that afterwit has no use for."""
        name = _first_text(payload, "hook_event_name", "hookEventName")
        hook_type = self.hook_types.get(name)
        if hook_type is None:
            return None
        if hook_type is HookType.TURN_END and payload.get("stop_hook_active"):
            hook_type = HookType.TURN_END_AGAIN
        session_id = _first_text(
            payload, "conversation_id", "conversationId", "session_id", "sessionId"
        )
        return HookEvent(
            hook_type,
            name,
            folder=_first_text(payload, *self.folder_keys),
            session=f"{self.name}/{session_id}",
            turn=_first_text(payload, "prompt_id", "turn_id", "generation_id"),
            prompt=_first_text(payload, "prompt"),
            transcript=_first_text(payload, "transcript_path", "transcriptPath"),
            is_resumed=_first_text(payload, "source") == "resume",
            is_compacted=_first_text(payload, "source") == "compact" or name in _COMPACTION_EVENTS,
            subagent=_first_text(payload, "agent_id"),
            tool_input=payload.get("tool_input"),
            has_background=_has_running_task(payload.get("background_tasks")),
        )

    def reply(self, event: HookEvent, reply: Reply) -> Mapping[str, object]:
        """Return the JSON object that the hook prints. If it is empty, nothing is printed."""
        output: dict[str, object] = {}
        if reply.context:
            output["hookSpecificOutput"] = {
                "hookEventName": event.name,
                "additionalContext": reply.context,
            }
        if reply.warning:
            output["systemMessage"] = reply.warning
        return output


def folder(variable: str, default: str) -> Path:
    """Return the folder that an environment variable names, or else the default."""
    return Path(os.environ.get(variable) or default).expanduser()


def config_folder() -> Path:
    """Return the folder in which command-line programs keep their settings."""
    if sys.platform == "win32":
        return folder("APPDATA", "~/AppData/Roaming")
    return folder("XDG_CONFIG_HOME", "~/.config")


def app_folder() -> Path:
    """Return the folder in which desktop programs keep their settings."""
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support"
    return config_folder()


def _has_running_task(tasks: object) -> bool:
    if not isinstance(tasks, list):
        return False
    statuses = (task.get("status") if isinstance(task, dict) else None for task in tasks)
    return any(status not in _FINISHED_STATUSES for status in statuses)


def _first_text(payload: Mapping[str, Any], *keys: str) -> str:
    """Return the value of the first of these keys that has one. Of a list, take the first item."""
    for key in keys:
        value = payload.get(key)
        if not value:
            continue
        if isinstance(value, list):
            return str(value[0])
        return str(value)
    return ""
