"""A quick reading of Markdown that is not ours, such as `AGENTS.md`.

A hook has no time to load the real parser, which `markdown.py` uses to edit notes files.
"""

from __future__ import annotations

import re
from enum import Enum
from typing import NamedTuple

_MARKER = re.compile(r"#{1,6}\s+|[-*+]\s+|\d{1,3}[.)]\s+|```+|~~~+|\||</?[A-Za-z][\w-]*[^>]*>$")
_CODE_INDENT = 4
_LEAD_IN_WORDS = 8  # A sentence this short before a list is its title: "Never do this."


class Kind(Enum):
    HEADING = "heading"
    BULLET = "bullet"
    PARAGRAPH = "paragraph"
    LITERAL = "literal"  # A line of code, a table's row, or what stands between HTML tags.


class Block(NamedTuple):
    """A heading, bullet or paragraph, on one line however it was wrapped."""

    kind: Kind
    marker: str  # What its line begins with, such as `## ` or `  - `.
    text: str
    parents: tuple[int, ...] = ()  # The headings, lead-in and bullets above it, by their index.

    @property
    def line(self) -> str:
        return self.marker + self.text


def blocks_of(markdown: str) -> list[Block]:
    """Return a text's blocks in order, without its front matter and comments."""
    scanner = _Scanner()
    for line in _visible(markdown).expandtabs(_CODE_INDENT).splitlines():
        scanner.add(line)
    return _with_parents(scanner.blocks)


def _visible(markdown: str) -> str:
    if markdown.startswith("---"):
        markdown = markdown.partition("\n---")[2].partition("\n")[2] or markdown
    if "<!--" in markdown:
        markdown = re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", markdown)
    return markdown


class _Scanner:
    """Joins lines into blocks."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self._is_open = False  # Whether a plain line goes on with the last block.
        self._closer = ""  # What ends the code or the HTML element that this is in.

    def add(self, line: str) -> None:
        text = line.strip()
        indent = line[: len(line) - len(line.lstrip())]
        was_open = self._is_open
        self._is_open = False
        if not text:
            return
        if self._closer:
            if text.startswith(self._closer):
                self._closer = ""
            self.blocks.append(Block(Kind.LITERAL, indent, text))
        elif len(text) > 2 and not text.strip(text[0]) and text[0] in "=-*_":
            self._add_rule(text[0], was_open)
        else:
            self._add_text(indent, text, was_open)

    def _add_rule(self, character: str, was_open: bool) -> None:
        """Make a heading of the paragraph that a rule underlines."""
        if was_open and self.blocks[-1].kind is Kind.PARAGRAPH:
            marker = "# " if character == "=" else "## "
            self.blocks[-1] = Block(Kind.HEADING, marker, self.blocks[-1].text)

    def _add_text(self, indent: str, text: str, was_open: bool) -> None:
        match = _MARKER.match(text)
        marker = match.group() if match else ""
        rest = text[len(marker) :]
        if not marker:
            self._add_plain(indent, text, was_open)
        elif marker[0] == "#":
            self.blocks.append(Block(Kind.HEADING, f"{marker.strip()} ", rest))
        elif marker[0] in "`~|<":
            self._closer = _closer_of(marker, rest)
            self.blocks.append(Block(Kind.LITERAL, indent, text))
        else:
            self.blocks.append(Block(Kind.BULLET, indent + marker, rest))
            self._is_open = True

    def _add_plain(self, indent: str, text: str, was_open: bool) -> None:
        if was_open:
            kind, marker, start, _ = self.blocks[-1]
            self.blocks[-1] = Block(kind, marker, f"{start} {text}")
            self._is_open = True
        elif len(indent) >= _CODE_INDENT:
            self.blocks.append(Block(Kind.LITERAL, indent, text))
        else:
            self.blocks.append(Block(Kind.PARAGRAPH, indent, text))
            self._is_open = True


def _closer_of(marker: str, rest: str) -> str:
    """Return how the line begins that closes what a line opens, or "" if it opens nothing."""
    if marker[0] in "`~":
        return "" if marker in rest else marker
    if marker == "|" or marker.startswith("</") or marker.endswith("/>"):
        return ""
    name = marker[1:-1].split()[0]
    return "" if name in ("br", "hr", "img") else f"</{name}"


def _with_parents(blocks: list[Block]) -> list[Block]:
    headings: list[int] = []
    lead_in: list[int] = []
    bullets: list[int] = []
    placed = []
    for index, block in enumerate(blocks):
        following = blocks[index + 1] if index + 1 < len(blocks) else None
        if block.kind is Kind.HEADING:
            headings = [each for each in headings if len(blocks[each].marker) < len(block.marker)]
            lead_in = []
        bullets = [each for each in bullets if _indent(blocks[each]) < _indent(block)]
        leads_in = not bullets and _leads_in(block, following)
        if leads_in:
            lead_in = []
        placed.append(Block(block.kind, block.marker, block.text, (*headings, *lead_in, *bullets)))
        if block.kind is Kind.HEADING:
            headings.append(index)
        elif leads_in:
            lead_in = [index]
        elif block.kind is Kind.BULLET:
            bullets.append(index)
    return placed


def _leads_in(block: Block, following: Block | None) -> bool:
    """Return whether a block serves as a heading, as "Never do this:" and "**Windows**" do."""
    if not following or block.kind in (Kind.HEADING, Kind.LITERAL):
        return False
    ending = block.text.rstrip("*_")[-1:]
    if block.kind is Kind.BULLET:
        return ending == ":" and _indent(following) <= _indent(block)
    if ending in (".", "!"):
        return following.kind is Kind.BULLET and len(block.text.split()) <= _LEAD_IN_WORDS
    return ending == ":" or following.kind is Kind.BULLET or block.text.endswith(("**", "__"))


def _indent(block: Block) -> int:
    return len(block.marker) - len(block.marker.lstrip())
