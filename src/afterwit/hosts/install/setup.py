"""Planning and making the changes to a host's config files."""

from __future__ import annotations

import difflib
import os
import shutil
import sqlite3
import sys
import sysconfig
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from afterwit import hosts
from afterwit.config.state import State
from afterwit.hosts.host import Host
from afterwit.hosts.wiring import Blank, Element, Member, OwnFile, Part, Programs
from afterwit.screen.masking import mask
from afterwit.system import files
from afterwit.system.errors import BadFile, BadInput, Busy
from afterwit.system.jsonc import JsonText

# Reading, and changes that are checked and can be taken back. A bare removal is left for the host to ask about.
# Not `search_code`: it could show a file that the user has told the host not to read.
APPROVED_TOOLS = (
    "recall",
    "list",
    "prime",
    "screen",
    "quarantine_digest",
    "verify",
    "conflicts",
    "retain",
    "supersede",
    "checkout",
    "sync",
    "dream",
)
_SET_UP, _FOLDERS = "(set up)", "(folders that set-up made)"
_JsonPath = tuple[str | int, ...]


class FileChange(NamedTuple):
    """None stands for a file that does not exist."""

    host: str
    path: Path
    before: str | None
    after: str | None
    # What removal must leave: empty objects and arrays, and rules that the user had too.
    was_there: frozenset[str] = frozenset()

    @property
    def diff(self) -> str:
        """With no context lines, and masked all the same: these files hold other servers' tokens."""
        before, after = ((text or "").splitlines() for text in (self.before, self.after))
        lines = list(difflib.unified_diff(before, after, n=0, lineterm=""))[2:]
        return "\n".join(mask(line) for line in lines if not line.startswith("@@"))


def chosen_hosts(names: Sequence[str], *, removing: bool) -> list[Host]:
    supported = ", ".join(hosts.NAMES)
    if unknown := [name for name in names if name.lower() not in hosts.NAMES]:
        raise BadInput(f"afterwit cannot set up {unknown[0]!r}. It can set up: {supported}.")
    if names:
        return [hosts.named(name) for name in dict.fromkeys(map(str.lower, names))]
    if found := [host for host in map(hosts.named, hosts.NAMES) if removing or host.is_installed()]:
        return found
    raise BadInput(
        f"No agent host was found. Install one, or name it: `afterwit setup HOST` with one of: {supported}."
    )


def plan_all(
    chosen: Sequence[Host], state: State, *, remove: bool
) -> tuple[list[FileChange], list[str]]:
    """With what is wrong with the hosts that cannot be edited. One of those does not hold up the rest."""
    changes, problems = [], []
    for host in chosen:
        try:
            changes += plan(host, state, remove=remove)
        except BadFile as error:
            problems.append(str(error))
    return changes, problems


def plan(host: Host, state: State, *, remove: bool = False) -> list[FileChange]:
    """Every file is read and checked before any is written."""
    wiring = host.wiring(
        Programs(_program("afterwit-hook"), _program("afterwit-mcp"), APPROVED_TOOLS)
    )
    paths = dict.fromkeys(part.file for part in wiring)
    planned = (
        _plan_file(host, path, [part for part in wiring if part.file == path], state, remove)
        for path in paths
    )
    return [change for change in planned if change.before != change.after]


def apply(changes: Iterable[FileChange], state: State) -> None:
    for change in changes:
        with state.change() as database:
            database.execute("DELETE FROM was_there WHERE file = ?", (str(change.path),))
            database.executemany(
                "INSERT INTO was_there VALUES (?, ?)",
                ((str(change.path), p) for p in change.was_there),
            )
            if _read(change.path) != change.before:
                raise Busy(
                    f"{change.path} was saved by another program just now. Run set-up again."
                )
            made = [
                (_FOLDERS, str(folder)) for folder in change.path.parents if not folder.exists()
            ]
            database.executemany("REPLACE INTO was_there VALUES (?, ?)", made)
            if change.after is None:
                change.path.unlink()
                _remove_empty_folders(change.path, database)
            else:  # Through a link, as dotfile managers make them, and not over it.
                files.replace(change.path.resolve(), change.after.encode(), new_mode=0o600)


def _remove_empty_folders(file: Path, database: sqlite3.Connection) -> None:
    """One that is left behind would pass for an installed host."""
    for folder in file.parents:
        row = (_FOLDERS, str(folder))
        if (
            any(folder.iterdir())
            or not database.execute(
                "DELETE FROM was_there WHERE (file, path) = (?, ?)", row
            ).rowcount
        ):
            return
        folder.rmdir()


