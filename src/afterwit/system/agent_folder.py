"""A project's `.agent/` folder, which afterwit may share with other tools."""

from __future__ import annotations

from pathlib import Path

NAME = ".agent"
CODE_INDEX = "memory.db"
_OWN_RULES = (
    b"/.gitignore\n"  # How the ignore file starts that afterwit writes beside another tool's files.
)


def make(folder: Path, pattern: str) -> None:
    """Keep files named like `pattern` out of `git status`, without hiding what another tool keeps in the folder."""
    folder.mkdir(exist_ok=True)
    ignore, rule = folder / ".gitignore", f"/{pattern}\n".encode()
    if ignore.is_symlink():
        return
    if not ignore.exists():
        is_shared = any(not child.match(pattern) for child in folder.iterdir())
        ignore.write_bytes(_OWN_RULES + rule if is_shared else b"*\n")
    elif (
        (rules := ignore.read_bytes()).startswith(_OWN_RULES)
        and rules.endswith(b"\n")
        and rule not in rules
    ):
        ignore.write_bytes(rules + rule)
