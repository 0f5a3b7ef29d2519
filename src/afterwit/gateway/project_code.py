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
_FETCHERS = {"uvx", "pipx"}  # These take code from a folder only when they are given it.
_LAUNCHERS_OWN_WORDS = {"run", "exec", "dlx", "x", "tool"}
_FOLDER_OPTIONS = {
    *("-C", "--cwd", "--dir", "--directory", "--prefix", "--project", "--manifest-path"),
    *("--from", "--with", "--with-editable", "--package", "--spec", "--require", "--import"),
}
_CODE_VARIABLES = {"PATH", "PYTHONPATH", "NODE_PATH", "NODE_OPTIONS", "CLASSPATH", "UV_PROJECT"}
_PYTHON = re.compile(r"py|python[\d.]*")
_IMPORTS_FROM_HERE = re.compile(r"-[bBdEOqsSuv]*[mc]")  # Python's `-m` and `-c`, as in `-um`.
_SCRIPT_SUFFIXES = (
    *(".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".php", ".pl", ".jar"),
    *(".sh", ".ps1", ".bat", ".cmd"),
)
_DOTTED_PATH = re.compile(r"(?:^|=)\.\.?(?:$|[/\\])")  # `.`, `./app.db` or `--db=../app.db`
_PROJECT_VARIABLE = "${workspaceFolder}"
_BETWEEN_WORDS = re.compile(r"""[\s;&|()='"]+""")


def asks_for_the_project(entry: Mapping[str, Any]) -> bool:
    """Return whether an entry's `cwd`, or else a path like `./app.db`, depends on the project."""
    cwd = entry.get("cwd")
    if cwd:
        return _is_in_the_project(str(cwd))
    return any(_DOTTED_PATH.search(argument) for argument in _arguments(entry))


def may_run_it(entry: Mapping[str, Any]) -> bool:
    """Return whether an entry takes code from the project, by starting there or by naming it."""
    if not entry.get("command"):
        return False
    words = [str(entry["command"]), *_arguments(entry)]
    if _is_given_its_code(words) or _looks_for_code_there(entry.get("env")):
        return True
    return asks_for_the_project(entry) and _takes_code_from_its_folder(words)


def is_a_script(word: str) -> bool:
    return word.lower().endswith(_SCRIPT_SUFFIXES)


def has_a_folder(command: str) -> bool:
    return "/" in command or "\\" in command


def _takes_code_from_its_folder(words: list[str]) -> bool:
    if has_a_folder(words[0]) and _is_in_the_project(words[0]):
        return True
    if any(is_a_script(word) and _is_in_the_project(word) for word in words):
        return True
    inner_words = _inner_words(words)
    programs = set(map(_program, inner_words))
    if any(map(_PYTHON.fullmatch, programs)) and any(map(_IMPORTS_FROM_HERE.match, inner_words)):
        return True
    return "-m" in inner_words or not programs.isdisjoint(_LAUNCHERS)


def _is_given_its_code(words: list[str]) -> bool:
    """Return whether the project's path is a program, a script, or a launcher's own argument.

    After the name of what a launcher starts, it is that server's argument, and only data.
    """
    if _PROJECT_VARIABLE in words[0]:
        return True
    has_a_launcher = False
    is_the_launchers = False
    previous = ""
    for word in _inner_words(words):
        program = _program(word)
        if _PROJECT_VARIABLE in word:
            names_a_folder = has_a_launcher and previous in _FOLDER_OPTIONS
            if is_a_script(word) or is_the_launchers or names_a_folder:
                return True
        elif program in _LAUNCHERS | _FETCHERS or _PYTHON.fullmatch(program):
            has_a_launcher = is_the_launchers = True
        elif not word.startswith("-") and word not in _LAUNCHERS_OWN_WORDS:
            is_the_launchers = False
        previous = word
    return False


def _looks_for_code_there(env: object) -> bool:
    if not isinstance(env, dict):
        return False
    return any(_PROJECT_VARIABLE in str(env.get(name)) for name in _CODE_VARIABLES)


def _inner_words(words: list[str]) -> list[str]:
    """Split a command's words again, since it may be `sh -c "npx server"`."""
    return _BETWEEN_WORDS.split(" ".join(words))


def _program(word: str) -> str:
    return PureWindowsPath(word).stem.lower()


def _is_in_the_project(path: str) -> bool:
    if _PROJECT_VARIABLE in path:
        return True
    return not path.startswith(("~", "${HOME}", "${USERPROFILE}")) and not Path(path).is_absolute()


def _arguments(entry: Mapping[str, Any]) -> list[str]:
    arguments = entry.get("args")
    if not isinstance(arguments, list):
        return []
    return [str(argument) for argument in arguments]
