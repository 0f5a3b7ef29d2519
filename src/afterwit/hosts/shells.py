"""A hook's command as each shell parses it, and how to recognise one.

Each form exits 0 whatever becomes of the program. Any other status shows as an error, and 2 blocks
the prompt. The arguments are plain words; only the program's path needs quoting.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence

_POWERSHELL_QUOTE = "['\u2018\u2019\u201a\u201b]"  # It takes the curly ones for quotes too.
_CMD_SPECIAL = "[&^()%]"  # The others cannot be in a file's name.
_PROGRAM = r"afterwit-hook(\.exe)?"
_ENDING = r"( \|\| true|; exit 0| & exit 0)?"


def for_sh(program: str, arguments: Sequence[str]) -> str:
    return f"{shlex.join([program, *arguments])} || true"


def for_powershell(program: str, arguments: Sequence[str]) -> str:
    """Return a command for any PowerShell. The one that comes with Windows has no `||`."""
    escaped = re.sub(_POWERSHELL_QUOTE, r"\g<0>\g<0>", program)
    return f"& '{escaped}' {' '.join(arguments)}; exit 0"


def for_cmd(program: str, arguments: Sequence[str]) -> str:
    r"""Return a command for cmd that has no quote in it.

    Hosts hand a quote to cmd as `\"`, which it cannot read. `cd` takes a space without one.
    """
    folder, _, name = program.replace("/", "\\").rpartition("\\")
    escaped = re.sub(_CMD_SPECIAL, r"^\g<0>", folder)
    return f"cd /d {escaped}\\ && .\\{name} {' '.join(arguments)} & exit 0"


def for_sh_and_powershell(name: str, arguments: Sequence[str]) -> str:
    """Return a command that both parse, for a program on PATH."""
    return f"{name} {' '.join(arguments)}; exit 0"


def is_our_hook(handler: object) -> bool:
    """Return whether a set-up wrote this handler, on any system and in any version."""
    if not isinstance(handler, dict):
        return False
    command = str(handler.get("command"))
    arguments = handler.get("args")
    if isinstance(arguments, list):
        command = " ".join([command, *map(str, arguments)])
    return bool(re.search(rf"{_PROGRAM}['\"]? [\w-]+{_ENDING}$", command, re.IGNORECASE))
