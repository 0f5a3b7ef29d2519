"""A table row as a note, and a note as a table row."""

from __future__ import annotations

from collections.abc import Sequence

from afterwit.notes.note import Note


def note_of(header: Sequence[str], cells: Sequence[str]) -> Note:
    """Make a note of a row. A row means little without its header, so each cell is named.

    A sentence that afterwit put in the first cell, because it fits no columns, gets no name.
    """
    if cells and not any(cells[1:]):
        sentence = Note.parse(cells[0])
        if sentence.metadata.get("columns") == "none":
            return sentence.with_fields(columns="")
    parts = []
    for name, cell in zip(header, cells, strict=False):
        if name and cell:
            parts.append(f"{name}: {cell}")
        elif cell:
            parts.append(cell)
    return Note.parse("; ".join(parts))


def row_for(header: Sequence[str], note: Note) -> str:
    """Return the row that reads as this note, without a line ending."""
    cells = _cells(header, note.content)
    last_filled = max((index for index, cell in enumerate(cells) if cell), default=0)
    cells[last_filled] = Note(cells[last_filled], note.metadata).render()
    if note_of(header, cells) == note:
        return _row(cells)
    sentence = note.with_fields(columns="none").render()
    return _row([sentence] + [""] * (len(header) - 1))


def _cells(header: Sequence[str], content: str) -> list[str]:
    """Cut a text of the form `Name: value; Name: value` into the columns that it names."""
    cells = [""] * len(header)
    column = -1
    for part in content.split("; "):
        later = range(column + 1, len(header))
        named = next((index for index in later if part.startswith(f"{header[index]}: ")), None)
        if named is not None:
            column = named
            cells[column] = part.removeprefix(f"{header[column]}: ")
        elif column < 0 or (later and not header[column + 1]):
            column += 1
            cells[column] = part
        else:
            cells[column] += f"; {part}"
    return cells


def _row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
