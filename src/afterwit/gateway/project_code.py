"""Keeping the user's own servers from running the code of a project that was merely opened.

They start in the home folder. One that asks for the project's folder gets it, but has to be trusted
there if it would take code from it.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

# Each looks for code, or for settings that name code, in the folder that it is started in.
_LAUNCHERS = {
    *("npx", "npm", "pnpm", "pnpx", "yarn", "bun", "bunx", "deno", "node", "tsx"),
    *("uv", "poetry", "pipenv", "pdm", "hatch", "pixi"),
    *("bundle", "cargo", "go", "dotnet", "mvn", "gradle", "make", "just", "mise", "nix", "compose"),
}
_MODULE_OPTION = "-m"  # Python's.
_SCRIPT_SUFFIXES = (
    *(".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".php", ".pl", ".jar"),
    *(".sh", ".ps1", ".bat", ".cmd"),
)
_DOTTED_PATH = re.compile(r"(?:^|=)\.\.?(?:$|[/\\])")  # `.`, `./app.db` or `--db=../app.db`
_PROJECT_VARIABLE = "${workspaceFolder}"
_BETWEEN_WORDS = re.compile(r"""[\s;&|()'"]+""")


def asks_for_the_project(entry: Mapping[str, Any]) -> bool:
    """Return whether an entry's `cwd`, or else a path like `./app.db`, depends on the project."""
    cwd = entry.get("cwd")
    if cwd:
        return _is_in_the_project(str(cwd))
    return any(_DOTTED_PATH.search(argument) for argument in _arguments(entry))


def may_run_it(entry: Mapping[str, Any]) -> bool:
    """Return whether an entry starts in the project, with a command that takes code from there."""
    if not entry.get("command") or not asks_for_the_project(entry):
        return False
    command = str(entry["command"])
    if has_a_folder(command) and _is_in_the_project(command):
        return True
    words = [command, *_arguments(entry)]
    if any(is_a_script(word) and _is_in_the_project(word) for word in words):
        return True
    inner_words = _BETWEEN_WORDS.split(" ".join(words))  # As in `sh -c "npx server"`.
    programs = {PureWindowsPath(word).stem.lower() for word in inner_words}
    return _MODULE_OPTION in inner_words or not programs.isdisjoint(_LAUNCHERS)


def is_a_script(word: str) -> bool:
    return word.lower().endswith(_SCRIPT_SUFFIXES)


def has_a_folder(command: str) -> bool:
    return "/" in command or "\\" in command


def _is_in_the_project(path: str) -> bool:
    if _PROJECT_VARIABLE in path:
        return True
    return not path.startswith(("~", "${HOME}", "${USERPROFILE}")) and not Path(path).is_absolute()


def _arguments(entry: Mapping[str, Any]) -> list[str]:
    arguments = entry.get("args")
    if not isinstance(arguments, list):
        return []
    return [str(argument) for argument in arguments]
