"""A notes file as a value. An edit gives a new document that differs in the lines of one note."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from afterwit.notes import front_matter, markdown, outline, table
from afterwit.notes.markdown import Passage
from afterwit.notes.note import Note
from afterwit.system.errors import BadFile, TooLarge
from afterwit.system.files import BOM, decode, newline_of

MAX_BYTES = 16 * 1024 * 1024


class Document:
    """The text of a notes file: its front matter (`head`), and the Markdown below (`body`)."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        self.head, self.body = front_matter.split(text)

    @classmethod
    def load(cls, path: Path) -> Document:
        """Read a file. One that does not exist is an empty document."""
        try:
            check_size(path, path.stat().st_size)
            return cls(str(path), decode(path.read_bytes(), path))
        except FileNotFoundError:
            return cls(str(path), "")

    @cached_property
    def fields(self) -> dict[str, str]:
        """The fields of the front matter, with their keys in lower case.

        A project's front matter counts even if something has been typed above it.
        """
        fields = front_matter.fields(self.head)
        if "workspace" in fields:
            return fields
        misplaced = front_matter.workspace_lines(self.text)
        return fields | front_matter.fields(misplaced[0].block) if misplaced else fields

    @property
    def workspace(self) -> str:
        return self.fields.get("workspace", "")

    @cached_property
    def blocks(self) -> list[str]:
        """The body, cut before each top-level bullet."""
        return markdown.split_blocks(self.body)

    def notes(self) -> Iterator[Note]:
        return _notes_in(self.blocks)

    def notes_missing_from(self, other: Document) -> list[Note]:
        """Return the notes that this version of a file has, and the other lacks or respells."""
        # Only the blocks that differ need parsing.
        their_blocks = set(other.blocks)
        only_theirs = their_blocks - set(self.blocks)
        only_ours = [block for block in self.blocks if block not in their_blocks]
        kept = {(note.content, note.profile) for note in _notes_in(only_theirs)}
        return [note for note in _notes_in(only_ours) if (note.content, note.profile) not in kept]

    def with_field(self, key: str, value: str) -> Document:
        """Set one field of the front matter."""
        if self.workspace and "workspace" not in front_matter.fields(self.head):
            return self._with_misplaced_field(key, value)
        return Document(self.name, front_matter.updated(self.head, key, value) + self.body)

    def _with_misplaced_field(self, key: str, value: str) -> Document:
        """Set a field of front matter that is not at the top, and leave it where it is."""
        old = front_matter.workspace_lines(self.text)[0].block
        new = front_matter.updated(f"{old}---", key, value).removesuffix("---")
        newline = newline_of(self.text)
        text = self.text.replace(old.replace("\n", newline), new.replace("\n", newline), 1)
        return Document(self.name, text)

    def with_section(self, title: str) -> Document:
        """Append a `##` heading, with a blank line above it."""
        newline = newline_of(self.text)
        gap = ""
        if self.body:
            trailing_space = self.text[len(self.text.rstrip()) :]
            missing_newlines = max(0, 2 - trailing_space.count("\n"))
            gap = newline * missing_newlines
        return Document(self.name, f"{self.text}{gap}## {title}{newline}")

    def with_bullets(self, *texts: str, before_line: int | None = None) -> Document:
        """Add bullets at the end, or after the last text that stands before a line of the body."""
        above, below = self._split_body(before_line)
        newline = newline_of(self.text)
        last_block = _last(markdown.split_blocks(above))
        last_line = _last(markdown.split_lines(last_block))
        list_marker = last_block[:2]
        is_in_a_list = list_marker in ("- ", "* ", "+ ") and last_line[:2] in (list_marker, "  ")

        opening = self.head + above
        gap = ""
        if opening not in ("", BOM) and not opening.endswith(("\n", "\r")):
            gap += newline
        if last_line.strip() and (not is_in_a_list or markdown.ends_open(last_block)):
            gap += newline
        if markdown.ends_open(last_block + gap):
            raise BadFile(
                f"{self.name} ends inside a code fence or a comment. Close it, then try again."
            )

        marker = list_marker if is_in_a_list else "- "
        bullets = "".join(f"{marker}{text}{newline}" for text in texts)
        return Document(self.name, f"{opening}{gap}{bullets}{below}")

    def replacing(self, note_id: str, new: Note | None) -> Document:
        """Put `new` in the place of the first note with this id, and remove the others.

        A removed note that others stand under leaves a mark, so that they are not read without it.
        """
        blocks = list(self.blocks)
        for index in range(len(blocks)):
            matches = [
                passage
                for passage in markdown.passages(blocks[index])
                if passage.note.id_in(self.workspace) == note_id
            ]
            if not matches:
                continue
            first, *duplicates = matches
            # From the bottom up, so that the line numbers of the others stay right.
            for duplicate in reversed(duplicates):
                blocks[index] = self._edited_block(blocks, index, duplicate, None)
            blocks[index] = self._edited_block(blocks, index, first, new)
            new = None  # Matches in later blocks are duplicates too.
        return Document(self.name, self.head + "".join(blocks))

    def without(self, note_ids: Collection[str]) -> Document:
        """Remove the notes with these ids in one pass, as `replacing` removes one."""
        blocks = list(self.blocks)
        for index, block in enumerate(self.blocks):
            for passage in reversed(list(markdown.passages(block))):
                if passage.note.id_in(self.workspace) in note_ids:
                    blocks[index] = self._edited_block(blocks, index, passage, None)
        return Document(self.name, self.head + "".join(blocks))

    def with_mark_filled(self, note: Note) -> Document:
        """Put a note back where its removal left a mark. Without one, nothing changes."""
        mark = markdown.removal_mark(note)
        return Document(self.name, self.text.replace(mark, note.render(), 1))

    def _split_body(self, before_line: int | None) -> tuple[str, str]:
        """Cut the body after the last text above a line, or else at its end."""
        if before_line is None:
            return self.body, ""
        lines = markdown.split_lines(self.body)
        text_above = "".join(lines[:before_line]).rstrip()
        cut = len(markdown.split_lines(text_above))
        return "".join(lines[:cut]), "".join(lines[cut:])

    def _edited_block(
        self, blocks: list[str], index: int, passage: Passage, new: Note | None
    ) -> str:
        """Return `blocks[index]` with one passage replaced or removed.

        Lines take their meaning from those above. So this tries edits, the smallest first, until
        one leaves the neighbouring notes as they were.
        """
        block_above = _block_above(blocks, index)
        expected = list(_notes_in([block_above]))
        for neighbour in markdown.passages(blocks[index]):
            if neighbour != passage:
                expected.append(neighbour.note)
            elif new:
                expected.append(new)

        lines = markdown.split_lines(blocks[index])
        lines_above = "".join(lines[: passage.start])
        lines_below = "".join(lines[passage.end :])
        ending = markdown.line_ending(lines[passage.end - 1])
        edits = list(_candidate_edits(passage, new, ending, newline_of(self.text)))
        if not new and outline.has_children(passage, blocks[index : index + 2]):
            edits.insert(0, f"{passage.marker}{markdown.removal_mark(passage.note)}{ending}")
        for replacement in edits:
            block = lines_above + replacement + lines_below
            if list(_notes_in(markdown.split_blocks(block_above + block))) == expected:
                return block
        raise BadFile(
            f"That note cannot be changed in {self.name} without changing those around it. "
            "Edit it by hand."
        )


