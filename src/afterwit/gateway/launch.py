"""Turning a server's entry into a command or an address, and showing it without its secrets."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from afterwit.gateway import environment, project_code
from afterwit.gateway.config import ServerEntry
from afterwit.screen.masking import mask
from afterwit.system import programs
from afterwit.system.errors import BadFile

# Set for every server, so that an afterwit that is listed as one opens no gateway of its own.
BEHIND_A_GATEWAY = "AFTERWIT_BEHIND_A_GATEWAY"

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")  # ${A}, ${env:A} or ${A:-default}
_SECRET_NAME = re.compile(
    r"token|secret|passw|credential|auth(?!_sock|ority)|cookie|(?:^|[_-]|api)key", re.IGNORECASE
)
_URL_SECRET = re.compile(r"(?<==)[^&#]+|(?<=:)[^/@]+(?=@)")  # A query's value, or a password.
_BARE_WORD = re.compile(r"(?:Bearer )?\w[\w+/=.:@?-]*", re.ASCII)
_MIN_SECRET_LENGTH = 6
_MAX_PORT = 65535


class Program(NamedTuple):
    """A server that is started here, and spoken to over stdio."""

    command: list[str]
    env: dict[str, str]
    folder: Path


class OAuthClient(NamedTuple):
    """A client that was registered by hand, for a server that lets none register itself."""

    id: str = ""
    secret: str = ""
    port: int = 0  # Of its redirect address.


class Endpoint(NamedTuple):
    """A server that is reached over Streamable HTTP."""

    url: str
    headers: dict[str, str]
    client: OAuthClient

    @property
    def has_its_own_credentials(self) -> bool:
        has_a_header = any(name.lower() == "authorization" for name in self.headers)
        return has_a_header or "@" in urlsplit(self.url).netloc


class Launch:
    """Fills in one entry, and remembers the secrets that went into it so that it can mask them."""

    def __init__(self, listed: ServerEntry, folder: Path) -> None:
        self._listed = listed
        self._entry = listed.entry
        self._folder = folder
        self._url = (
            listed.entry.get("url") or listed.entry.get("httpurl") or listed.entry.get("serverurl")
        )
        self._secrets: set[str] = set()

    def target(self) -> Program | Endpoint:
        """Return what to start or connect to. Raise `BadFile` if the entry is wrong."""
        if self._url:
            return self._endpoint()
        return self._program()

    def description(self) -> str:
        """Describe what will run, with no variable filled in, for the user to trust or not."""
        if self._listed.is_disabled:
            return "turns off the server of this name"
        parts = [self._describe_action()]
        if self._entry.get("cwd"):
            parts.append(f"in {_display(self._entry['cwd'])}")
        if self._listed.guest_of:
            parts.append("where it may take code from this project")
        for key in ("env", "headers", "oauth"):
            table = self._entry.get(key)
            if isinstance(table, dict):
                for name, value in table.items():
                    parts.append(f"with {_display(name)}={_display(value, name)}")
        return ", ".join(parts)

    def masked(self, text: str) -> str:
        """Mask the secrets in a server's error message, which may quote what it was given."""
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = text.replace(secret, "<masked>")
        return mask(text)

    def _describe_action(self) -> str:
        if self._url:
            return f"connects to {_display(self._url)}"
        words = [self._entry.get("command", "")]
        if isinstance(self._entry.get("args"), list):
            words += self._entry["args"]
        return f"runs {' '.join(map(_display, words))}"

    def _endpoint(self) -> Endpoint:
        if str(self._entry.get("type")).lower() == "sse":
            raise self._error(
                "the SSE transport is not supported; give the server's Streamable HTTP address"
            )
        url = self._expand(self._url, "url")
        if not re.match("https?://", url):
            raise self._error("`url` must be an http or https address")
        self._remember_secrets(*_URL_SECRET.findall(url))
        headers = {name: value.strip() for name, value in self._expand_table("headers").items()}
        return Endpoint(url, headers, self._oauth_client())

    def _oauth_client(self) -> OAuthClient:
        table = self._entry.get("oauth")
        if not isinstance(table, dict):
            return OAuthClient()
        client_id = self._expand(table.get("clientId", ""), "oauth.clientId")
        secret = self._expand(table.get("clientSecret", ""), "oauth.clientSecret")
        port = self._expand(table.get("callbackPort", 0), "oauth.callbackPort")
        if not port.isdecimal() or int(port) > _MAX_PORT:
            raise self._error("`oauth.callbackPort` must be a port's number")
        self._remember_secrets(secret)
        return OAuthClient(client_id, secret, int(port))

    def _program(self) -> Program:
        written_arguments = self._entry.get("args") or []
        if not self._entry.get("command") or not isinstance(written_arguments, list):
            raise self._error("it needs a `command`, with `args` as an array; or a `url`")
        env = self._environment()
        folder = self._working_folder()
        command = self._expand_argument(self._entry["command"]).strip()
        arguments = [self._expand_argument(argument) for argument in written_arguments]
        self._remember_secret_options(arguments)
        executable = self._find_executable(command, folder, env)
        return Program([executable, *arguments], env, folder)

    @property
    def _may_run_local_code(self) -> bool:
        """Whether it may run code from its working folder: if it is the project's, or names one."""
        return bool(self._listed.project or self._entry.get("cwd"))

    def _environment(self) -> dict[str, str]:
        env = environment.inherited()
        env.update(self._expand_table("env"))
        env[BEHIND_A_GATEWAY] = "1"
        return programs.on_path_alone(env)

    def _working_folder(self) -> Path:
        cwd = self._expand(self._entry.get("cwd") or ".", "cwd")
        base = Path.home()
        if self._listed.project or project_code.asks_for_the_project(self._entry):
            base = self._folder
        folder = base / Path(cwd).expanduser()
        if not folder.is_dir():
            raise self._error(f"its `cwd`, {folder}, is no folder")
        return folder

    def _find_executable(self, command: str, folder: Path, env: Mapping[str, str]) -> str:
        wanted: str | Path = command
        if "/" in command or os.sep in command:
            base = folder if self._may_run_local_code else Path.home()
            wanted = base / command
        executable = programs.find(str(wanted), env.get("PATH"))
        if not executable:
            hint = "; its arguments go in `args`" if " " in command else ""
            raise self._error(f"the command {command!r} was not found{hint}")
        return executable

    def _remember_secret_options(self, arguments: list[str]) -> None:
        """Remember the values of options like `--token VALUE` and `--token=VALUE`."""
        words = []
        for argument in arguments:
            words += argument.split("=", 1)
        for option, value in pairwise(words):
            if _SECRET_NAME.search(option):
                self._remember_secrets(value)

    def _remember_secrets(self, *values: str) -> None:
        self._secrets.update(value for value in values if len(value) >= _MIN_SECRET_LENGTH)

    def _expand_table(self, key: str) -> dict[str, str]:
        """Return `env` or `headers` with its variables filled in. Every value counts as secret."""
        table = self._entry.get(key) or {}
        if not isinstance(table, Mapping):
            raise self._error(f"`{key}` must be an object")
        expanded = {name: self._expand(value, f"{key}.{name}") for name, value in table.items()}
        for value in expanded.values():
            later_words = value.split()[1:]  # Such as the token of "Bearer TOKEN".
            self._remember_secrets(value, *later_words)
        return expanded

    def _expand_argument(self, argument: object) -> str:
        """Return a word of the command with its variables and a leading `~` filled in."""
        word = self._expand(argument, "args")
        if word == "~" or word.startswith("~/"):
            return str(Path.home()) + word[1:]
        return word

    def _expand(self, value: object, key: str) -> str:
        """Return a JSON scalar as text with its variables filled in. `key` is for the error."""
        if isinstance(value, list | dict) or value is None:
            raise self._error(f"`{key}` holds something other than text")
        text = str(value)
        if isinstance(value, bool):
            text = text.lower()
        return _VARIABLE.sub(self._variable_value, text)

    def _variable_value(self, variable: re.Match[str]) -> str:
        name, default = variable.groups()
        if name == "workspaceFolder":
            return str(self._folder)
        value = os.environ.get(name)
        if not value and default is not None:
            return default
        if value is None:
            raise self._error(f"the variable {name} is not set")
        if not Path(value).is_absolute():
            self._remember_secrets(value)
        return value

    def _error(self, cause: str) -> BadFile:
        return BadFile(f"{cause[0].upper()}{cause[1:]} (in {self._listed.origin}).")


def _display(value: object, name: str = "") -> str:
    """Return a value as the user is shown it. `name` is the variable or header that it is for.

    Only a bare word is ever masked, since a mask over anything else could hide a command.
    """
    text = str(value)
    if _BARE_WORD.fullmatch(text):
        if _SECRET_NAME.search(name) and "." not in text:
            return "<masked>"
        return mask(text)
    if text.isprintable():
        return shlex.quote(text)
    return ascii(text)
