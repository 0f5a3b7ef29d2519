"""From an entry as it was written to what is run or reached; and the way to speak of that without its secrets."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from afterwit.gateway.config import Listed
from afterwit.screen.masking import mask
from afterwit.system.errors import BadFile

BEHIND_A_GATEWAY = "AFTERWIT_BEHIND_A_GATEWAY"  # An afterwit that is listed as a server opens no gateway of its own.
_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
_SECRETIVE = re.compile(
    r"token|secret|passw|credential|auth(?!_sock|ority)|cookie|(?:^|[_-]|api)key", re.IGNORECASE
)
_BARE_WORD = re.compile(r"(?:Bearer )?\w[\w+/=.:@?-]*", re.ASCII)
_SHORTEST_SECRET = 6


class Program(NamedTuple):
    command: list[str]
    env: dict[str, str]
    folder: Path


class Endpoint(NamedTuple):
    url: str
    headers: dict[str, str]


class Launch:
    def __init__(self, listed: Listed, folder: Path) -> None:
        self._listed, self._folder = listed, folder
        self._url = next(filter(None, map(listed.entry.get, ("url", "httpurl", "serverurl"))), "")
        self._secrets: set[str] = set()

    def target(self) -> Program | Endpoint:
        return self._endpoint() if self._url else self._program()

    def description(self) -> str:
        """What will run, with no variable filled in. Only a bare word is masked, or a mask could hide a command."""
        entry = self._listed.entry
        if self._listed.is_disabled:
            return "turns off the server of this name"
        arguments = entry["args"] if isinstance(entry.get("args"), list) else []
        words = [self._url] if self._url else [entry.get("command", ""), *arguments]
        parts = [
            f"{'connects to' if self._url else 'runs'} {' '.join(_shown('', str(word)) for word in words)}"
        ]
        parts += [f"in {_shown('', str(entry['cwd']))}"] if entry.get("cwd") else []
        for table in (entry[key] for key in ("env", "headers") if isinstance(entry.get(key), dict)):
            parts += (
                f"with {_shown('', name)}={_shown(name, str(value))}"
                for name, value in table.items()
            )
        return ", ".join(parts)

    def masked(self, text: str) -> str:
        """A server's complaint may quote what it was given."""
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = text.replace(secret, "<masked>")
        return mask(text)

    def _endpoint(self) -> Endpoint:
        if str(self._listed.entry.get("type")).lower() == "sse":
            raise self._bad(
                "the SSE transport is not supported; give the server's Streamable HTTP address"
            )
        if not re.match("https?://", address := self._text(self._url, "url")):
            raise self._bad("`url` must be an http or https address")
        self._keep_secret(*re.findall(r"(?<==)[^&#]+|(?<=:)[^/@]+(?=@)", address))
        return Endpoint(
            address, {name: value.strip() for name, value in self._table("headers").items()}
        )

    def _program(self) -> Program:
        entry, is_the_projects = self._listed.entry, bool(self._listed.project)
        if not entry.get("command") or not isinstance(written := entry.get("args") or [], list):
            raise self._bad("it needs a `command`, with `args` as an array; or a `url`")
        # A server gets the secrets that its entry names, and not all that the host happens to have.
        env = {name: value for name, value in os.environ.items() if not _SECRETIVE.search(name)}
        if not (is_the_projects or entry.get("cwd")):
            env["PYTHONSAFEPATH"] = (
                "1"  # Or `python -m server` would run a cloned project's module of that name.
            )
        env |= {**self._table("env"), BEHIND_A_GATEWAY: "1"}
        folder = self._folder / Path(self._text(entry.get("cwd") or ".", "cwd")).expanduser()
        if not folder.is_dir():
            raise self._bad(f"its `cwd`, {folder}, is no folder")
        command, *arguments = (
            _at_home(self._text(each, "args")) for each in (entry["command"], *written)
        )
        command = command.strip()
        for flag, value in pairwise(part for each in arguments for part in each.split("=", 1)):
            self._keep_secret(value if _SECRETIVE.search(flag) else "")
        start = folder if is_the_projects or entry.get("cwd") else Path.home()
        is_a_path = "/" in command or os.sep in command
        if not (
            program := shutil.which(start / command if is_a_path else command, path=env.get("PATH"))
        ):
            hint = "; its arguments go in `args`" if " " in command else ""
            raise self._bad(f"the command {command!r} was not found{hint}")
        return Program([str(program), *arguments], env, folder)

    def _keep_secret(self, *values: str) -> None:
        self._secrets.update(value for value in values if len(value) >= _SHORTEST_SECRET)

    def _table(self, key: str) -> dict[str, str]:
        if not isinstance(table := self._listed.entry.get(key) or {}, Mapping):
            raise self._bad(f"`{key}` must be an object")
        filled = {name: self._text(value, f"{key}.{name}") for name, value in table.items()}
        for value in filled.values():
            self._keep_secret(value, *value.split()[1:])
        return filled

    def _text(self, value: object, key: str) -> str:
        if isinstance(value, list | dict) or value is None:
            raise self._bad(f"`{key}` holds something other than text")
        return _VARIABLE.sub(
            self._filled, str(value).lower() if isinstance(value, bool) else str(value)
        )

    def _filled(self, variable: re.Match[str]) -> str:
        name, default = variable.groups()
        if name == "workspaceFolder":
            return str(self._folder)
        if not (value := os.environ.get(name)) and default is not None:
            return default
        if value is None:
            raise self._bad(f"the variable {name} is not set")
        self._keep_secret("" if Path(value).is_absolute() else value)
        return value

    def _bad(self, cause: str) -> BadFile:
        return BadFile(f"{cause[0].upper()}{cause[1:]} (in {self._listed.origin}).")


def _at_home(word: str) -> str:
    return str(Path.home()) + word[1:] if word == "~" or word.startswith("~/") else word


def _shown(name: str, value: str) -> str:
    if _BARE_WORD.fullmatch(value):
        return "<masked>" if _SECRETIVE.search(name) and "." not in value else mask(value)
    return shlex.quote(value) if value.isprintable() else ascii(value)
