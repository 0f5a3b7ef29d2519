"""Masking a file's secrets so that every line keeps its number."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate, repeat

from afterwit.screen import deobfuscate, secrets
from afterwit.screen.masking import mask

# In code a key's lines may be quoted, joined or commented out, as they never are in a note.
_KEY_BLOCK = re.compile(
    r"BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?:(?!BEGIN ).){0,20000}?END [A-Z0-9 ]{0,30}PRIVATE KEY",
    re.DOTALL,
)
_KEY_LINE = re.compile(r"[A-Za-z0-9+/]{40}")
_SECRET_NAME = re.compile("pass|pwd|secret|token|key|auth|cred", re.IGNORECASE)
_CONTINUES_BELOW = ("=", ":", "(", "\\", "|", ">", "-")  # At the end of a line.


def masked(text: str) -> str:
    """Return the text as if each of its lines had gone through `mask`.

    Only the lines that may hold a secret really do. All of them would take several times longer
    than the rest of a build.
    """
    text = mask_multiline_secrets(text)
    suspects = {*_lines_matching_a_pattern(text), *_obfuscated_lines(text)}
    if not suspects:
        return text
    return "\n".join(mask(line) if line in suspects else line for line in text.split("\n"))


def mask_multiline_secrets(text: str) -> str:
    """Mask the secrets that span lines. After that, any line can be masked by itself."""
    return _mask_values_below_names(_mask_key_blocks(text))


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


def _mask_values_below_names(text: str) -> str:
    """Mask the secrets that a formatter has moved to the line below their names."""
    lines = text.split("\n")
    for number, line in enumerate(lines[:-1]):
        if line.rstrip().endswith(_CONTINUES_BELOW) and _SECRET_NAME.search(line):
            lines[number + 1] = _mask_value_line(line, lines[number + 1])
    return "\n".join(lines)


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


def _lines_matching_a_pattern(text: str) -> Iterator[str]:
    """Yield the lines that match one of the patterns of secrets.

    A cue is a word without which a pattern cannot match. A long file has some cue of nearly every
    pattern, so each pattern is tried only on the lines that have its cues.
    """
    lines = text.split("\n")
    lowered = text.lower()
    numbers_by_cue = {cue: _line_numbers_of(cue, lowered) for cue in secrets.CUES if cue in lowered}
    for shape, cues in secrets.PATTERNS_WITH_CUES:
        if cues.isdisjoint(numbers_by_cue):
            continue
        pattern = re.compile(shape.pattern)
        numbers = {number for cue in cues for number in numbers_by_cue.get(cue, ())}
        for number in numbers:
            if pattern.search(lines[number]):
                yield lines[number]


def _line_numbers_of(cue: str, text: str) -> list[int]:
    """Return the number of the line, from 0, of each occurrence of `cue`."""
    pieces_before_cues = text.split(cue)[:-1]
    line_breaks = map(str.count, pieces_before_cues, repeat("\n"))  # `map`, as this is a hot loop.
    return list(accumulate(line_breaks))


def _obfuscated_lines(text: str) -> Iterator[str]:
    """Yield the lines that `deobfuscate` would change, and those with an encoded secret."""
    if deobfuscate.plain(text) != text:
        yield from (line for line in text.split("\n") if deobfuscate.plain(line) != line)
    for start, end, decoded in deobfuscate.encoded_runs(text):
        if secrets.find(decoded):
            line_start = text.rfind("\n", 0, start) + 1
            rest_of_line = text[end:].partition("\n")[0]
            yield text[line_start:end] + rest_of_line
