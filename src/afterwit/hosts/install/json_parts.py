"""Putting afterwit's parts into a JSON file, and taking them out, with every other byte kept.

Removal must leave what the user had before set-up. So set-up keeps a set of marks for each file,
which is stored in the table `was_there` of `state.db`:

- `permissions/allow`: this object or array was there, and empty.
- `permissions/allow=RULE` or `mcpServers=afterwit`: the user had this rule or entry already.
- `+version`: set-up added this key, which the host requires, to a file that was there.
- The empty string: the file was there, and held nothing.
- `(set up)`: set-up has run, so what is found later may be its own.
"""

from __future__ import annotations

import json
from collections.abc import Sequence, Set
from pathlib import Path
from typing import NamedTuple

from afterwit.hosts.wiring import Element, InitialText, Member, Part
from afterwit.system.files import BOM
from afterwit.system.jsonc import JsonText

_FILE_WAS_EMPTY = ""
_SET_UP = "(set up)"

_JsonPart = Member | Element
_JsonPath = tuple[str | int, ...]


class Added(NamedTuple):
    """A file's text with our parts in it, and the marks to store for their removal."""

    text: str
    marks: frozenset[str]


class JsonFile:
    """One JSON file of a host, and the parts that belong in it. `text` is None if it is missing."""

    def __init__(self, path: Path, text: str | None, parts: Sequence[Part]) -> None:
        self._path = path
        self._text = text
        self._parts = [part for part in parts if isinstance(part, Member | Element)]
        self._initial_text = "{}\n"
        if isinstance(parts[0], InitialText):
            self._initial_text = parts[0].text
        if not text or not text.removeprefix(BOM).strip():
            text = self._initial_text
        self._required: dict[str, object] = json.loads(self._initial_text)
        self._original = JsonText(str(path), text)

    def with_parts(self, marks: Set[str]) -> Added:
        """Add or update our parts. `marks` are those that an earlier set-up stored."""
        document = self._original
        for key in self._missing_keys():
            document = document.with_value((key,), self._required[key])
        for part in self._parts:
            if isinstance(part, Member):
                document = _with_member(document, part)
            else:
                document = _with_element(document, part)
        return Added(document.text, frozenset(marks) | self._new_marks(marks))

    def without_parts(self, marks: Set[str]) -> str | None:
        """Return the text without our parts, or None if there should be no file."""
        users_own = [part for mark, part in self._parts_by_mark().items() if mark in marks]
        document = self._original
        for part in self._parts:
            if part in users_own:
                continue
            if isinstance(part, Member):
                document = _without_member(document, part)
            else:
                document = _without_element(document, part)
        if document is self._original:
            return self._text

        document = self._without_emptied_containers(document, marks)
        for key in self._required:
            if f"+{key}" in marks and document.has((key,)):
                document = document.without((key,))
        we_made_it = _FILE_WAS_EMPTY not in marks and not self._path.is_symlink()
        if we_made_it and self._is_initial(document.text):
            return None
        return document.text

    def _new_marks(self, old_marks: Set[str]) -> set[str]:
        """Return the marks for what is in the file before this set-up."""
        marks = {_SET_UP, *(f"+{key}" for key in self._missing_keys())}
        if _SET_UP not in old_marks:
            for mark, part in self._parts_by_mark().items():
                if self._is_the_users(part):
                    marks.add(mark)
        if self._text is not None:
            if self._is_initial(self._text):
                marks.add(_FILE_WAS_EMPTY)
            for container in self._containers():
                if self._original.is_bare(container):
                    marks.add("/".join(container))
        return marks

    def _missing_keys(self) -> list[str]:
        return [key for key in self._required if not self._original.has((key,))]

    def _parts_by_mark(self) -> dict[str, _JsonPart]:
        """Return the parts that the user could have written too: entries and rules."""
        parts: dict[str, _JsonPart] = {}
        for part in self._parts:
            container = "/".join(part.path)
            if isinstance(part, Member):
                parts[f"{container}={part.key}"] = part
            elif isinstance(part.value, str):
                parts[f"{container}={part.value}"] = part
        return parts

    def _is_the_users(self, part: _JsonPart) -> bool:
        """Return whether the user wrote this part, and not a set-up that `state.db` has lost."""
        if isinstance(part, Member):
            present = self._original.get((*part.path, part.key))
            if not isinstance(present, dict):
                return False
            has_own_arguments = present.get("args") not in (None, [], part.value.get("args"))
            return present.keys() != part.value.keys() or has_own_arguments
        return bool(_find_ours(self._original, part)) and not self._has_our_hooks()

    def _has_our_hooks(self) -> bool:
        hooks = [part for part in self._parts if isinstance(part, Element) and part.group]
        return any(_find_ours(self._original, hook) for hook in hooks)

    def _containers(self) -> set[tuple[str, ...]]:
        """Return the paths of all objects and arrays that lead to a part, the root included."""
        return {part.path[:depth] for part in self._parts for depth in range(len(part.path) + 1)}

    def _without_emptied_containers(self, document: JsonText, marks: Set[str]) -> JsonText:
        """Remove each object and array that held only our parts, unless the user had it before."""
        innermost_first = sorted(self._containers() - {()}, key=len, reverse=True)
        for container in innermost_first:
            we_emptied_it = document.is_bare(container) and not self._original.is_bare(container)
            if we_emptied_it and "/".join(container) not in marks:
                document = document.without(container)
        return document

    def _is_initial(self, text: str) -> bool:
        return text.strip() in ("{}", self._initial_text.strip())


def _with_member(document: JsonText, member: Member) -> JsonText:
    path = (*member.path, member.key)
    present = document.get(path)
    if not isinstance(present, dict):
        return document.with_value(path, member.value)
    for key, value in member.updates(present).items():
        document = document.with_value((*path, key), value)
    return document


def _without_member(document: JsonText, member: Member) -> JsonText:
    path = (*member.path, member.key)
    if not document.has(path) or member.is_foreign(document.get(path)):
        return document
    return document.without(path)


def _with_element(document: JsonText, element: Element) -> JsonText:
    found = _find_ours(document, element)
    if not found:
        item = element.value
        if element.group:
            matcher = {"matcher": element.matcher} if element.matcher else {}
            item = {**matcher, element.group: [item]}
        return document.with_item(element.path, item)
    if document.get(found[0]) == element.value:
        return document
    return document.with_value(found[0], element.value)


def _without_element(document: JsonText, element: Element) -> JsonText:
    # From the end, so that the indexes of the others stay right.
    for path in reversed(_find_ours(document, element)):
        array = path[:-1]
        if element.group and len(document.get(array)) == 1:
            whole_group = array[:-1]
            document = document.without(whole_group)
        else:
            document = document.without(path)
    return document


def _find_ours(document: JsonText, element: Element) -> list[_JsonPath]:
    """Return the path of every copy of an element in the document."""
    candidates = _item_paths(document, element.path)
    if element.group:
        groups = candidates
        candidates = []
        for group in groups:
            candidates += _item_paths(document, (*group, element.group))
    return [path for path in candidates if element.is_ours(document.get(path))]


def _item_paths(document: JsonText, array: _JsonPath) -> list[_JsonPath]:
    items = document.get(array)
    if not isinstance(items, list):
        return []
    return [(*array, index) for index in range(len(items))]
