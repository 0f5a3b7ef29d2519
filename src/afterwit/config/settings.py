"""Where things live and which options are set."""

import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

from afterwit.config.home import home_folder
from afterwit.config.options import OPTIONS, Option, split_list
from afterwit.system import files
from afterwit.system.errors import BadFile, BadInput


class Choice(NamedTuple):
    """An option's value, and where it came from."""

    value: str | int
    origin: str


class CheckpointOptions(NamedTuple):
    """The `checkpoints.*` options, with sizes in bytes."""

    mode: str
    keep: int
    max_file_bytes: int
    max_folder_files: int
    max_store_bytes: int


class DreamOptions(NamedTuple):
    """The `dream.*` options. `seconds` is how long to wait for one answer."""

    is_daily: bool
    url: str
    command: str
    model: str
    seconds: int
    daily_tokens: int
    task_tokens: int

    @property
    def has_a_model(self) -> bool:
        return bool(self.url or self.command)


class HistoryOptions(NamedTuple):
    """The `history.*` options."""

    is_on: bool
    is_paused: bool  # It is off for this process alone, so nothing is to be deleted.
    excluded: tuple[str, ...]  # Folders, and addresses of remotes.
    keeps: bool


class Settings(NamedTuple):
    """Every setting, parsed. `home` is afterwit's own folder, not the user's."""

    home: Path
    drive: Path
    profile: str
    prime_tokens: int
    model: str
    recalls_at_prompt: bool
    recalls_at_file: bool
    shows_status: bool
    indexes_code: bool
    promotion: bool
    checkpoints: CheckpointOptions
    dream: DreamOptions
    history: HistoryOptions

    @classmethod
    def load(cls, drive: str | Path | None = None) -> "Settings":
        """Return the current settings. `drive`, if given, overrides the configured one."""
        chosen = choices()
        values = {key: choice.value for key, choice in chosen.items()}
        # A stored path cannot depend on the folder that a hook happens to start in.
        drive_path = Path.home() / Path(str(values["drive"])).expanduser()
        if drive:
            drive_path = Path(drive).expanduser()
        return cls(
            home=home(),
            drive=drive_path.resolve(),
            profile=str(values["profile"]),
            prime_tokens=int(values["prime.max_tokens"]),
            model=str(values["recall.model"]),
            recalls_at_prompt=values["recall.at_prompt"] == "on",
            recalls_at_file=values["recall.at_file"] == "on",
            history=HistoryOptions(
                is_on=values["history.index"] == "on",
                is_paused=chosen["history.index"] == Choice("off", "AFTERWIT_HISTORY"),
                excluded=tuple(filter(None, str(values["history.exclude"]).split(", "))),
                keeps=values["history.keep"] == "on",
            ),
            shows_status=values["status.line"] == "on",
            indexes_code=values["code.index"] == "on",
            promotion=promotion_is_on(),
            dream=DreamOptions(
                is_daily=values["dream.daily"] == "on",
                url=str(values["dream.url"]),
                command=str(values["dream.command"]),
                model=str(values["dream.model"]),
                seconds=int(values["dream.timeout"]),
                daily_tokens=int(values["dream.daily_tokens"]),
                task_tokens=int(values["dream.task_tokens"]),
            ),
            checkpoints=CheckpointOptions(
                mode=str(values["checkpoints.mode"]),
                keep=int(values["checkpoints.keep"]),
                max_file_bytes=int(values["checkpoints.max_file_mb"]) * 1_000_000,
                max_folder_files=int(values["checkpoints.max_folder_files"]),
                max_store_bytes=int(values["checkpoints.max_store_mb"]) * 1_000_000,
            ),
        )


def home() -> Path:
    """Return the folder in which afterwit keeps its settings, state and caches."""
    return Path(home_folder()).absolute()


def promotion_is_on() -> bool:
    """Return whether the user lets agents approve and release held entries.

    This is not a key of `config.toml`, which an agent could set for itself with `afterwit config`.
    """
    variables = ("AFTERWIT_MCP_PROMOTE", "DEVIN_MEMORY_MCP_PROMOTE")
    return any(os.environ.get(variable) == "1" for variable in variables)


