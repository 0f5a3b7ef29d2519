"""Turning a line into a command's words, and words into what the system starts."""

from __future__ import annotations

import errno
import os
import re
import shlex
import sys
from collections.abc import Sequence

_IS_WINDOWS = sys.platform == "win32"
_PLAIN_WORD = re.compile(r"[\w#$*+\-./:?@\\]+")


def split(line: str) -> list[str]:
    """Split a line as a shell does. On Windows a backslash is part of a path, and no escape."""
    words = shlex.shlex(line, posix=True)
    words.whitespace_split = True
    words.commenters = ""
    if _IS_WINDOWS:
        words.escape = ""
    return list(words)


def for_popen(program: str, arguments: Sequence[str]) -> list[str] | str:
    """Return the first argument for `subprocess.Popen`, given a program's whole path.

    Windows runs a batch file through cmd, which would take an `&` in an argument for the start of
    another command. Raise `OSError` for a line break, at which cmd drops the rest.
    """
    if not (_IS_WINDOWS and program.lower().endswith((".bat", ".cmd"))):
        return [program, *arguments]
    line = " ".join(map(_quoted_for_cmd, [program, *arguments]))
    if "\n" in line or "\r" in line:
        raise OSError(errno.EINVAL, "a batch file cannot take an argument with a line break")
    windows = os.environ.get("SYSTEMROOT", r"C:\Windows")
    return rf'"{windows}\System32\cmd.exe" /d /e:on /v:off /s /c "{line}"'


def _quoted_for_cmd(word: str) -> str:
    if _PLAIN_WORD.fullmatch(word):
        return word
    word = re.sub(r'(\\+)(?="|\Z)', r"\1\1", word)
    word = word.replace('"', '""')
    # Nothing escapes a percent sign here. An empty slice of a variable keeps it from pairing up.
    word = word.replace("%", "%%cd:~,%")
    return f'"{word}"'
