"""A project's `.agent/` folder, which afterwit may share with other tools."""

from __future__ import annotations

from pathlib import Path

NAME = ".agent"
CODE_INDEX = "memory.db"
# How the ignore file starts that afterwit writes beside another tool's files.
_OWN_FIRST_RULE = b"/.gitignore\n"


def make(folder: Path, pattern: str) -> None:
    """Create the folder, and keep the files named like `pattern` out of `git status`.

    What another tool keeps in the folder is not hidden, and its ignore file is left alone.
    """
    folder.mkdir(exist_ok=True)
    ignore_file = folder / ".gitignore"
    rule = f"/{pattern}\n".encode()
    if ignore_file.is_symlink():
        return
    if ignore_file.exists():
        rules = ignore_file.read_bytes()
        is_ours = rules.startswith(_OWN_FIRST_RULE) and rules.endswith(b"\n")
        if is_ours and rule not in rules:
            ignore_file.write_bytes(rules + rule)
    elif all(child.match(pattern) for child in folder.iterdir()):
        ignore_file.write_bytes(b"*\n")
    else:
        ignore_file.write_bytes(_OWN_FIRST_RULE + rule)