def _plan_file(host: Host, path: Path, parts: list[Part], state: State, remove: bool) -> FileChange:
    before, first = _read(path), parts[0]
    if isinstance(first, OwnFile):
        if before is not None and first.text.partition("\n")[0] not in before:
            if not remove:
                raise BadFile(
                    f"{path} is not afterwit's, and has been left alone. Rename it, then try again."
                )
            return FileChange(host.name, path, before, before)
        return FileChange(host.name, path, before, None if remove else first.text)
    if isinstance(first, Member) and path.suffix == ".toml":
        from afterwit.hosts.install import toml

        after = (toml.without_table if remove else toml.with_table)(before or "", first)
        if before and after != before and not after.strip() and not path.is_symlink():
            return FileChange(host.name, path, before, None)
        return FileChange(host.name, path, before, after if after or before is not None else None)
    blank = first.text if isinstance(first, Blank) else "{}\n"
    in_json = [part for part in parts if isinstance(part, Member | Element)]
    return _plan_json(host, path, before, blank, in_json, state, remove)


def _plan_json(
    host: Host,
    path: Path,
    before: str | None,
    blank: str,
    parts: list[Member | Element],
    state: State,
    remove: bool,
) -> FileChange:
    is_blank = not (before or "").removeprefix(files.BOM).strip()
    found = document = JsonText(str(path), blank if is_blank else before or "")
    containers = {part.path[:depth] for part in parts for depth in range(len(part.path) + 1)}
    was_there = {
        name for (name,) in state.rows("SELECT path FROM was_there WHERE file = ?", str(path))
    }
    rules: dict[str, Member | Element]
    rules = {
        f"{'/'.join(p.path)}={p.value}": p
        for p in parts
        if isinstance(p, Element) and isinstance(p.value, str)
    }
    rules |= {f"{'/'.join(p.path)}={p.key}": p for p in parts if isinstance(p, Member)}
    the_users = [rules[name] for name in was_there & rules.keys()]
    for part in parts:
        if not (remove and part in the_users):
            document = _without(document, part) if remove else _with(document, part)
    if not remove:
        was_there |= {""} if before is not None and before.strip() == blank.strip() else set()
        if _SET_UP not in was_there:
            was_there |= {
                _SET_UP,
                *(name for name, rule in rules.items() if _is_the_users(found, rule, parts)),
            }
        was_there |= {"/".join(c) for c in containers if before is not None and found.is_bare(c)}
        return FileChange(host.name, path, before, document.text, frozenset(was_there))
    if document is found:
        return FileChange(host.name, path, before, before, frozenset())
    for container in sorted(containers - {()}, key=len, reverse=True):
        if (
            document.is_bare(container)
            and not found.is_bare(container)
            and "/".join(container) not in was_there
        ):
            document = document.without(container)
    we_made_it = (
        document.text.strip() == blank.strip() and "" not in was_there and not path.is_symlink()
    )
    return FileChange(host.name, path, before, None if we_made_it else document.text, frozenset())


def _is_the_users(found: JsonText, part: Member | Element, parts: list[Member | Element]) -> bool:
    """Rather than left by a set-up of which `state.db` knows nothing."""
    if isinstance(part, Member):
        present = found.get((*part.path, part.key))
        return isinstance(present, dict) and (
            present.keys() != part.value.keys() or bool(present.get("args"))
        )
    return bool(_ours(found, part)) and not any(
        isinstance(p, Element) and p.group and _ours(found, p) for p in parts
    )


def _with(document: JsonText, part: Member | Element) -> JsonText:
    if isinstance(part, Member):
        path = (*part.path, part.key)
        if not isinstance(present := document.get(path), dict):
            return document.with_value(path, part.value)
        for key, value in part.updates(present).items():
            document = document.with_value((*path, key), value)
        return document
    if not (ours := _ours(document, part)):
        return document.with_item(
            part.path, {part.group: [part.value]} if part.group else part.value
        )
    return (
        document
        if document.get(ours[0]) == part.value
        else document.with_value(ours[0], part.value)
    )


def _without(document: JsonText, part: Member | Element) -> JsonText:
    if isinstance(part, Member):
        own = (*part.path, part.key)
        return (
            document.without(own)
            if document.has(own) and not part.is_foreign(document.get(own))
            else document
        )
    for path in reversed(_ours(document, part)):
        is_alone_in_its_group = part.group and len(document.get(path[:-1])) == 1
        document = document.without(path[:-2] if is_alone_in_its_group else path)
    return document


def _ours(document: JsonText, part: Element) -> list[_JsonPath]:
    def items(array: _JsonPath) -> list[_JsonPath]:
        return (
            [(*array, at) for at in range(len(found))]
            if isinstance(found := document.get(array), list)
            else []
        )

    arrays = [(*group, part.group) for group in items(part.path)] if part.group else [part.path]
    return [item for array in arrays for item in items(array) if part.is_ours(document.get(item))]


def _read(path: Path) -> str | None:
    return files.decode(path.read_bytes(), path) if path.exists() else None


def _program(name: str) -> str:
    """An absolute path, because a host started from the desktop does not have the shell's PATH."""
    folders = (
        str(Path(sys.argv[0]).absolute().parent),
        sysconfig.get_path("scripts"),
        os.environ.get("PATH", ""),
    )
    if not (found := shutil.which(name, path=os.pathsep.join(folders))):
        raise BadInput(f"The program {name} is missing. Install afterwit again.")
    return Path(found).absolute().as_posix()
