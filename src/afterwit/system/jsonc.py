"""Editing JSON as text, so that comments, trailing commas, spacing and order stay as they were."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from afterwit.system.errors import BadFile
from afterwit.system.files import newline_of

# The keys and indexes that lead from the root to a value.
JsonPath = Sequence[str | int]

_SPACE_AND_COMMENTS = re.compile(r"(?:[\s\ufeff]+|//[^\n]*|/\*.*?\*/)*", re.DOTALL)
_COMMENT_AT_LINE_END = re.compile(r"[ \t]*(?://[^\r\n]*|/\*[^\r\n]*?\*/(?=[ \t]*\r?\n))?")
_CLOSING_BRACKETS = {"{": "}", "[": "]"}
_DECODER = json.JSONDecoder()
_MAX_DEPTH = 200


class _Node(NamedTuple):
    """A value, and its positions in the text."""

    value: Any
    start: int  # For an object's member, this is where its key starts.
    value_start: int
    end: int
    children: Sequence[_Node] = ()
    key: str | int = ""
    comma: int | None = None  # The position of the comma that follows it.

    @property
    def end_with_comma(self) -> int:
        return self.end if self.comma is None else self.comma + 1


class _Edit(NamedTuple):
    """The text that takes the place of `[start:end]`."""

    start: int
    end: int
    text: str = ""


class JsonText:
    """A JSON document that may have comments. It is immutable: each edit returns a new one."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        self._root = _Parser(name, text).parse()

    def get(self, path: JsonPath) -> Any:
        """Return the value at a path, or None if there is none."""
        node = self._find(path)
        return node.value if node else None

    def has(self, path: JsonPath) -> bool:
        return self._find(path) is not None

    def is_bare(self, path: JsonPath) -> bool:
        """Return whether an object or array is here with nothing in it, not even a comment."""
        node = self._find(path)
        if not node or node.value not in ({}, []):
            return False
        return not self.text[node.value_start + 1 : node.end - 1].strip()

    def with_value(self, path: JsonPath, value: object) -> JsonText:
        """Set a member, making the objects above it if need be."""
        node = self._find(path)
        if node:
            rendered = self._render(value, self._indent_at(node.start))
            return self._apply(_Edit(node.value_start, node.end, rendered))
        parent_path = path[:-1]
        key = path[-1]
        if not self.has(parent_path):
            return self.with_value(parent_path, {key: value})
        return self._append(self._container(parent_path, dict), f"{json.dumps(key)}: ", value)

    def with_item(self, path: JsonPath, value: object) -> JsonText:
        """Append to an array, making it if need be."""
        if not self.has(path):
            return self.with_value(path, [value])
        return self._append(self._container(path, list), "", value)

    def without(self, path: JsonPath) -> JsonText:
        """Remove a member or an item, which must exist, and one comma with it."""
        parent = self._find(path[:-1])
        node = self._find(path)
        assert parent and node
        inside_start = parent.value_start + 1
        inside_end = parent.end - 1
        rest = self.text[inside_start : node.start] + self.text[node.end : inside_end]
        if not rest.strip(", \t\r\n"):
            return self._apply(_Edit(inside_start, inside_end))

        previous_end = parent.value_start
        comma = node.comma
        earlier = [child for child in parent.children if child.end <= node.start]
        if earlier:
            previous_end = earlier[-1].end
            if comma is None:
                comma = earlier[-1].comma

        edits = [_Edit(self._removal_start(node, previous_end), node.end)]
        if comma is not None:
            edits.append(_Edit(comma, comma + 1))
        return self._apply(*edits)

    def _removal_start(self, node: _Node, previous_end: int) -> int:
        """Return where the removal of a node begins: if possible, with the space before it."""
        space_start = len(self.text[: node.start].rstrip())
        _, _, line_before = self.text[previous_end:space_start].rpartition("\n")
        ends_its_line = re.match(r",?[ \t]*\r?\n", self.text[node.end :])
        if "//" in line_before and not ends_its_line:
            return node.start  # Or what follows on this line would join the comment above.
        return space_start

    def _append(self, parent: _Node, label: str, value: object) -> JsonText:
        """Add a last child, laid out like the others. `label` is `"key": `, or "" in an array."""
        if not parent.children:
            return self._add_first_child(parent, label, value)

        last = parent.children[-1]
        after_last = last.end_with_comma
        if last.comma is None:
            comma_before = ","
            comma_after = ""
        else:  # The file has trailing commas.
            comma_before = ""
            comma_after = ","

        is_on_one_line = "\n" not in self.text[parent.value_start : last.start]
        if is_on_one_line:
            text = f"{comma_before} {label}{json.dumps(value, ensure_ascii=False)}{comma_after}"
            return self._apply(_Edit(after_last, after_last, text))

        comment = self._comment_at(after_last)  # It stays with the line that it is about.
        indent = self._indent_at(last.start)
        line = f"{indent}{label}{self._render(value, indent)}{comma_after}"
        text = f"{comma_before}{comment}{newline_of(self.text)}{line}"
        return self._apply(_Edit(after_last, after_last + len(comment), text))

    def _add_first_child(self, parent: _Node, label: str, value: object) -> JsonText:
        newline = newline_of(self.text)
        outer_indent = self._indent_at(parent.start)
        indent = outer_indent + self._indent_step
        closing_bracket = parent.end - 1
        space_start = len(self.text[:closing_bracket].rstrip())
        text = f"{newline}{indent}{label}{self._render(value, indent)}{newline}{outer_indent}"
        return self._apply(_Edit(space_start, closing_bracket, text))

    def _comment_at(self, position: int) -> str:
        """Return the comment that ends the line here, with the space before it, or ""."""
        match = _COMMENT_AT_LINE_END.match(self.text, position)
        if match and match[0].strip():
            return match[0]
        return ""

    @property
    def _indent_step(self) -> str:
        """One level of indentation: the file's own, or else two spaces."""
        if not self._root.children:
            return "  "
        return self._indent_at(self._root.children[0].start) or "  "

    def _indent_at(self, position: int) -> str:
        line_start = self.text.rfind("\n", 0, position) + 1
        line = self.text[line_start:position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _render(self, value: object, indent: str) -> str:
        text = json.dumps(value, indent=self._indent_step, ensure_ascii=False)
        return text.replace("\n", newline_of(self.text) + indent)

    def _apply(self, *edits: _Edit) -> JsonText:
        text = self.text
        for edit in sorted(edits, reverse=True):  # From the end, so that positions stay right.
            text = text[: edit.start] + edit.text + text[edit.end :]
        return JsonText(self.name, text)

    def _container(self, path: JsonPath, kind: type) -> _Node:
        """Return the node at a path. Raise `BadFile` unless its value is of this kind."""
        node = self._find(path)
        assert node
        if not isinstance(node.value, kind):
            what = ".".join(map(str, path)) or "the file"
            expected = "an object" if kind is dict else "an array"
            raise _error(self.name, self.text, node.start, f"{what} should be {expected}")
        return node

    def _find(self, path: JsonPath) -> _Node | None:
        node = self._root
        for key in path:
            child = _child(node, key)
            if child is None:
                return None
            node = child
        return node


class _Parser:
    """Reads JSON with comments and trailing commas into nodes that know their positions."""

    def __init__(self, name: str, text: str) -> None:
        self._name = name
        self._text = text

    def parse(self) -> _Node:
        root = self._value(self._skip_space(0), depth=0)
        end = self._skip_space(root.end)
        if end < len(self._text):
            raise self._error(end, "there is more after the end")
        return root

    def _value(self, start: int, depth: int) -> _Node:
        if depth > _MAX_DEPTH:
            raise self._error(start, "it is nested too deeply")
        closing_bracket = _CLOSING_BRACKETS.get(self._text[start : start + 1])
        if closing_bracket:
            return self._container(start, closing_bracket, depth)
        try:
            scalar, end = _DECODER.raw_decode(self._text, start)
        except ValueError:
            raise self._error(start, "a value is missing or malformed") from None
        return _Node(scalar, start, start, end)

    def _container(self, start: int, closing_bracket: str, depth: int) -> _Node:
        is_object = closing_bracket == "}"
        children: list[_Node] = []
        position = self._skip_space(start + 1)
        while not self._text.startswith(closing_bracket, position):
            child_start = position
            key: str | int = len(children)
            if is_object:
                key, position = self._key(position)
            child = self._value(position, depth + 1)

            position = self._skip_space(child.end)
            comma = None
            if self._text.startswith(",", position):
                comma = position
                position = self._skip_space(comma + 1)
            elif not self._text.startswith(closing_bracket, position):
                raise self._error(position, f"a comma or {closing_bracket} is missing")
            children.append(child._replace(start=child_start, key=key, comma=comma))

        value: object
        if is_object:
            value = {child.key: child.value for child in children}
        else:
            value = [child.value for child in children]
        return _Node(value, start, start, position + 1, children)

    def _key(self, start: int) -> tuple[str, int]:
        """Read a key and its colon. Return the key, and the position of its value."""
        if not self._text.startswith('"', start):
            raise self._error(start, "a key in double quotes is missing")
        key = self._value(start, depth=0)
        colon = self._skip_space(key.end)
        if not self._text.startswith(":", colon):
            raise self._error(colon, "a colon is missing")
        return key.value, self._skip_space(colon + 1)

    def _skip_space(self, position: int) -> int:
        """Return the next position that is neither white space nor in a comment."""
        match = _SPACE_AND_COMMENTS.match(self._text, position)
        return match.end() if match else position

    def _error(self, position: int, cause: str) -> BadFile:
        return _error(self._name, self._text, position, cause)


def _child(parent: _Node, key: str | int) -> _Node | None:
    # Of two members with one name, JSON parsers keep the last.
    matches = [child for child in parent.children if child.key == key]
    return matches[-1] if matches else None


def _error(name: str, text: str, position: int, cause: str) -> BadFile:
    line = text.count("\n", 0, position) + 1
    return BadFile(
        f"{name}:{line} cannot be read: {cause}. Nothing was changed. Correct it, then try again."
    )
