"""Masking a file's secrets so that every line keeps its number."""

from __future__ import annotations

import re

from afterwit.code.suspects import Lines
from afterwit.screen import deobfuscate, secrets
from afterwit.screen.masking import mask

# In code a key's lines may be quoted, joined or commented out, as they never are in a note.
_KEY_BLOCK = re.compile(
    r"BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?:(?!BEGIN ).){0,20000}?END [A-Z0-9 ]{0,30}PRIVATE KEY",
    re.DOTALL,
)
_KEY_LINE = re.compile(r"[A-Za-z0-9+/]{40}")
_SECRET_NAMES = ("pass", "pwd", "secret", "token", "key", "auth", "cred")
_CONTINUES_BELOW = ("=", ":", "(", "\\", "|", ">", "-")  # At the end of a line.


def masked(text: str) -> str:
    """Return the text as if each of its lines had gone through `mask`.

    Only the lines that may hold a secret really do. All of them would take several times longer
    than the rest of a build.
    """
    lines = _mask_values_below_names(Lines(_mask_key_blocks(text)))
    suspects = lines.suspects()
    if not suspects:
        return lines.text
    return "\n".join(mask(line) if line in suspects else line for line in lines.all)


def mask_multiline_secrets(text: str) -> str:
    """Mask the secrets that span lines. After that, any line can be masked by itself."""
    return _mask_values_below_names(Lines(_mask_key_blocks(text))).text


def _mask_key_blocks(text: str) -> str:
    """Replace each private key with a mark, and as many line breaks as it had."""
    plain = deobfuscate.plain(text)
    if "PRIVATE KEY" not in plain:
        return text
    blocks = [block for block in _KEY_BLOCK.finditer(plain) if _KEY_LINE.search(block.group())]
    keys = [secrets.Secret(block.start(), block.end(), "private-key") for block in blocks]
    found = secrets.find(plain) + keys
    # The positions are those in `plain`, which therefore replaces the text if anything is masked.
    for start, end, kind in reversed(secrets.merged(found)):
        line_breaks = "\n" * plain.count("\n", start, end)
        if line_breaks:
            plain = f"{plain[:start]}<masked:{kind}>{line_breaks}{plain[end:]}"
            text = plain
    return text


def _mask_values_below_names(lines: Lines) -> Lines:
    """Mask the secrets that a formatter has moved to the line below their names."""
    result = lines.all.copy()
    for number in lines.numbers_with(_SECRET_NAMES):
        line = lines.all[number]
        if line.rstrip().endswith(_CONTINUES_BELOW) and number + 1 < len(result):
            result[number + 1] = _mask_value_line(line, lines.all[number + 1])
    if result == lines.all:
        return lines
    return Lines("\n".join(result))


def _mask_value_line(name_line: str, value_line: str) -> str:
    """Mask `value_line` as if it were on one line with the name above it."""
    name = name_line.rstrip(" \t\r(\\|>-")[-200:] + " "
    if not name.endswith(("= ", ": ")):
        return value_line
    value = value_line.lstrip()
    joined = name + value
    found = [secret for secret in secrets.find(joined) if secret.start >= len(name)]
    if not found:
        return value_line
    indent = value_line.removesuffix(value)
    return indent + secrets.masked(joined, found)[len(name) :]
