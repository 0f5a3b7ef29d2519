"""Adding a server that a person has typed, and taking one off."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from afterwit.config.workspace import Workspace
from afterwit.gateway import config, editing, project_code
from afterwit.gateway.config import ListFile, ServerEntry
from afterwit.gateway.launch import Endpoint, Launch
from afterwit.gateway.logins import LoginFile
from afterwit.gateway.moving.ledger import Ledger
from afterwit.gateway.trust import Trust
from afterwit.memory import policy
from afterwit.memory.model.actor import Actor
from afterwit.memory.policy import Restricted
from afterwit.screen.masking import mask
from afterwit.system.errors import AfterwitError, BadInput, NoProject

_URL = re.compile(r"https?://\S+", re.IGNORECASE)


class NewServer(NamedTuple):
    """A server as the user typed it. `words` are its command, or only its address."""

    name: str
    words: Sequence[str]
    env: Mapping[str, str]
    headers: Mapping[str, str]
    cwd: str


class Lists:
    """The lists of servers, as a person changes them."""

    def __init__(self, home: Path, project: Workspace | None, actor: Actor) -> None:
        policy.require(actor, Restricted.CHANGE_SERVERS)
        self._home = home
        self._project = project

    def add(self, new: NewServer, *, to_project: bool) -> ServerEntry:
        """List a server, and return its entry. The user typed it, so it is trusted here."""
        if not new.name.strip() or not new.name.isprintable():
            raise BadInput("A server needs a name, of printable characters.")
        entry = _entry(new, is_the_users=not to_project)
        if to_project:
            _require_no_secret(new)
        list_files = self._files(of_project=to_project)
        target = list_files[0]
        with editing.lock(self._home):
            for listed in _entries(list_files):
                if listed.name == new.name:
                    raise BadInput(
                        f"{listed.origin} has a server named {new.name!r} already. "
                        "`afterwit servers remove` takes it off."
                    )
            editing.add_to(target, new.name, entry)

        added = ServerEntry(new.name, target.path, entry, target.project)
        if self._project and not to_project and project_code.may_run_it(entry):
            added = added._replace(guest_of=self._project.root)
        if added.needs_trust:
            Trust(self._home).give(added.digest, added.guest_of or added.origin, added.name)
        return added

    def remove(self, name: str, *, from_project: bool) -> list[Path]:
        """Take a server off the user's lists, or if it is on none, off the project's.

        Its trust and its login go with it. Return the files that were changed.
        """
        with editing.lock(self._home):
            found = self._named(name, of_project=from_project)
            if not found and self._project:
                found = self._named(name, of_project=True)
            if not found:
                raise BadInput(f"No server is named {name!r}. `afterwit servers` shows them.")
            origins = list(dict.fromkeys(listed.origin for listed in found))
            for origin in origins:
                editing.remove_from(origin, name)
                Trust(self._home).withdraw(origin, name)
            if not found[0].project:
                Ledger(self._home).forget(name)
        still_listed = config.load(self._home, self._project).servers
        for url in self._urls(found) - self._urls(still_listed):
            LoginFile(self._home, url).delete()
        return origins

    def _named(self, name: str, *, of_project: bool) -> list[ServerEntry]:
        entries = _entries(self._files(of_project=of_project))
        return [listed for listed in entries if listed.name == name]

    def _files(self, *, of_project: bool) -> list[ListFile]:
        every = config.paths(self._home, self._project)
        chosen = [each for each in every if bool(each.project) == of_project]
        if not chosen:
            raise NoProject("This folder is in no project. Leave out --project.")
        return chosen

    def _urls(self, entries: Sequence[ServerEntry]) -> set[str]:
        urls = set()
        for listed in entries:
            with suppress(AfterwitError):
                target = Launch(listed, Path.home()).target()
                if isinstance(target, Endpoint):
                    urls.add(target.url)
        return urls


def _entries(list_files: Sequence[ListFile]) -> list[ServerEntry]:
    return [listed for list_file in list_files for listed in config.entries_in(list_file)]


def _entry(new: NewServer, *, is_the_users: bool) -> dict[str, Any]:
    if not new.words or not new.words[0].strip():
        raise BadInput("Give the server's address, or `--` and its command.")
    words = list(new.words)
    entry: dict[str, Any]
    if "://" in words[0]:
        if not _URL.fullmatch(words[0]) or len(words) > 1 or new.env or new.cwd:
            raise BadInput("An address is http or https, and takes no arguments, --env or --cwd.")
        entry = {"url": words[0], "headers": dict(new.headers)}
    else:
        if new.headers:
            raise BadInput("--header is for an address. A command takes --env.")
        if is_the_users and not new.cwd:
            words = _with_code_pinned(words)
        entry = {"command": words[0], "args": words[1:], "env": dict(new.env), "cwd": new.cwd}
    return {key: value for key, value in entry.items() if value}


def _require_no_secret(new: NewServer) -> None:
    for text in (*new.words, *new.env.values(), *new.headers.values()):
        if "${" not in text and mask(text) != text:
            raise BadInput(
                "That holds a secret, and a project's list gets committed. "
                "Name a variable in its place, as in --env 'KEY=${KEY}'."
            )


def _with_code_pinned(words: list[str]) -> list[str]:
    """Make the paths of a program and its scripts absolute: they mean the files that are here."""
    pinned = []
    for index, word in enumerate(words):
        is_a_program = index == 0 and project_code.has_a_folder(word)
        is_code = is_a_program or (index > 0 and project_code.is_a_script(word))
        pinned.append(str(Path(word).absolute()) if is_code and Path(word).is_file() else word)
    return pinned
