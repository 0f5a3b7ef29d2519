"""Keeping a secret that was typed into a file out of git. What git already has is past helping, and is let be."""

from __future__ import annotations

from collections.abc import Iterator

from afterwit.memory.model.note_context import secret_pieces
from afterwit.notes.document import Document
from afterwit.notes.markdown import split_lines
from afterwit.notes.note import one_line
from afterwit.screen.masking import mask, secret_kinds
from afterwit.system.errors import SecretInFile


def refuse_new_secrets(edited: Document, on_disk: Document, committed: Document) -> None:
    for part in new_parts(edited, committed):
        if found := kinds(part):
            culprit = next(
                (line for line in split_lines(part) if secret_kinds(line)), part
            ).rstrip()
            text = on_disk.text if culprit in on_disk.text else edited.text
            line = text.count("\n", 0, text.index(culprit)) + 1
            raise SecretInFile(
                f"{edited.name}:{line} holds a secret ({found[0]}), so that file cannot be committed. "
                "Take the secret out, then try again."
            )


def with_new_secrets_masked(document: Document, committed: Document) -> Document:
    """For the record of a hand edit whose secret the very next commit removes."""
    leaking = {part for part in new_parts(document, committed) if kinds(part)}
    return Document(
        document.name,
        "".join(masked(part) if part in leaking else part for part in _parts(document)),
    )


def masked(part: str) -> str:
    """With its lines kept, unless the secret can only be seen across them."""
    result = mask(part)
    for text, kind in secret_pieces([result]).items():
        result = result.replace(text, f"<masked:{kind}>")
    return f"{mask(one_line(result))}\n" if kinds(result) else result


def has_secret(document: Document) -> bool:
    return any(map(kinds, _parts(document)))


def _parts(document: Document) -> list[str]:
    return [document.head, *document.blocks]


def new_parts(document: Document, committed: Document) -> Iterator[str]:
    known = {part.rstrip().replace("\r\n", "\n") for part in _parts(committed)}
    return (part for part in _parts(document) if part.rstrip().replace("\r\n", "\n") not in known)


def kinds(part: str) -> list[str]:
    if (found := secret_kinds(part)) or "\n" not in part.rstrip():
        return found
    return secret_kinds(one_line(part)) or [*secret_pieces([part]).values()]
