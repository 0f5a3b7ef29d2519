"""Finding the notes in Markdown: bullets, paragraphs and table rows.

A text is first cut into blocks that each read the same alone as in place. So an edit can be checked block by block, and
a one-line bullet needs no parser at all.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from afterwit.notes.note import Note, one_line

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_TOP_BULLET = re.compile(r"^(?=[-*+][ \xa0]\S)", re.MULTILINE)
_MAY_SWALLOW_BULLETS = re.compile(r"[\r\n] {0,3}(?:```|~~~|<)")
_ONE_LINE_BULLET = re.compile(r"([-*+][ \xa0])(?![-*_ \t\xa0]*(?:[\r\n]|\Z))(\S[^\r\n]*)[\r\n]*")
_MARKER = re.compile(r"[ \t>]*(?:[-*+]|\d{1,9}[.)])[ \t\xa0]*")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
# Below a line of prose, seven equals signs underline a title.
_CONFLICT_MARK = re.compile(
    r"^(?:[<>|]{7} [^\r\n]*|((?:[ \t]*[-*+] .*|\r?)\n)={7}(?=\r?$))", re.MULTILINE
)
_NAVIGATION = re.compile(r"\[\[[^\[\]]+\]\]|<!--(?:(?!-->).)*-->")


class Passage(NamedTuple):
    """A note, and the lines of its block that hold it."""

    note: Note
    start: int
    end: int
    kind: str  # "bullet", "prose" or "row"
    marker: str = ""  # What stands before the text on its first line.
    depth: int = 0


class Heading(NamedTuple):
    level: int
    title: str


def split_blocks(text: str) -> list[str]:
    """Cut before each top-level bullet. Joining the blocks gives the text back."""
    pieces = [piece for piece in _TOP_BULLET.split(text) if piece]
    if not _MAY_SWALLOW_BULLETS.search("\n" + text):
        return pieces
    blocks, start = [], 0
    while start < len(pieces):
        size = 1
        while start + size < len(pieces) and ends_open("".join(pieces[start : start + size])):
            size *= 2  # Taking too much is harmless, and doubling keeps a long fence linear.
        blocks.append("".join(pieces[start : start + size]))
        start += size
    return blocks


def ends_open(block: str) -> bool:
    """Whether a bullet after this block would be part of a code fence or of HTML."""
    if not _MAY_SWALLOW_BULLETS.search("\n" + block):
        return False
    ending = "" if block.endswith(("\n", "\r")) else "\n"
    return _tokens(f"{block}{ending}- next")[-1].type != "bullet_list_close"


def split_lines(text: str) -> list[str]:
    """Lines with their endings, as Markdown counts them. `str.splitlines` knows more separators."""
    return _LINE.findall(text)


def passages(block: str) -> list[Passage]:
    return [
        item for item in contents(block) if isinstance(item, Passage) and says_something(item.note)
    ]


def contents(block: str) -> list[Passage | Heading]:
    """With the bullets that say nothing, since what stands under one does not stand under the one before."""
    if bullet := _ONE_LINE_BULLET.fullmatch(block):
        return [Passage(Note.parse(one_line(bullet[2])), 0, 1, "bullet", bullet[1])]
    return [*_parsed(block)]


def starts(block: str) -> set[int]:
    """The lines at which a heading, a code block, a table or the like begins."""
    return {token.map[0] for token in _tokens(block) if token.map and token.level == 0}


def section_lines(text: str, title: str) -> tuple[int, int] | None:
    """The first line of the section with this title, and the line after its last."""
    tokens = _tokens(text)
    headings = [
        (token.map[0], tokens[at + 1].content.strip().lower())
        for at, token in enumerate(tokens)
        if token.type == "heading_open" and token.level == 0 and token.map
    ]
    ends = [line for line, _ in headings[1:]] + [len(split_lines(text))]
    return next(
        ((line, end) for (line, name), end in zip(headings, ends, strict=False) if name == title),
        None,
    )


def says_something(note: Note) -> bool:
    return bool(note.metadata or (note.content and not _NAVIGATION.fullmatch(note.content)))


def _tokens(text: str) -> list[Token]:
    """A pasted bullet may have a no-break space after its dash. Of a merge conflict, both sides are read."""
    if "=======" in text or "<<<<<<<" in text or ">>>>>>>" in text:
        text = _CONFLICT_MARK.sub(lambda mark: mark[1] or "", text)
    return _parser().parse(text.replace("\xa0", " "))


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").disable("reference")
    parser.core.ruler.enableOnly(
        ["normalize", "block"]
    )  # Notes keep their inline markup as it was typed.
    return parser


def _parsed(block: str) -> Iterator[Passage | Heading]:
    tokens, lines = _tokens(block), split_lines(block)
    header: list[str] = []
    taken = depth = 0
    for at, token in enumerate(tokens):
        depth += {"list_item_open": 1, "list_item_close": -1}.get(token.type, 0)
        if not token.map or token.map[0] < taken:
            continue
        start, end = token.map
        if token.type == "list_item_open":
            passage = _bullet(tokens, at, lines, depth - 1)
        elif token.type == "paragraph_open":
            indent = re.match(r"[ \t>]*", lines[start])
            note = Note.parse(one_line(tokens[at + 1].content))
            passage = Passage(note, start, end, "prose", indent[0] if indent else "", depth)
        elif token.type == "html_block" and (text := _outside_markup(token.content)):
            passage = Passage(Note.parse(text), start, end, "prose", "", depth)
        elif token.type == "heading_open" and not depth:
            yield Heading(int(token.tag[1]), one_line(tokens[at + 1].content))
            continue
        elif token.type == "tr_open" and tokens[at - 1].type == "thead_open":
            header = _cells(tokens, at)
            continue
        elif token.type == "tr_open":
            passage = Passage(_row(header, _cells(tokens, at)), start, end, "row", "", depth)
        else:
            continue
        taken = passage.end
        yield passage


def _bullet(tokens: list[Token], at: int, lines: list[str], depth: int) -> Passage:
    """An item's first line as it was typed, whatever Markdown makes of it, and the lines that wrap it."""
    start = (tokens[at].map or [0])[0]
    marker = match[0] if (match := _MARKER.match(lines[start])) else ""
    text, end = lines[start][len(marker) :], start + 1
    for token in (tokens[later] for later in range(at + 1, len(tokens))):
        if not token.map or token.map[0] != start:
            break
        if token.type == "inline":
            wrapped = token.content.split("\n")[1:]
            text, end = " ".join([text, *wrapped]), start + 1 + len(wrapped)
            break
    return Passage(Note.parse(one_line(text)), start, end, "bullet", marker, depth)


def _cells(tokens: list[Token], at: int) -> list[str]:
    row = takewhile(
        lambda token: token.type != "tr_close", (tokens[later] for later in range(at, len(tokens)))
    )
    return [one_line(token.content) for token in row if token.type == "inline"]


def _row(header: list[str], cells: list[str]) -> Note:
    """A row means little without its header, so each cell is named."""
    named = (
        f"{name}: {cell}" if name else cell
        for name, cell in zip(header, cells, strict=False)
        if cell
    )
    return Note.parse("; ".join(named))


def _outside_markup(html: str) -> str:
    shown = "".join(part.partition("-->")[2] for part in f"-->{html}".split("<!--"))
    return one_line(re.sub(r"<[^<>]*>", " ", shown))
