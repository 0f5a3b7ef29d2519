"""From an entry as it was written to what is run or reached; and the way to speak of that without its secrets."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from afterwit.errors import BadFile
from afterwit.gateway.config import Listed
from afterwit.screen.masking import mask

BEHIND_A_GATEWAY = "AFTERWIT_BEHIND_A_GATEWAY"  # An afterwit that is listed as a server opens no gateway of its own.
_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
_SECRETIVE = re.compile(r"token|secret|passw|credential|auth(?!_sock|ority)|cookie|(?:^|[_-]|api)key", re.IGNORECASE)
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
        self._secrets: set[str] = set()

    def target(self) -> Program | Endpoint:
        entry = self._listed.entry
        if url := entry.get("url") or entry.get("httpurl") or entry.get("serverurl"):
            if str(entry.get("type")).lower() == "sse" or not re.match("https?://", address := self._text(url, "url")):
                raise self._bad("`url` must be the http or https address of a Streamable HTTP server")
            return Endpoint(address, self._table("headers"))
        arguments = entry.get("args") or []
        if not entry.get("command") or not isinstance(arguments, list):
            raise self._bad("it needs a `command`, with `args` as an array; or a `url`")
        # A server gets the secrets that its entry names, and not all that the host happens to have.
        env = {name: value for name, value in os.environ.items() if not _SECRETIVE.search(name)}
        env |= {**self._table("env"), BEHIND_A_GATEWAY: "1"}
        folder = self._folder / Path(self._text(entry.get("cwd") or ".", "cwd")).expanduser()
        if not folder.is_dir():
            raise self._bad(f"its `cwd`, {folder}, is no folder")
        command = os.path.expanduser(self._text(entry["command"], "command"))  # noqa: PTH111 - it keeps a "./".
        is_a_path = "/" in command or os.sep in command
        if not (program := shutil.which(folder / command if is_a_path else command, path=env.get("PATH"))):
            raise self._bad(f"the command {command!r} was not found")
        return Program([str(program), *(self._text(each, "args") for each in arguments)], env, folder)

    def description(self) -> str:
        """What will run, with no variable filled in."""
        entry = self._listed.entry
        if self._listed.is_disabled:
            return "nothing: it turns off the server of this name"
        arguments = entry.get("args") if isinstance(entry.get("args"), list) else []
        words = [entry.get(key) for key in ("url", "httpurl", "serverurl", "command") if entry.get(key)]
        extras = [f"in {entry['cwd']}"] if entry.get("cwd") else []
        for table in (entry[key] for key in ("env", "headers") if isinstance(entry.get(key), dict)):
            extras += (f"with {name}={_shown(name, str(value))}" for name, value in table.items())
        return mask(", ".join([shlex.join(map(str, [*words, *(arguments or [])])), *extras]))

    def masked(self, text: str) -> str:
        """A server's complaint may quote what it was given."""
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = text.replace(secret, "<masked>")
        return mask(text)

    def _table(self, key: str) -> dict[str, str]:
        if not isinstance(table := self._listed.entry.get(key) or {}, Mapping):
            raise self._bad(f"`{key}` must be an object")
        filled = {name: self._text(value, key) for name, value in table.items()}
        for value in filled.values():
            self._secrets.update(part for part in (value, *value.split()[1:]) if len(part) >= _SHORTEST_SECRET)
        return filled

    def _text(self, value: object, key: str) -> str:
        if isinstance(value, list | dict) or value is None:
            raise self._bad(f"`{key}` holds something other than text")
        return _VARIABLE.sub(self._filled, str(value).lower() if isinstance(value, bool) else str(value))

    def _filled(self, variable: re.Match[str]) -> str:
        name, default = variable.groups()
        if name == "workspaceFolder":
            return str(self._folder)
        if not (value := os.environ.get(name)) and default is not None:
            return default
        if value is None:
            raise self._bad(f"the variable {name} is not set")
        if len(value) >= _SHORTEST_SECRET and not Path(value).is_absolute():
            self._secrets.add(value)
        return value

    def _bad(self, cause: str) -> BadFile:
        return BadFile(f"{cause[0].upper()}{cause[1:]} (in {self._listed.origin}).")


def _shown(name: str, value: str) -> str:
    return "<masked>" if _SECRETIVE.search(name) and not _VARIABLE.search(value) else shlex.quote(value)
