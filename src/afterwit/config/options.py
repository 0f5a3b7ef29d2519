"""The keys of `config.toml`: what each is for, and which values it takes."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

SMALLEST_TASK = 3000  # Tokens. About half of that is the instructions.


class Option(NamedTuple):
    """One key of `config.toml`. `parse` takes the value as typed, and raises ValueError with what it expects."""

    key: str
    default: str
    parse: Callable[[str], str | int]
    help: str
    variable: str = ""
    is_for_agents: bool = False  # It has no say in what is kept, sent, run or spent.


def _count(text: str) -> int:
    if not text.strip().isdecimal() or int(text) < 1:
        raise ValueError("a whole number above 0")
    return int(text)


def _task_size(text: str) -> int:
    if not text.strip().isdecimal() or int(text) < SMALLEST_TASK:
        raise ValueError(f"a whole number of at least {SMALLEST_TASK}")
    return int(text)


def _profile(text: str) -> str:
    name = text.strip().lower()
    if len(name) > 40 or not all(character.isalnum() or character in "-_. " for character in name):
        raise ValueError("a short name of letters, digits and dashes")
    return name


def _mode(text: str) -> str:
    if (mode := text.strip().lower()) not in ("private", "branch", "off"):
        raise ValueError("private, branch or off")
    return mode


def _switch(text: str) -> str:
    if not (
        state := {"on": "on", "true": "on", "off": "off", "false": "off"}.get(text.strip().lower())
    ):
        raise ValueError("on or off")
    return state


def _model(text: str) -> str:
    if (name := text.strip()).lower() in ("off", "none", "false"):
        return "off"
    if not (Path(name).expanduser().is_absolute() or re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name)):
        raise ValueError(
            "a name on the Hugging Face hub (owner/model), the full path of a folder, or off"
        )
    return name


def _url(text: str) -> str:
    if text and not re.fullmatch(r"https?://[^\s/@]+(?:/\S*)?", text.strip()):
        raise ValueError("an http or https address with no password in it")
    return text.strip()


OPTIONS = {
    option.key: option
    for option in (
        Option(
            "drive",
            "~/agent-memory",
            str,
            "The git repository that holds the memory",
            "AFTERWIT_DRIVE",
        ),
        Option(
            "profile",
            "",
            _profile,
            "Keeps what is written here to machines of this name",
            "AFTERWIT_PROFILE",
        ),
        Option(
            "prime.max_tokens",
            "1500",
            _count,
            "The size of the context block, at 4 bytes a token",
            is_for_agents=True,
        ),
        Option(
            "recall.model",
            "Xenova/all-MiniLM-L6-v2",
            _model,
            "An ONNX model's name or folder; or off",
        ),
        Option(
            "recall.at_prompt",
            "on",
            _switch,
            "Brings up, at each prompt, relevant entries that prime left out",
            is_for_agents=True,
        ),
        Option(
            "code.index",
            "on",
            _switch,
            "Builds a project's code index at its first prompt",
            is_for_agents=True,
        ),
        Option("dream.daily", "on", _switch, "Hooks start a dream each day"),
        Option("dream.url", "", _url, "An OpenAI-compatible endpoint for dreams, up to /v1"),
        Option("dream.command", "", str.strip, "Or claude, codex, gemini, opencode or a command"),
        Option("dream.model", "", str.strip, "The model's name there"),
        Option("dream.daily_tokens", "60000", _count, "The most that the model may use in a day"),
        Option(
            "dream.task_tokens",
            "30000",
            _task_size,
            "The largest batch that a model is given",
            is_for_agents=True,
        ),
        Option(
            "dream.timeout", "600", _count, "Seconds to wait for one answer", is_for_agents=True
        ),
        Option(
            "checkpoints.mode", "private", _mode, "private; branch, to commit each turn too; or off"
        ),
        Option("checkpoints.keep", "20", _count, "How many turns can be undone"),
        Option("checkpoints.max_file_mb", "50", _count, "A larger file is skipped"),
        Option(
            "checkpoints.max_folder_files",
            "20000",
            _count,
            "A fuller folder is skipped, unless git tracks it",
        ),
        Option(
            "checkpoints.max_store_mb",
            "2000",
            _count,
            "Past this size, a project's oldest turns are let go",
        ),
    )
}
