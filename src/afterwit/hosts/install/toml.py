"""Putting a table into a TOML file, and taking it out, with every other byte kept."""

from __future__ import annotations

import re
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from afterwit.hosts.wiring import Member
from afterwit.system.errors import BadFile
from afterwit.system.files import BOM, newline_of

_TABLE_HEADER = re.compile(r"\s*\[+([^\[\]=,]+)\]+\s*(?:#.*)?$")


def with_table(text: str, part: Member) -> str:
    """Return the text with our table added, or brought up to date."""
    (section,) = part.path
    document = _parse(text, part)
    table = document.get(section, {}).get(part.key)
    if not table:
        appended = text + _render_table(text, part, part.value)
        if _is_valid(appended) and _has_table(appended, part):
            return appended
        # The section is an inline table, which cannot be added to from further down.
        table = document.setdefault(section, {}).setdefault(part.key, tomlkit.inline_table())
    for key, value in part.updates(table).items():
        table[key] = _inline(value)
    return _dump(document, text)


def without_table(text: str, part: Member) -> str:
    """Return the text without our table, unless the user starts the server in their own way."""
    (section,) = part.path
    document = _parse(text, part)
    if part.key not in document.get(section, {}):
        return text
    table = document[section][part.key]
    if part.is_foreign(table):
        return text

    # Cutting text comes first, since tomlkit would take a comment above the next table with ours.
    without_exact_text = text.replace(_render_table(text, part, table.unwrap()), "", 1)
    without_its_lines = _without_lines(text, f"{section}.{part.key}")
    for candidate in (without_exact_text, without_its_lines):
        if candidate != text and _is_valid(candidate) and not _has_table(candidate, part):
            return candidate
    del document[section][part.key]
    return _dump(document, text)


def _without_lines(text: str, table_name: str) -> str:
    """Remove the lines of a table and its subtables, but keep comments and blank lines."""
    kept = []
    is_in_table = False
    for line in text.splitlines(keepends=True):
        header = _TABLE_HEADER.match(line.rstrip())
        if header:
            name = header[1].strip()
            is_in_table = name == table_name or name.startswith(f"{table_name}.")
        if not is_in_table or line.lstrip().startswith("#") or not line.strip():
            kept.append(line)
    return "".join(kept)


def _render_table(text: str, part: Member, values: Any) -> str:
    """Return our table as it is appended to `text`."""
    (section,) = part.path
    lines = [f"[{section}.{part.key}]"]
    for key, value in values.items():
        lines.append(f"{tomlkit.key(key).as_string()} = {_inline(value).as_string()}")
    if text:
        lines.insert(0, "")
    newline = newline_of(text)
    return newline.join(lines) + newline


def _inline(value: Any) -> Any:
    """Return a value as a TOML item that fits on one line."""
    if not isinstance(value, dict):
        return tomlkit.item(value)
    table = tomlkit.inline_table()
    table.update({key: _inline(inner) for key, inner in value.items()})
    return table


def _has_table(text: str, part: Member) -> bool:
    (section,) = part.path
    return part.key in _parse(text, part).get(section, {})


def _is_valid(text: str) -> bool:
    try:
        tomlkit.parse(text.removeprefix(BOM))
    except TOMLKitError:
        return False
    return True


def _parse(text: str, part: Member) -> Any:
    """Parse the file. Raise `BadFile` if it is not TOML, or has no place for our table."""
    try:
        document = tomlkit.parse(text.removeprefix(BOM))
    except TOMLKitError as error:
        raise BadFile(
            f"{part.file} cannot be edited: {error}. Nothing was changed. Correct it first."
        ) from None
    (section,) = part.path
    if not isinstance(document.get(section, {}), dict):
        raise BadFile(
            f"{part.file} cannot be edited: {section} is not a table. Nothing was changed."
        )
    return document


def _dump(document: Any, original: str) -> str:
    """Return a document as text, with a BOM if the original had one."""
    text = tomlkit.dumps(document)
    if original.startswith(BOM):
        return BOM + text
    return text
