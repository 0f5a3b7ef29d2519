"""Planning and making the changes to a host's config files."""

from __future__ import annotations

import difflib
import os
import sqlite3
import sys
import sysconfig
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from afterwit import hosts
from afterwit.config.state import State
from afterwit.hosts.host import Host
from afterwit.hosts.install.json_parts import JsonFile
from afterwit.hosts.wiring import Member, OwnFile, Part, Programs
from afterwit.screen.masking import mask
from afterwit.system import files
from afterwit.system.errors import BadFile, BadInput, Busy
from afterwit.system.programs import find

# The tools that a host may call without asking: reading, and changes that are checked and can be
# taken back. A bare removal is left for the host to ask about. So is `search_code`, which could
# show a file that the user has told the host not to read.
APPROVED_TOOLS = (
    "recall",
    "history",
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
# In the table `was_there`, the rows with this in place of a file list the folders that set-up made.
_MADE_FOLDERS = "(folders that set-up made)"


class FileChange(NamedTuple):
    """A planned change of one file. None stands for a file that does not exist."""

    host: str
    path: Path
    before: str | None
    after: str | None
    # What removal must leave: empty objects and arrays, and rules that the user had too.
    was_there: frozenset[str] = frozenset()

    @property
    def diff(self) -> str:
        """The changed lines, masked and without context: these files hold other servers' tokens."""
        before = (self.before or "").splitlines()
        after = (self.after or "").splitlines()
        lines = list(difflib.unified_diff(before, after, n=0, lineterm=""))
        without_header = lines[2:]
        return "\n".join(mask(line) for line in without_header if not line.startswith("@@"))


def chosen_hosts(names: Sequence[str], *, removing: bool) -> list[Host]:
    """Return the named hosts. With no names, return those installed, or all if `removing`."""
    supported = ", ".join(hosts.NAMES)
    for name in names:
        if name.lower() not in hosts.NAMES:
            raise BadInput(f"afterwit cannot set up {name!r}. It can set up: {supported}.")
    if names:
        distinct_names = dict.fromkeys(name.lower() for name in names)
        return [hosts.named(name) for name in distinct_names]

    found = [host for host in map(hosts.named, hosts.NAMES) if removing or host.is_installed()]
    if not found:
        raise BadInput(
            "No agent host was found. Install one, or name it: "
            f"`afterwit setup HOST` with one of: {supported}."
        )
    return found


def plan_all(
    chosen: Sequence[Host], state: State, *, remove: bool
) -> tuple[list[FileChange], list[str]]:
    """Return the changes for these hosts, and what is wrong with those that cannot be edited.

    A host that cannot be edited does not hold up the rest.
    """
    changes: dict[Path, FileChange] = {}  # By file, since two hosts may share one.
    problems = []
    for host in chosen:
        try:
            still_needed = _files_of_partner(host, chosen) if remove else set()
            for change in plan(host, state, remove=remove):
                if change.path not in still_needed:
                    changes.setdefault(change.path, change)
        except BadFile as error:
            problems.append(str(error))
    return list(changes.values()), list(dict.fromkeys(problems))


def plan(host: Host, state: State, *, remove: bool = False) -> list[FileChange]:
    """Return the changes that set up one host, or that undo its set-up.

    This writes nothing, so every file is read and checked before any is written.
    """
    parts_by_file: dict[Path, list[Part]] = {}
    for part in host.wiring(_programs()):
        parts_by_file.setdefault(part.file, []).append(part)

    changes = []
    for path, parts in parts_by_file.items():
        change = _plan_file(host, path, parts, state, remove=remove)
        if change.before != change.after:
            changes.append(change)
    return changes


def apply(changes: Iterable[FileChange], state: State) -> None:
    """Write the changes, and record what a later removal needs to know."""
    for change in changes:
        with state.change() as database:
            _store_marks(change, database)
            if _read(change.path) != change.before:
                raise Busy(
                    f"{change.path} was saved by another program just now. Run set-up again."
                )
            _record_missing_folders(change.path, database)
            if change.after is None:
                change.path.unlink()
                _remove_empty_folders(change.path, database)
            else:
                # Write through a link, as dotfile managers make them, and not over it.
                files.replace(change.path.resolve(), change.after.encode(), new_mode=0o600)


def _programs() -> Programs:
    return Programs(
        hook=_find_program("afterwit-hook"),
        server=_find_program("afterwit-mcp"),
        approved_tools=APPROVED_TOOLS,
    )


def _files_of_partner(host: Host, removed: Sequence[Host]) -> set[Path]:
    """Return the files of the host that shares this one's hooks, if that stays set up."""
    if host.shares_hooks_with in ("", *(each.name for each in removed)):
        return set()
    parts = hosts.named(host.shares_hooks_with).wiring(_programs())
    server = next(part for part in parts if isinstance(part, Member))
    if server.file.is_file() and b"afterwit-mcp" in server.file.read_bytes():
        return {part.file for part in parts}
    return set()


def _load_marks(file: Path, state: State) -> set[str]:
    rows = state.rows("SELECT path FROM was_there WHERE file = ?", str(file))
    return {mark for (mark,) in rows}


def _store_marks(change: FileChange, database: sqlite3.Connection) -> None:
    file = str(change.path)
    database.execute("DELETE FROM was_there WHERE file = ?", (file,))
    rows = [(file, mark) for mark in change.was_there]
    database.executemany("INSERT INTO was_there VALUES (?, ?)", rows)


def _record_missing_folders(file: Path, database: sqlite3.Connection) -> None:
    """Record the folders that writing this file is about to make."""
    rows = [(_MADE_FOLDERS, str(folder)) for folder in file.parents if not folder.exists()]
    database.executemany("REPLACE INTO was_there VALUES (?, ?)", rows)


def _remove_empty_folders(file: Path, database: sqlite3.Connection) -> None:
    """Remove the empty folders that set-up made, which would pass for an installed host."""
    for folder in file.parents:
        if any(folder.iterdir()):
            return
        row = (_MADE_FOLDERS, str(folder))
        deleted = database.execute("DELETE FROM was_there WHERE (file, path) = (?, ?)", row)
        if not deleted.rowcount:  # Set-up did not make it.
            return
        folder.rmdir()


def _plan_file(
    host: Host, path: Path, parts: list[Part], state: State, *, remove: bool
) -> FileChange:
    before = _read(path)
    first = parts[0]
    if isinstance(first, OwnFile):
        return FileChange(host.name, path, before, _own_file_after(first, before, remove=remove))
    if isinstance(first, Member) and path.suffix == ".toml":
        return FileChange(host.name, path, before, _toml_file_after(first, before, remove=remove))

    json_file = JsonFile(path, before, parts)
    marks = _load_marks(path, state)
    if remove:
        return FileChange(host.name, path, before, json_file.without_parts(marks))
    added = json_file.with_parts(marks)
    return FileChange(host.name, path, before, added.text, added.marks)


def _own_file_after(part: OwnFile, before: str | None, *, remove: bool) -> str | None:
    """Return what a file that is all ours should hold, or None if there should be no file."""
    is_someone_elses = before is not None and part.mark not in before
    if remove:
        return before if is_someone_elses else None
    if is_someone_elses:
        raise BadFile(
            f"{part.file} is not afterwit's, and has been left alone. Rename it, then try again."
        )
    return part.text


def _toml_file_after(part: Member, before: str | None, *, remove: bool) -> str | None:
    """Return what a TOML file should hold, or None if there should be no file."""
    from afterwit.hosts.install import toml

    if not remove:
        return toml.with_table(before or "", part)
    if before is None:
        return None
    after = toml.without_table(before, part)
    we_emptied_it = after != before and not after.strip()
    if we_emptied_it and not part.file.is_symlink():
        return None
    return after


def _read(path: Path) -> str | None:
    if not path.exists():
        return None
    return files.decode(path.read_bytes(), path)


def _find_program(name: str) -> str:
    """Return a program's absolute path: a host started from the desktop lacks the shell's PATH."""
    folders = (
        str(Path(sys.argv[0]).absolute().parent),
        sysconfig.get_path("scripts"),
        os.environ.get("PATH", ""),
    )
    found = find(name, os.pathsep.join(folders))
    if not found:
        raise BadInput(f"The program {name} is missing. Install afterwit again.")
    return Path(found).as_posix()
