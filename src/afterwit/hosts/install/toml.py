"""Putting a table into a TOML file, and taking it out, with every other byte kept."""

from __future__ import annotations

import re
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from afterwit.hosts.wiring import Member
from afterwit.system.errors import BadFile
from afterwit.system.files import BOM, newline_of


def with_table(text: str, part: Member) -> str:
    (section,), document = part.path, _parsed(text, part)
    if not (present := document.get(section, {}).get(part.key)):
        appended = text + _block(text, part, part.value)
        if _holds(appended, part):
            return appended
        present = document.setdefault(section, {}).setdefault(part.key, tomlkit.inline_table())
    for key, value in part.updates(present).items():
        present[key] = _inline(value)
    return _written(text, document)


def without_table(text: str, part: Member) -> str:
    (section,), document = part.path, _parsed(text, part)
    if part.key not in document.get(section, {}) or part.is_foreign(document[section][part.key]):
        return text
    cut = text.replace(_block(text, part, document[section][part.key].unwrap()), "", 1)
    del document[section][part.key]
    for candidate in (cut, _without_lines(text, f"{section}.{part.key}")):
        if (
            candidate != text
            and _is_valid(candidate)
            and part.key not in _parsed(candidate, part).get(section, {})
        ):
            return candidate
    return _written(text, document)


def _without_lines(text: str, table: str) -> str:
    """tomlkit would take a comment that stands above the next table with it."""
    kept, is_ours = [], False
    for line in text.splitlines(keepends=True):
        if header := re.match(r"\s*\[+([^\[\]=,]+)\]+\s*(?:#.*)?$", line.rstrip()):
            is_ours = f"{header[1].strip()}.".startswith(f"{table}.")
        if not is_ours or line.lstrip().startswith("#") or not line.strip():
            kept.append(line)
    return "".join(kept)


def _block(text: str, part: Member, values: Any) -> str:
    rows = (
        f"{tomlkit.key(key).as_string()} = {_inline(value).as_string()}"
        for key, value in values.items()
    )
    lines = [f"[{part.path[0]}.{part.key}]", *rows, ""]
    return newline_of(text).join(["", *lines] if text else lines)


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return tomlkit.item(value)
    table = tomlkit.inline_table()
    table.update({key: _inline(inner) for key, inner in value.items()})
    return table


def _holds(text: str, part: Member) -> bool:
    """An inline table cannot be added to from further down."""
    return _is_valid(text) and part.key in _parsed(text, part)[part.path[0]]


def _is_valid(text: str) -> bool:
    try:
        tomlkit.parse(text.removeprefix(BOM))
    except TOMLKitError:
        return False
    return True


def _parsed(text: str, part: Member) -> Any:
    try:
        document = tomlkit.parse(text.removeprefix(BOM))
    except TOMLKitError as error:
        raise BadFile(
            f"{part.file} cannot be edited: {error}. Nothing was changed. Correct it first."
        ) from None
    if not isinstance(document.get(part.path[0], {}), dict):
        raise BadFile(
            f"{part.file} cannot be edited: {part.path[0]} is not a table. Nothing was changed."
        )
    return document


def _written(original: str, document: Any) -> str:
    return BOM * original.startswith(BOM) + tomlkit.dumps(document)
