"""Keeping a secret that was typed into a file out of git.

A secret that is committed already cannot be kept out, so it is ignored. A "part" of a document is
its front matter, or one of its blocks.
"""

from __future__ import annotations

from collections.abc import Iterator

from afterwit.memory.model.note_context import secret_pieces
from afterwit.notes.document import Document
from afterwit.notes.markdown import split_lines
from afterwit.notes.note import one_line
from afterwit.screen.masking import mask, secret_kinds
from afterwit.system.errors import SecretInFile


def refuse_new_secrets(edited: Document, on_disk: Document, committed: Document) -> None:
    """Raise `SecretInFile`, naming the line, if `edited` has a secret that is not committed."""
    for part in new_parts(edited, committed):
        found = kinds(part)
        if found:
            line = _line_of_secret(part, edited, on_disk)
            raise SecretInFile(
                f"{edited.name}:{line} holds a secret ({found[0]}), so that file cannot be "
                "committed. Take the secret out, then try again."
            )


def with_new_secrets_masked(document: Document, committed: Document) -> Document:
    """Return the document with the secrets masked that are not committed.

    That is how a hand edit is recorded when the very next commit removes its secret.
    """
    leaking = {part for part in new_parts(document, committed) if kinds(part)}
    parts = [masked(part) if part in leaking else part for part in _parts(document)]
    return Document(document.name, "".join(parts))


def masked(part: str) -> str:
    """Return a part with its secrets masked.

    Its lines are kept, unless a secret can only be seen once they are joined.
    """
    result = mask(part)
    if result == part and "\n" not in part.rstrip():
        return part
    for text, kind in secret_pieces([result]).items():
        result = result.replace(text, f"<masked:{kind}>")
    if kinds(result):
        return f"{mask(one_line(result))}\n"
    return result


def has_secret(document: Document) -> bool:
    return any(kinds(part) for part in _parts(document))


def new_parts(document: Document, committed: Document) -> Iterator[str]:
    """Yield the parts of a document that its committed version lacks, line endings aside."""
    known = {_normalised(part) for part in _parts(committed)}
    return (part for part in _parts(document) if _normalised(part) not in known)


def kinds(part: str) -> list[str]:
    """Return the kinds of the secrets in a part, including those that span its lines."""
    found = secret_kinds(part)
    if found or "\n" not in part.rstrip():
        return found
    return secret_kinds(one_line(part)) or list(secret_pieces([part]).values())


def _parts(document: Document) -> list[str]:
    return [document.head, *document.blocks]


def _normalised(part: str) -> str:
    return part.rstrip().replace("\r\n", "\n")


def _line_of_secret(part: str, edited: Document, on_disk: Document) -> int:
    """Return the line number of a part's secret: in the file on disk, if it is there."""
    secret_lines = (line for line in split_lines(part) if secret_kinds(line))
    secret_text = next(secret_lines, part).rstrip()
    text = on_disk.text if secret_text in on_disk.text else edited.text
    return text.count("\n", 0, text.index(secret_text)) + 1
