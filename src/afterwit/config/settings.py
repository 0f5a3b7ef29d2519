"""Where things live and which options are set."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

from afterwit.config.options import OPTIONS, Option
from afterwit.system import files
from afterwit.system.errors import BadFile, BadInput


class Choice(NamedTuple):
    """An option's value, and where it came from."""

    value: str | int
    origin: str


class CheckpointOptions(NamedTuple):
    mode: str
    keep: int
    max_file_bytes: int
    max_folder_files: int
    max_store_bytes: int


class DreamOptions(NamedTuple):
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


class Settings(NamedTuple):
    home: Path
    drive: Path
    profile: str
    prime_tokens: int
    model: str
    recalls_at_prompt: bool
    indexes_code: bool
    promotion: bool
    checkpoints: CheckpointOptions
    dream: DreamOptions

    @classmethod
    def load(cls, drive: str | Path | None = None) -> Settings:
        values = {key: choice.value for key, choice in choices().items()}
        # A stored path cannot depend on the folder that a hook happens to start in.
        configured = Path.home() / Path(str(values["drive"])).expanduser()
        return cls(
            home=home(),
            drive=(Path(drive).expanduser() if drive else configured).resolve(),
            profile=str(values["profile"]),
            prime_tokens=int(values["prime.max_tokens"]),
            model=str(values["recall.model"]),
            recalls_at_prompt=values["recall.at_prompt"] == "on",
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
    return Path(os.environ.get("AFTERWIT_HOME") or "~/.afterwit").expanduser().absolute()


def promotion_is_on() -> bool:
    """Not a key of `config.toml`, which an agent could set for itself with `afterwit config`."""
    return "1" in (
        os.environ.get("AFTERWIT_MCP_PROMOTE"),
        os.environ.get("DEVIN_MEMORY_MCP_PROMOTE"),
    )


def config_file() -> Path:
    return home() / "config.toml"


def choices() -> dict[str, Choice]:
    """Every option, from the environment, else the file, else its default."""
    stored = _flattened(_read())
    return {key: _choose(option, stored) for key, option in OPTIONS.items()}


def option(key: str) -> Option:
    if key.lower() not in OPTIONS:
        raise BadInput(
            f"There is no setting named {key!r}. The settings are: {', '.join(OPTIONS)}."
        )
    return OPTIONS[key.lower()]


def store(key: str, text: str | None) -> None:
    """Set one key, or with None unset it, and keep the rest of the file as it is."""
    import tomlkit

    chosen, path = option(key), config_file()
    _read()  # Refuses a file that is broken.
    before = files.decode(path.read_bytes(), path) if path.exists() else ""
    document = tomlkit.parse(before.removeprefix(files.BOM))
    *sections, name = chosen.key.split(".")
    table: Any = document
    for section in sections:
        table = table.setdefault(_as_spelled(section, table), tomlkit.table())
    if text is None:
        table.pop(_as_spelled(name, table), None)
    else:
        table[_as_spelled(name, table)] = _parse(chosen, _anchored(chosen, text), chosen.key)
    files.private_folder(path.parent)
    bom = files.BOM if before.startswith(files.BOM) else ""
    files.replace(path.resolve(), (bom + tomlkit.dumps(document)).encode())


def unknown_keys() -> list[str]:
    return sorted(_flattened(_read()).keys() - OPTIONS.keys())


def _choose(option: Option, stored: dict[str, object]) -> Choice:
    if option.variable and (text := os.environ.get(option.variable)):
        return Choice(_parse(option, _anchored(option, text), option.variable), option.variable)
    if stored.get(option.key, "") != "":
        return Choice(
            _parse(option, str(stored[option.key]), f"{option.key} in {config_file()}"),
            "config.toml",
        )
    return Choice(option.parse(option.default), "default")


def _anchored(option: Option, text: str) -> str:
    """A path that was typed in a shell is relative to that shell's folder."""
    is_path = option.key == "drive" or (
        option.key == "recall.model" and text != "off" and Path(text).is_dir()
    )
    return str(Path(text).absolute()) if is_path and text and not text.startswith("~") else text


def _parse(option: Option, text: str, place: str) -> str | int:
    try:
        return option.parse(text)
    except ValueError as expected:
        raise BadInput(f"{place} must be {expected}, not {text!r}.") from None


def _as_spelled(name: str, table: dict[str, Any]) -> str:
    return next((key for key in table if key.lower() == name), name)


def _read() -> dict[str, Any]:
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
    flat: dict[str, object] = {}
    for key, value in table.items():
        name = prefix + key.lower()
        flat |= _flattened(value, f"{name}.") if isinstance(value, dict) else {name: value}
    return flat