def check_size(name: object, size: int) -> None:
    """Raise `TooLarge` if a notes file of this many bytes is past the limit."""
    if size > MAX_BYTES:
        raise TooLarge(f"{name} is past the limit of 16 MB for a notes file. Split it.")


def _notes_in(blocks: Iterable[str]) -> Iterator[Note]:
    for block in blocks:
        for passage in markdown.passages(block):
            yield passage.note


def _last(texts: list[str]) -> str:
    return texts[-1] if texts else ""


def _block_above(blocks: list[str], index: int) -> str:
    """Return the nearest earlier block that an edit has not emptied."""
    for earlier in reversed(range(index)):
        if blocks[earlier]:
            return blocks[earlier]
    return ""


def _candidate_edits(
    passage: Passage, new: Note | None, ending: str, newline: str
) -> Iterator[str]:
    """Yield the texts that could take a passage's place, the smallest change first."""
    if new and passage.kind == "row":
        yield f"{passage.marker}{table.row_for(passage.header, new)}{ending}"
    elif new:
        yield f"{passage.marker}{new.render()}{ending}"
        yield f"{passage.marker}- {new.render()}{ending}"
    else:
        yield ""
        yield newline
        yield f"{passage.marker}{markdown.removal_mark(passage.note)}{ending}"
