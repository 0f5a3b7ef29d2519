"""Finding programs: on PATH, and never in the folder that afterwit happens to run in.

That folder is often a cloned project. Windows searches it before PATH, and so does `shutil.which`
there. Every system searches it for an empty or relative entry of PATH.
"""

# ruff: noqa: PTH - pathlib drops the "./" of a name, and is slow for a hook.

# ruff: noqa: PTH100, PTH112, PTH117, PTH118, PTH120
# pathlib drops the "./" of a name, and is slow for a hook.

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

_IS_WINDOWS = sys.platform == "win32"
# What Windows can start, in its own order. PATHEXT also lists scripts that only a shell can open.
_WINDOWS_SUFFIXES = (".com", ".exe", ".bat", ".cmd")


def find(name: str, path: str | None = None) -> str | None:
    """Return the absolute path of a program, or None if there is none.

    A bare name is looked up in the absolute folders of `path`, which is PATH by default. A name
    with a folder in it, such as `./build`, means that file. On Windows the suffix may be left out.
    """
    if os.path.dirname(name):
        return _program_at(os.path.abspath(name))
    for folder in _absolute_folders(path):
        program = _program_at(os.path.join(folder, name))
        if program:
            return program
    return None


def on_path_alone(variables: Mapping[str, str]) -> dict[str, str]:
    """Return an environment in which a child also keeps to PATH, as `npx.cmd` must for `node`."""
    changed = dict(variables)
    if "PATH" in changed:
        # An empty PATH would mean the current folder.
        changed["PATH"] = os.pathsep.join(_absolute_folders(changed["PATH"])) or os.devnull
    if _IS_WINDOWS:
        changed["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    return changed


@contextmanager
def keeping_to_path() -> Iterator[None]:
    """Hold a library to the same rule while it starts a program, such as an editor."""
    before = dict(os.environ)
    os.environ.update(on_path_alone(before))
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)


def _absolute_folders(path: str | None) -> list[str]:
    if path is None:
        path = os.environ.get("PATH", os.defpath)
    entries = path.split(os.pathsep)
    if _IS_WINDOWS:
        entries = [entry.strip('"') for entry in entries]
    return [entry for entry in entries if os.path.isabs(entry)]


def _program_at(path: str) -> str | None:
    candidates = [path]
    if _IS_WINDOWS and not path.lower().endswith(_WINDOWS_SUFFIXES):
        # Not the bare name: npm puts a script for `sh` there, beside each `.cmd`.
        candidates = [path + suffix for suffix in _WINDOWS_SUFFIXES]
    for candidate in candidates:
        if os.access(candidate, os.X_OK) and not os.path.isdir(candidate):
            return candidate
    return None
