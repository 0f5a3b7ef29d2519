"""A notes file as a value. An edit gives a new document that differs in the lines of one note."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from afterwit.notes import front_matter, markdown
from afterwit.notes.markdown import Passage
from afterwit.notes.note import Note
from afterwit.system.errors import BadFile, TooLarge
from afterwit.system.files import BOM, decode, newline_of

MAX_BYTES = 16 * 1024 * 1024


class Document:
    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        self.head, self.body = front_matter.split(text)

    @classmethod
    def load(cls, path: Path) -> Document:
        """A file that does not exist is an empty document."""
        try:
            check_size(path, path.stat().st_size)
            return cls(str(path), decode(path.read_bytes(), path))
        except FileNotFoundError:
            return cls(str(path), "")

    @cached_property
    def fields(self) -> dict[str, str]:
        return front_matter.fields(self.head)

    @property
    def workspace(self) -> str:
        return self.fields.get("workspace", "")

    @cached_property
    def blocks(self) -> list[str]:
        return markdown.split_blocks(self.body)

    def notes(self) -> Iterator[Note]:
        return (passage.note for block in self.blocks for passage in markdown.passages(block))

    def notes_missing_from(self, other: Document) -> list[Note]:
        """The notes that this version of a file has and the other lacks."""
        ours, theirs = set(self.blocks), set(other.blocks)
        kept = {p.note.id_in("") for block in theirs - ours for p in markdown.passages(block)}
        changed = (
            p.note for block in self.blocks if block not in theirs for p in markdown.passages(block)
        )
        return [note for note in changed if note.id_in("") not in kept]

    def with_field(self, key: str, value: str) -> Document:
        return Document(self.name, front_matter.updated(self.head, key, value) + self.body)

    def with_section(self, title: str) -> Document:
        newline = newline_of(self.text)
        gap = (
            newline * (2 - min(2, self.text[len(self.text.rstrip()) :].count("\n")))
            if self.body
            else ""
        )
        return Document(self.name, f"{self.text}{gap}## {title}{newline}")

    def with_bullets(self, *texts: str, before_line: int | None = None) -> Document:
        """Add bullets at the end, or after the last text that stands before a line of the body."""
        above, below = self.body, ""
        if before_line is not None:
            lines = markdown.split_lines(self.body)
            cut = len(markdown.split_lines("".join(lines[:before_line]).rstrip()))
            above, below = "".join(lines[:cut]), "".join(lines[cut:])
        newline = newline_of(self.text)
        last_block = (markdown.split_blocks(above) or [""])[-1]
        last_line = (markdown.split_lines(last_block) or [""])[-1]
        in_a_list = last_block[:2] in ("- ", "* ", "+ ") and last_line[:2] in (last_block[:2], "  ")
        opening = self.head + above
        gap = "" if opening.endswith(("\n", "\r")) or opening in ("", BOM) else newline
        if last_line.strip() and (not in_a_list or markdown.ends_open(last_block)):
            gap += newline
        if markdown.ends_open(last_block + gap):
            raise BadFile(
                f"{self.name} ends inside a code fence or a comment. Close it, then try again."
            )
        marker = last_block[:2] if in_a_list else "- "
        bullets = "".join(f"{marker}{text}{newline}" for text in texts)
        return Document(self.name, f"{opening}{gap}{bullets}{below}")

    def replacing(self, note_id: str, new: Note | None) -> Document:
        """Put `new` in the place of the first note with this id, and remove the others."""
        blocks = list(self.blocks)
        for at in range(len(blocks)):
            found = [
                passage
                for passage in markdown.passages(blocks[at])
                if passage.note.id_in(self.workspace) == note_id
            ]
            for passage in reversed(found):
                self._edit(blocks, at, passage, new if passage is found[0] else None)
            new = None if found else new
        return Document(self.name, self.head + "".join(blocks))

    def _edit(self, blocks: list[str], at: int, passage: Passage, new: Note | None) -> None:
        """Take the smallest edit that leaves the neighbours as they were: lines take their meaning from those above."""
        if passage.kind == "row" and new and new.content == passage.note.content:
            raise BadFile(
                f"That note is a row of a table in {self.name}, and can carry no tags. Edit it by hand."
            )
        before = next((blocks[earlier] for earlier in range(at - 1, -1, -1) if blocks[earlier]), "")
        expected = [p.note for p in markdown.passages(before)]
        expected += filter(
            None, (new if p == passage else p.note for p in markdown.passages(blocks[at]))
        )
        lines = markdown.split_lines(blocks[at])
        ending = lines[passage.end - 1][len(lines[passage.end - 1].rstrip("\r\n")) :]
        for replacement in _replacements(passage, new, ending, newline_of(self.text)):
            block = "".join([*lines[: passage.start], replacement, *lines[passage.end :]])
            if [
                p.note
                for part in markdown.split_blocks(before + block)
                for p in markdown.passages(part)
            ] == expected:
                blocks[at] = block
                return
        raise BadFile(
            f"That note cannot be changed in {self.name} without changing those around it. Edit it by hand."
        )


def check_size(name: object, size: int) -> None:
    if size > MAX_BYTES:
        raise TooLarge(f"{name} is past the limit of 16 MB for a notes file. Split it.")


def _replacements(passage: Passage, new: Note | None, ending: str, newline: str) -> Iterator[str]:
    if new:
        yield f"{passage.marker}{new.render()}{ending}"
        yield f"{passage.marker}- {new.render()}{ending}"
    else:
        yield ""
        yield newline
        yield f"{passage.marker}<!-- removed -->{ending}"  # Its children would otherwise turn into a code block.
