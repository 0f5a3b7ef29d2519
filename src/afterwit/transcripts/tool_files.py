"""Which files a tool's call names. The tool hook asks, so this imports little."""

from __future__ import annotations

import os
import re

MOVING_TOOL = "EnterWorktree"  # Claude Code's. It changes the folder without a `CwdChanged`.
_PATH_KEYS = ("file_path", "filePath", "absolute_path", "notebook_path")
_SCRIPT_KEYS = ("command", "cmd", "input", "patchText")
_PATCH = "*** Begin Patch"
_PATCHED_FILE = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): ([^\r\n]+)"
_LIKE_A_PATH = r"""'([^'\n]+)'|"([^"\n]+)"|([^\s'"<>|&;()=]+)"""
_WRITING_TOOL = "(?i)edit|write|replace|patch"
_MAX_COMMAND = 2000


def named(arguments: object) -> list[str]:
    """Return the file of a file tool, those of a patch, or else each word of a shell command."""
    script = _script(arguments)
    if script and _PATCH not in script:
        return ["".join(groups) for groups in re.findall(_LIKE_A_PATH, script[:_MAX_COMMAND])]
    return _given(arguments) or re.findall(_PATCHED_FILE, script)


def changed(tool: str, arguments: object) -> list[str]:
    """Return the files that a call writes. What a shell command does is not known."""
    script = _script(arguments)
    if _PATCH in script:
        return re.findall(_PATCHED_FILE, script)
    return _given(arguments) if re.search(_WRITING_TOOL, tool) else []


def names_of(path: str) -> list[str]:
    """Return each name that a file goes by: `/a/b.py`, which is only its own; `a/b.py`; `b.py`."""
    parts = path.split("/")
    return [f"/{path}", *("/".join(parts[start:]) for start in range(len(parts)))]


def inside(root: str, folder: str, name: str) -> str:
    """Return a name that was used in `folder` as a path from `root`, or "" if it lies outside."""
    if not name.isprintable():
        return ""
    given = os.path.join(folder, name)  # noqa: PTH118 - pathlib is slow to load.
    prefix = os.path.normcase(root + os.sep)
    for normalise in (os.path.normpath, os.path.realpath):  # A link may lead into the project.
        path = normalise(given)
        if os.path.normcase(path).startswith(prefix):
            return path[len(prefix) :].replace(os.sep, "/")
    return ""


def _given(arguments: object) -> list[str]:
    if not isinstance(arguments, dict):
        return []
    return [arguments[key] for key in _PATH_KEYS if isinstance(arguments.get(key), str)]


def _script(arguments: object) -> str:
    if isinstance(arguments, dict):
        arguments = next(filter(None, map(arguments.get, _SCRIPT_KEYS)), "")
    if isinstance(arguments, list):  # As in ["bash", "-lc", SCRIPT].
        arguments = arguments[-1] if arguments else ""
    return arguments if isinstance(arguments, str) else ""
