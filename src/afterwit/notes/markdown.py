"""Finding the notes in Markdown: bullets, paragraphs and table rows.

A text is first cut into blocks that each read the same alone as in place. So an edit can be checked
block by block, and a one-line bullet needs no parser at all.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from afterwit.notes import table
from afterwit.notes.note import Note, one_line
from afterwit.system.patterns import deferred

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_TOP_BULLET = deferred(r"^(?=[-*+][ \xa0]\S)", re.MULTILINE)
_MAY_SWALLOW_BULLETS = deferred(r"[\r\n] {0,3}(?:```|~~~|<)")
_ONE_LINE_BULLET = deferred(r"([-*+][ \xa0])(?![-*_ \t\xa0]*(?:[\r\n]|\Z))(\S[^\r\n]*)[\r\n]*")
_LIST_MARKER = deferred(r"[ \t>]*(?:[-*+]|\d{1,9}[.)])[ \t\xa0]*")
_LINE = deferred(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
# Seven equals signs count only below a bullet or a blank line: below prose they underline a title.
_CONFLICT_MARK = deferred(
    r"^(?:[<>|]{7} [^\r\n]*|((?:[ \t]*[-*+] .*|\r?)\n)={7}(?=\r?$))", re.MULTILINE
)
_NAVIGATION = deferred(r"\[\[[^\[\]]+\]\]|<!--(?:(?!-->).)*-->")
_REMOVAL_MARK = deferred(r"<!-- removed(?: [0-9a-f]{12})? -->")


class Passage(NamedTuple):
    """A note, and the lines of its block that hold it."""

    note: Note
    start: int
    end: int  # The line after its last.
    kind: str  # "bullet", "prose" or "row". Only `contents` gives "code".
    marker: str = ""  # What stands before the text on its first line.
    depth: int = 0  # How many list items it is inside of.
    header: tuple[str, ...] = ()  # Of a row's table.


class Heading(NamedTuple):
    level: int
    title: str


def split_blocks(text: str) -> list[str]:
    """Cut before each top-level bullet. Joining the blocks gives the text back."""
    pieces = [piece for piece in _TOP_BULLET.split(text) if piece]
    if not _MAY_SWALLOW_BULLETS.search("\n" + text):
        return pieces
    blocks = []
    start = 0
    while start < len(pieces):
        size = 1
        while start + size < len(pieces) and ends_open("".join(pieces[start : start + size])):
            size *= 2  # Taking too much is harmless, and doubling keeps a long fence linear.
        blocks.append("".join(pieces[start : start + size]))
        start += size
    return blocks


def ends_open(block: str) -> bool:
    """Return whether a bullet after this block would be part of a code fence or of HTML."""
    if not _MAY_SWALLOW_BULLETS.search("\n" + block):
        return False
    if not block.endswith(("\n", "\r")):
        block += "\n"
    return _tokens(f"{block}- next")[-1].type != "bullet_list_close"


def unclosed_line(text: str) -> int | None:
    """Return the index of the line that opens a code fence or a comment which never ends."""
    last_block = "".join(split_blocks(text)[-1:])
    if not ends_open(f"{last_block}\n\n"):
        return None
    lines_above = len(split_lines(text)) - len(split_lines(last_block))
    return lines_above + max(starts(last_block))


def removal_mark(note: Note) -> str:
    """Return what stands in the place of a removed note, above the notes that were under it."""
    return f"<!-- removed {note.id_in('')} -->"


def is_removal_mark(text: str) -> bool:
    return bool(_REMOVAL_MARK.fullmatch(text))


def split_lines(text: str) -> list[str]:
    """Return the lines with their endings, as Markdown counts them.

    `str.splitlines` would split at more characters.
    """
    return _LINE.findall(text)


def line_ending(text: str) -> str:
    """Return the line breaks at the end of a text."""
    return text[len(text.rstrip("\r\n")) :]


def passages(block: str) -> list[Passage]:
    """Return the passages of a block that hold a note."""
    found = (item for item in contents(block) if isinstance(item, Passage))
    return [item for item in found if item.kind != "code" and says_something(item.note)]


def contents(block: str) -> list[Passage | Heading]:
    """Return all headings and passages of a block, in order.

    That includes the bullets that say nothing, since what stands under one does not stand under
    the bullet before it. It also includes code blocks, which are no notes.
    """
    bullet = _ONE_LINE_BULLET.fullmatch(block)
    if bullet:
        marker, text = bullet.groups()
        return [Passage(Note.parse(one_line(text)), 0, 1, "bullet", marker)]
    return list(_parse_block(block))


def starts(block: str) -> set[int]:
    """Return the lines at which a heading, a code block, a table or the like begins."""
    return {token.map[0] for token in _tokens(block) if token.map and token.level == 0}


def section_lines(text: str, title: str) -> tuple[int, int] | None:
    """Return the first line of the section with this lower-case title, and the one after it."""
    tokens = _tokens(text)
    section_start = None
    for index, token in enumerate(tokens):
        if token.type != "heading_open" or token.level != 0 or not token.map:
            continue
        line = token.map[0]
        if section_start is not None:
            return section_start, line
        if tokens[index + 1].content.strip().lower() == title:
            section_start = line
    if section_start is None:
        return None
    return section_start, len(split_lines(text))


def says_something(note: Note) -> bool:
    """Return whether a note has metadata, or any text but a lone link or comment."""
    if note.metadata:
        return True
    return bool(note.content) and not _NAVIGATION.fullmatch(note.content)


def _tokens(text: str) -> list[Token]:
    """Parse Markdown into block-level tokens. Of a merge conflict, both sides are read."""
    if "=======" in text or "<<<<<<<" in text or ">>>>>>>" in text:
        text = _CONFLICT_MARK.sub(lambda mark: mark[1] or "", text)
    # A pasted bullet may have a no-break space after its dash.
    return _parser().parse(text.replace("\xa0", " "))


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").disable("reference")
    # No inline rules, so that notes keep their inline markup as it was typed.
    parser.core.ruler.enableOnly(["normalize", "block"])
    return parser


def _parse_block(block: str) -> Iterator[Passage | Heading]:
    tokens = _tokens(block)
    lines = split_lines(block)
    table_header: tuple[str, ...] = ()
    next_free_line = 0  # The lines above it belong to a passage already.
    depth = 0
    for index, token in enumerate(tokens):
        if token.type == "list_item_open":
            depth += 1
        elif token.type == "list_item_close":
            depth -= 1
        if not token.map or token.map[0] < next_free_line:
            continue

        start, end = token.map
        passage = None
        if token.type == "list_item_open":
            passage = _bullet(tokens, index, lines[start], start, depth - 1)
        elif token.type == "paragraph_open":
            note = Note.parse(one_line(tokens[index + 1].content))
            passage = Passage(note, start, end, "prose", _indent_and_quotes(lines[start]), depth)
        elif token.type == "html_block":
            text = token.content.strip()
            if not is_removal_mark(text):
                text = _visible_text(text)
            if text:
                passage = Passage(Note.parse(text), start, end, "prose", "", depth)
        elif token.type in ("fence", "code_block"):
            passage = Passage(Note("".join(lines[start:end])), start, end, "code", "", depth)
        elif token.type == "heading_open" and not depth:
            level = int(token.tag[1])  # The tag is "h1" to "h6".
            yield Heading(level, one_line(tokens[index + 1].content))
        elif token.type == "tr_open" and tokens[index - 1].type == "thead_open":
            table_header = tuple(_cells(tokens, index))
        elif token.type == "tr_open":
            note = table.note_of(table_header, _cells(tokens, index))
            marker = _indent_and_quotes(lines[start])
            passage = Passage(note, start, end, "row", marker, depth, table_header)

        if passage:
            next_free_line = passage.end
            yield passage


def _indent_and_quotes(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t>"))]


def _bullet(tokens: list[Token], index: int, line: str, start: int, depth: int) -> Passage:
    """Read the list item that `tokens[index]` opens on `line`, whose number is `start`.

    Its text is that line as it was typed, whatever Markdown makes of it, and the lines that wrap
    it.
    """
    match = _LIST_MARKER.match(line)
    marker = match[0] if match else ""
    wrapped = _wrapped_lines(tokens, index, start)
    text = " ".join([line[len(marker) :], *wrapped])
    end = start + 1 + len(wrapped)
    return Passage(Note.parse(one_line(text)), start, end, "bullet", marker, depth)


def _wrapped_lines(tokens: list[Token], index: int, start: int) -> list[str]:
    """Return the further lines of the text that begins on a list item's first line."""
    for later in range(index + 1, len(tokens)):
        token = tokens[later]
        if not token.map or token.map[0] != start:
            break
        if token.type == "inline":
            return token.content.split("\n")[1:]
    return []


def _cells(tokens: list[Token], index: int) -> list[str]:
    """Return the cells of the table row that `tokens[index]` opens."""
    cells = []
    for later in range(index, len(tokens)):
        token = tokens[later]
        if token.type == "tr_close":
            break
        if token.type == "inline":
            cells.append(one_line(token.content))
    return cells


def _visible_text(html: str) -> str:
    """Return some HTML without its comments and tags."""
    text, *comments = html.split("<!--")
    text += "".join(comment.partition("-->")[2] for comment in comments)
    return one_line(re.sub(r"<[^<>]*>", " ", text))
