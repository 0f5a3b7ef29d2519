"""The keys of `config.toml`: what each is for, and which values it takes."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

SMALLEST_TASK = 3000  # Tokens. About half of that is the instructions.


class Option(NamedTuple):
    """One key of `config.toml`.

    `parse` takes the value as typed. For a bad one it raises ValueError, whose message says what
    it expects.
    """

    key: str
    default: str
    parse: Callable[[str], str | int]
    help: str
    variable: str = ""  # The environment variable that overrides it, if any.
    is_for_agents: bool = False  # Only if it has no say in what is kept, sent, run or spent.


def _parse_count(text: str) -> int:
    if not text.strip().isdecimal() or int(text) < 1:
        raise ValueError("a whole number above 0")
    return int(text)


def _parse_task_size(text: str) -> int:
    if not text.strip().isdecimal() or int(text) < SMALLEST_TASK:
        raise ValueError(f"a whole number of at least {SMALLEST_TASK}")
    return int(text)


def _parse_profile(text: str) -> str:
    name = text.strip().lower()
    is_plain = all(character.isalnum() or character in "-_. " for character in name)
    if len(name) > 40 or not is_plain:
        raise ValueError("a short name of letters, digits and dashes")
    return name


def _parse_mode(text: str) -> str:
    mode = text.strip().lower()
    if mode not in ("private", "branch", "off"):
        raise ValueError("private, branch or off")
    return mode


def _parse_switch(text: str) -> str:
    word = text.strip().lower()
    if word in ("on", "true"):
        return "on"
    if word in ("off", "false"):
        return "off"
    raise ValueError("on or off")


def _parse_model(text: str) -> str:
    name = text.strip()
    if name.lower() in ("off", "none", "false"):
        return "off"
    is_full_path = Path(name).expanduser().is_absolute()
    is_hub_name = re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name)
    if not (is_full_path or is_hub_name):
        raise ValueError(
            "a name on the Hugging Face hub (owner/model), the full path of a folder, or off"
        )
    return name


def split_list(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _parse_projects(text: str) -> str:
    names = split_list(text)
    for name in names:
        is_an_address = re.match(r"\w+://|[\w@-]+(\.[\w-]+)+[:/].", name)
        if "*" in name:
            raise ValueError("free of `*`: a folder or an owner covers all that is below it")
        if not (is_an_address or Path(name).expanduser().is_absolute()):
            raise ValueError("folders or addresses of remotes, with commas between")
    return ", ".join(names)


def _parse_url(text: str) -> str:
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
            variable="AFTERWIT_DRIVE",
        ),
        Option(
            "profile",
            "",
            _parse_profile,
            "Keeps what is written here to machines of this name",
            variable="AFTERWIT_PROFILE",
        ),
        Option(
            "prime.max_tokens",
            "1500",
            _parse_count,
            "The size of the context block, at 4 bytes a token",
            is_for_agents=True,
        ),
        Option(
            "recall.model",
            "Xenova/all-MiniLM-L6-v2",
            _parse_model,
            "An ONNX model's name or folder; or off",
        ),
        Option(
            "recall.at_prompt",
            "on",
            _parse_switch,
            "Brings up the notes and past decisions that a prompt is about",
            is_for_agents=True,
        ),
        Option(
            "recall.at_file",
            "on",
            _parse_switch,
            "Brings up those about a file, when the agent first opens it",
            is_for_agents=True,
        ),
        Option(
            "status.line",
            "on",
            _parse_switch,
            "Shows a line in the agent when something is saved, recalled or waiting",
            variable="AFTERWIT_STATUS_LINE",
        ),
        Option(
            "history.index",
            "on",
            _parse_switch,
            "Indexes past sessions and commit messages",
            variable="AFTERWIT_HISTORY",
        ),
        Option(
            "history.exclude",
            "",
            _parse_projects,
            "Projects without history: folders or remotes, with commas between",
        ),
        Option(
            "history.keep",
            "off",
            _parse_switch,
            "Keeps a session after its host deletes the transcript",
        ),
        Option(
            "code.index",
            "on",
            _parse_switch,
            "Builds a project's code index at its first prompt",
            is_for_agents=True,
        ),
        Option("dream.daily", "on", _parse_switch, "Hooks start a dream each day"),
        Option("dream.url", "", _parse_url, "An OpenAI-compatible endpoint for dreams, up to /v1"),
        Option("dream.command", "", str.strip, "Or claude, codex, gemini, opencode or a command"),
        Option("dream.model", "", str.strip, "The model's name there"),
        Option(
            "dream.daily_tokens", "60000", _parse_count, "The most that the model may use in a day"
        ),
        Option(
            "dream.task_tokens",
            "30000",
            _parse_task_size,
            "The largest batch that a model is given",
            is_for_agents=True,
        ),
        Option(
            "dream.timeout",
            "600",
            _parse_count,
            "Seconds to wait for one answer",
            is_for_agents=True,
        ),
        Option(
            "checkpoints.mode",
            "private",
            _parse_mode,
            "private; branch, to commit each turn too; or off",
        ),
        Option("checkpoints.keep", "20", _parse_count, "How many turns can be undone"),
        Option("checkpoints.max_file_mb", "50", _parse_count, "A larger file is skipped"),
        Option(
            "checkpoints.max_folder_files",
            "20000",
            _parse_count,
            "A fuller folder is skipped, unless git tracks it",
        ),
        Option(
            "checkpoints.max_store_mb",
            "2000",
            _parse_count,
            "Past this size, a project's oldest turns are let go",
        ),
    )
}
