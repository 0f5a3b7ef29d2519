"""Masking a file's secrets so that every line keeps its number."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, repeat

from afterwit.screen import deobfuscate, secrets
from afterwit.screen.masking import mask

# In code a key's lines may be quoted, joined or commented out, as they never are in a note.
_KEY_BLOCK = re.compile(
    r"BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?:(?!BEGIN ).){0,20000}?END [A-Z0-9 ]{0,30}PRIVATE KEY",
    re.DOTALL,
)
_KEY_LINE = re.compile(r"[A-Za-z0-9+/]{40}")
_SECRETIVE = re.compile("pass|pwd|secret|token|key|auth|cred", re.IGNORECASE)


def without_wrapped_secrets(text: str) -> str:
    """Once the secrets that span lines are gone, any line can be masked by itself."""
    return _without_values_below(_without_key_blocks(text))


def _without_key_blocks(text: str) -> str:
    plain = deobfuscate.plain(text)
    if "PRIVATE KEY" not in plain:
        return text
    blocks = (block for block in _KEY_BLOCK.finditer(plain) if _KEY_LINE.search(block[0]))
    found = [
        *secrets.find(plain),
        *(secrets.Secret(*block.span(), "private-key") for block in blocks),
    ]
    for start, end, kind in reversed(secrets.merged(found)):
        if lines := plain.count("\n", start, end):
            text = plain = plain[:start] + f"<masked:{kind}>" + "\n" * lines + plain[end:]
    return text


def _without_values_below(text: str) -> str:
    """Formatters move a long value to the line below its name."""
    lines = text.split("\n")
    for at, line in enumerate(lines[:-1]):
        if line.rstrip().endswith(("=", ":", "(", "\\", "|", ">", "-")) and _SECRETIVE.search(line):
            name, value = line.rstrip(" \t\r(\\|>-")[-200:] + " ", lines[at + 1].lstrip()
            found = [each for each in secrets.find(name + value) if each.start >= len(name)]
            if found and name.endswith(("= ", ": ")):
                indent = lines[at + 1].removesuffix(value)
                lines[at + 1] = indent + secrets.masked(name + value, found)[len(name) :]
    return "\n".join(lines)


def masked(text: str) -> str:
    """As if each line went through `mask`, which would take several times longer than all the rest of a build."""
    text = without_wrapped_secrets(text)
    suspects = {*_lines_with_a_shape(text), *_lines_with_a_disguise(text)}
    return (
        "\n".join(mask(line) if line in suspects else line for line in text.split("\n"))
        if suspects
        else text
    )


def _lines_with_a_shape(text: str) -> Iterator[str]:
    """Some line of a long file has a cue of nearly every shape. So a shape is tried on the lines with its cues only."""
    lines, lowered = text.split("\n"), text.lower()
    cued = {
        cue: list(_numbers_of_lines_with(cue, lowered)) for cue in secrets.CUES if cue in lowered
    }
    for shape, cues in secrets.SHAPES_WITH_CUES:
        if not cues.isdisjoint(cued):
            numbers = {number for cue in cues for number in cued.get(cue, ())}
            yield from filter(re.compile(shape.pattern).search, map(lines.__getitem__, numbers))


def _numbers_of_lines_with(cue: str, text: str) -> Iterable[int]:
    return accumulate(map(str.count, text.split(cue)[:-1], repeat("\n")))


def _lines_with_a_disguise(text: str) -> Iterator[str]:
    if deobfuscate.plain(text) != text:
        yield from (line for line in text.split("\n") if deobfuscate.plain(line) != line)
    for start, end, decoded in deobfuscate.encoded_runs(text):
        if secrets.find(decoded):
            yield text[text.rfind("\n", 0, start) + 1 : end] + text[end:].partition("\n")[0]
