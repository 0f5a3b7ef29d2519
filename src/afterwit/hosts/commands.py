"""The commands that a user can type inside an agent, in each host's form.

The prompt hook carries out those that only the user may ask for. For the others, the agent is told
what to do.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from afterwit.hosts.wiring import OwnFile

_MARK = "Written by afterwit, which replaces this file when it is set up again."
_BY_THE_HOOK = (
    "afterwit's hook does this itself, and tells you what came of it in a line that begins with "
    "`afterwit:`. Do as that line says; if it asks for nothing, pass it on in a sentence. "
)


class Command(NamedTuple):
    name: str
    description: str
    arguments: str  # As a hint to the user.
    instructions: str


COMMANDS = (
    Command(
        "undo",
        "Take back what the last turn did to the files",
        "[ID | redo | which turn]",
        f"{_BY_THE_HOOK}If there is none, change nothing: show the user what "
        "`afterwit checkpoints --all` prints, and ask which turn to undo.",
    ),
    Command(
        "remember",
        "Save a note for later sessions",
        "[the note]",
        "Call afterwit's `retain` with what the user gave, in their own words, and say what came "
        "of it. If they gave nothing, save the few things from this session that a later one "
        "would need.",
    ),
    Command(
        "review",
        "See the notes that wait for your yes, and settle them",
        "[accept CODE | reject CODE]",
        f"{_BY_THE_HOOK}If there is none, the hook is not running: tell the user to run "
        "`afterwit review` in a terminal. You cannot see or settle these notes.",
    ),
    Command(
        "dream",
        "Learn from past sessions, and tidy the memory",
        "",
        "Call afterwit's `dream` with no arguments, follow the task's instructions, and call it "
        "again with your answer. Go on until the task is {}, but after five tasks ask the user "
        "first. Then say briefly what was learned and changed.",
    ),
    Command(
        "handoff",
        "Go on with the last session's work, whichever agent it was with",
        "[SESSION]",
        "Call afterwit's `history` with `session`: the one that the user named, or else `latest`. "
        "Say in two lines where that work stands, check that against the files, and go on with it.",
    ),
)


def as_markdown(folder: Path, prefix: str = "") -> list[OwnFile]:
    """Return the command files of Claude Code and OpenCode."""
    files = []
    for command in COMMANDS:
        fields = {
            "description": command.description,
            "argument-hint": command.arguments,
            "disable-model-invocation": True,
        }
        text = _front_matter(fields) + _template(command, "$ARGUMENTS")
        files.append(OwnFile(folder / f"{prefix}{command.name}.md", text, _MARK))
    return files


def as_toml(folder: Path) -> list[OwnFile]:
    """Return the command files of Gemini CLI."""
    files = []
    for command in COMMANDS:
        description = json.dumps(command.description)
        prompt = json.dumps(_template(command, "{{args}}"))
        text = f"# {_MARK}\ndescription = {description}\nprompt = {prompt}\n"
        files.append(OwnFile(folder / f"{command.name}.toml", text, _MARK))
    return files


def as_skills(folder: Path, prefix: str = "") -> list[OwnFile]:
    """Return the skills of Codex. They cost no context until the user names one."""
    files = []
    for command in COMMANDS:
        name = prefix + command.name
        skill = folder / name.replace(":", "-")
        fields = {"name": name, "description": command.description}
        policy = f"# {_MARK}\npolicy:\n  allow_implicit_invocation: false\n"
        files += [
            OwnFile(skill / "SKILL.md", f"{_front_matter(fields)}{command.instructions}\n", _MARK),
            OwnFile(skill / "agents/openai.yaml", policy, _MARK),
        ]
    return files


def _front_matter(fields: Mapping[str, object]) -> str:
    lines = (f"{key}: {json.dumps(value)}\n" for key, value in fields.items() if value)
    return f"---\n# {_MARK}\n{''.join(lines)}---\n"


def _template(command: Command, arguments: str) -> str:
    """Return the prompt that a command stands for.

    Some hosts give the hook and the transcript only this. So it begins with what was typed, and the
    rest is in a tag, which keeps it from counting as the user's words.
    """
    return (
        f"/afterwit:{command.name} {arguments}\n\n"
        f"<afterwit-command>\n{command.instructions}\n</afterwit-command>\n"
    )
