"""Editing JSON as text, so that comments, trailing commas, spacing and order all stay as they were."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from afterwit.system.errors import BadFile
from afterwit.system.files import newline_of

Path = Sequence[str | int]

_BLANK = re.compile(r"(?:[\s\ufeff]+|//[^\n]*|/\*.*?\*/)*", re.DOTALL)
_REST_OF_LINE = re.compile(r"[ \t]*(?://[^\r\n]*|/\*[^\r\n]*?\*/(?=[ \t]*\r?\n))?")
_MAX_DEPTH = 200


class _Node(NamedTuple):
    """`start` includes the key of an object's member. `comma` is where the one after this value stands."""

    value: Any
    start: int
    value_start: int
    end: int
    children: Sequence[_Node] = ()
    key: str | int = ""
    comma: int | None = None


class JsonText:
    """Immutable: each edit gives a new one."""

    def __init__(self, name: str, text: str) -> None:
        self.name, self.text = name, text
        self._root = self._value(self._skip(0), 0)
        if (extra := self._skip(self._root.end)) < len(text):
            raise self._error(extra, "there is more after the end")

    def get(self, path: Path) -> Any:
        return node.value if (node := self._find(path)) else None

    def has(self, path: Path) -> bool:
        return self._find(path) is not None

    def with_value(self, path: Path, value: object) -> JsonText:
        """Set a member, making the objects above it if need be."""
        if node := self._find(path):
            rendered = self._rendered(value, self._indent_at(node.start))
            return self._spliced((node.value_start, node.end, rendered))
        if not self.has(path[:-1]):
            return self.with_value(path[:-1], {path[-1]: value})
        return self._inserted(self._container(path[:-1], dict), f"{json.dumps(path[-1])}: ", value)

    def with_item(self, path: Path, value: object) -> JsonText:
        """Append to an array, making it if need be."""
        return (
            self._inserted(self._container(path, list), "", value)
            if self.has(path)
            else self.with_value(path, [value])
        )

    def without(self, path: Path) -> JsonText:
        parent, node = self._find(path[:-1]), self._find(path)
        assert parent and node
        earlier = [child for child in parent.children if child.end <= node.start]
        start = len(self.text[: node.start].rstrip())
        just_before = self.text[
            earlier[-1].end if earlier else parent.value_start : start
        ].rpartition("\n")[2]
        if "//" in just_before and not re.match(r",?[ \t]*\r?\n", self.text[node.end :]):
            start = node.start  # Or what follows on this line would join the comment above.
        cuts = [(start, node.end, "")]
        if (
            comma := node.comma
            if node.comma is not None
            else earlier[-1].comma
            if earlier
            else None
        ) is not None:
            cuts.append((comma, comma + 1, ""))
        if not (
            self.text[parent.value_start + 1 : node.start] + self.text[node.end : parent.end - 1]
        ).strip(", \t\r\n"):
            cuts = [(parent.value_start + 1, parent.end - 1, "")]
        return self._spliced(*cuts)

    def is_bare(self, path: Path) -> bool:
        """Whether there is an object or array here with nothing in it, not even a comment."""
        node = self._find(path)
        return bool(
            node
            and node.value in ({}, [])
            and not self.text[node.value_start + 1 : node.end - 1].strip()
        )

    def _inserted(self, parent: _Node, label: str, value: object) -> JsonText:
        newline, outer = newline_of(self.text), self._indent_at(parent.start)
        if not parent.children:
            inner = outer + self._step
            at = len(self.text[: parent.end - 1].rstrip())
            text = f"{newline}{inner}{label}{self._rendered(value, inner)}{newline}{outer}"
            return self._spliced((at, parent.end - 1, text))
        last = parent.children[-1]
        after = last.end if last.comma is None else last.comma + 1
        trailing = "" if last.comma is None else ","
        if "\n" not in self.text[parent.value_start : last.start]:
            text = f" {label}{json.dumps(value, ensure_ascii=False)}{trailing}"
            return self._spliced((after, after, text if trailing else f",{text}"))
        inner = self._indent_at(last.start)
        remark = _REST_OF_LINE.match(self.text, after)
        at = (
            remark.end() if remark and remark[0].strip() else after
        )  # A comment stays with the line that it is about.
        text = f"{newline}{inner}{label}{self._rendered(value, inner)}{trailing}"
        return self._spliced((after, at, ("" if trailing else ",") + self.text[after:at] + text))

    @property
    def _step(self) -> str:
        return (
            self._indent_at(self._root.children[0].start) if self._root.children else ""
        ) or "  "

    def _rendered(self, value: object, indent: str) -> str:
        return json.dumps(value, indent=self._step, ensure_ascii=False).replace(
            "\n", newline_of(self.text) + indent
        )

    def _indent_at(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _spliced(self, *edits: tuple[int, int, str]) -> JsonText:
        text = self.text
        for start, end, replacement in sorted(edits, reverse=True):
            text = text[:start] + replacement + text[end:]
        return JsonText(self.name, text)

    def _container(self, path: Path, kind: type) -> _Node:
        node = self._find(path)
        assert node
        if not isinstance(node.value, kind):
            what = ".".join(map(str, path)) or "the file"
            raise self._error(
                node.start, f"{what} should be {'an object' if kind is dict else 'an array'}"
            )
        return node

    def _find(self, path: Path) -> _Node | None:
        node: _Node | None = self._root
        for step in path:
            # Of two members with one name, JSON parsers keep the last.
            node = (
                next((child for child in reversed(node.children) if child.key == step), None)
                if node
                else None
            )
        return node

    # Parsing

    def _value(self, start: int, depth: int) -> _Node:
        if depth > _MAX_DEPTH:
            raise self._error(start, "it is nested too deeply")
        if closer := {"{": "}", "[": "]"}.get(self.text[start : start + 1]):
            children = list(self._children(start + 1, closer, depth))
            last = children[-1] if children else None
            end = (
                self._skip(
                    start + 1 if not last else last.end if last.comma is None else last.comma + 1
                )
                + 1
            )
            value = (
                {child.key: child.value for child in children}
                if closer == "}"
                else [c.value for c in children]
            )
            return _Node(value, start, start, end, children)
        try:
            scalar, end = _SCALARS.raw_decode(self.text, start)
        except ValueError:
            raise self._error(start, "a value is missing or malformed") from None
        return _Node(scalar, start, start, end)

    def _children(self, at: int, closer: str, depth: int) -> Iterator[_Node]:
        count = 0
        while not self.text.startswith(closer, start := self._skip(at)):
            key, at = self._key(start) if closer == "}" else (count, start)
            child = self._value(at, depth + 1)
            at = self._skip(child.end)
            comma = at if self.text.startswith(",", at) else None
            if comma is None and not self.text.startswith(closer, at):
                raise self._error(at, f"a comma or {closer} is missing")
            yield child._replace(start=start, key=key, comma=comma)
            at, count = at + (comma is not None), count + 1

    def _key(self, start: int) -> tuple[str | int, int]:
        if not self.text.startswith('"', start):
            raise self._error(start, "a key in double quotes is missing")
        key = self._value(start, 0)
        if not self.text.startswith(":", colon := self._skip(key.end)):
            raise self._error(colon, "a colon is missing")
        return key.value, self._skip(colon + 1)

    def _skip(self, at: int) -> int:
        return blank.end() if (blank := _BLANK.match(self.text, at)) else at

    def _error(self, at: int, cause: str) -> BadFile:
        line = self.text.count("\n", 0, at) + 1
        return BadFile(
            f"{self.name}:{line} cannot be read: {cause}. Nothing was changed. Correct it, then try again."
        )


_SCALARS = json.JSONDecoder()