def config_file() -> Path:
    return home() / "config.toml"


def choices() -> dict[str, Choice]:
    """Return every option's value: from the environment, else the file, else its default."""
    stored = _flattened(_read_file())
    return {key: _choose(option, stored) for key, option in OPTIONS.items()}


def option(key: str) -> Option:
    """Return the option with this key, in any case. Raise BadInput if there is none."""
    if key.lower() not in OPTIONS:
        raise BadInput(
            f"There is no setting named {key!r}. The settings are: {', '.join(OPTIONS)}."
        )
    return OPTIONS[key.lower()]


def store(key: str, text: str | None) -> None:
    """Set one key, or with None unset it, and keep the rest of the file as it is."""
    import tomlkit

    chosen = option(key)
    path = config_file()
    _read_file()  # Refuses a file that is broken.
    old_text = ""
    if path.exists():
        old_text = files.decode(path.read_bytes(), path)
    document = tomlkit.parse(old_text.removeprefix(files.BOM))

    *sections, name = chosen.key.split(".")
    table: Any = document
    for section in sections:
        table = table.setdefault(_as_spelled(section, table), tomlkit.table())
    if text is None:
        table.pop(_as_spelled(name, table), None)
    else:
        table[_as_spelled(name, table)] = _parse(
            chosen, _with_absolute_path(chosen, text), chosen.key
        )

    new_text = tomlkit.dumps(document)
    if old_text.startswith(files.BOM):
        new_text = files.BOM + new_text
    files.private_folder(path.parent)
    files.replace(path.resolve(), new_text.encode())


def unknown_keys() -> list[str]:
    """Return the keys in `config.toml` that name no option."""
    return sorted(_flattened(_read_file()).keys() - OPTIONS.keys())


def _choose(option: Option, stored: dict[str, object]) -> Choice:
    if option.variable and os.environ.get(option.variable):
        text = _with_absolute_path(option, os.environ[option.variable])
        return Choice(_parse(option, text, option.variable), option.variable)
    if stored.get(option.key, "") != "":
        source = f"{option.key} in {config_file()}"
        value = stored[option.key]
        text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        return Choice(_parse(option, text, source), "config.toml")
    return Choice(option.parse(option.default), "default")


def _with_absolute_path(option: Option, text: str) -> str:
    """Return a value with a relative path made absolute, and any other value as it is.

    A path that was typed in a shell is relative to that shell's folder.
    """
    if option.key == "history.exclude":
        return ", ".join(map(_absolute_if_a_folder, split_list(text)))
    is_model_folder = option.key == "recall.model" and text != "off" and Path(text).is_dir()
    is_path = option.key == "drive" or is_model_folder
    if is_path and text and not text.startswith("~"):
        return str(Path(text).absolute())
    return text


def _absolute_if_a_folder(name: str) -> str:
    return str(Path(name).resolve()) if Path(name).is_dir() else name


def _parse(option: Option, text: str, source: str) -> str | int:
    try:
        return option.parse(text)
    except ValueError as expected:
        raise BadInput(f"{source} must be {expected}, not {text!r}.") from None


def _as_spelled(name: str, table: dict[str, Any]) -> str:
    """Return a key in the case in which the table has it, if it does."""
    return next((key for key in table if key.lower() == name), name)


def _read_file() -> dict[str, Any]:
    path = config_file()
    if not path.exists():
        return {}
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    try:
        return tomllib.loads(files.decode(path.read_bytes(), path).removeprefix(files.BOM))
    except tomllib.TOMLDecodeError as error:
        raise BadFile(f"{path} is not valid TOML: {error}. Correct it in an editor.") from None


def _flattened(table: dict[str, Any], prefix: str = "") -> dict[str, object]:
    """Return the values of nested tables by their dotted, lower-case keys."""
    flat: dict[str, object] = {}
    for key, value in table.items():
        name = prefix + key.lower()
        if isinstance(value, dict):
            flat.update(_flattened(value, f"{name}."))
        else:
            flat[name] = value
    return flat
