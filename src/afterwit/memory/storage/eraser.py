"""Taking purged notes out of files and commit messages."""

from __future__ import annotations

import re
from collections.abc import Collection

from afterwit.memory.model.drive_format import summary_of
from afterwit.memory.storage import tombstones
from afterwit.notes import excerpts, logbook, markdown, procedure
from afterwit.notes.dates import iso_date
from afterwit.notes.document import Document
from afterwit.notes.note import Note
from afterwit.screen.secrets import find as find_secrets

_GONE = "(purged)"
_A_BULLET = "- (the next block)\n"
_LIKE_A_SECRET = re.compile(r"(?=\S*\d)[^\s,;:'\"`()]{10,}(?<![.!?])")


class Eraser:
    """Removes the notes that have these tombstones, and learns their texts as it finds them.

    Its results depend on nothing else, so each machine rewrites one history in the same way.
    """

    def __init__(self, purged: Collection[str]) -> None:
        self.texts: set[str] = set()
        self._purged = purged
        self._blocks: dict[tuple[str, bool], str] = {}

    def file(self, data: bytes, *, is_logbook: bool = False) -> bytes:
        """Return a notes file without the purged notes."""
        document = Document("", data.decode(errors="surrogateescape"))
        blocks = [self._block(block, is_logbook) for block in document.blocks]
        return "".join([document.head, *blocks]).encode(errors="surrogateescape")

    def takes(self, file: str) -> bool:
        """Return whether a file of the drive holds the lines of a purged note, and must go."""
        return procedure.is_file_name(file) and tombstones.of(Note(file)) in self._purged

    def is_brought_in(self, old: bytes, new: bytes) -> bool:
        """Return whether an edit brings a purged note into a file that had none."""
        before, after = (Document("", data.decode(errors="surrogateescape")) for data in (old, new))
        _, edited = excerpts.differing(before, after)
        return any(self._block(block, is_logbook=False) != block for block in edited.blocks)

    def message(self, data: bytes) -> bytes:
        """Return a commit message without the texts that were found so far. Trailers stay."""
        if not self.texts:
            return data
        forms = {form for text in self.texts for form in (text, summary_of(text), *telltales(text))}
        longest_first = sorted(forms, key=lambda form: (-len(form), form))
        quotation = rf"(?<!\w)(?:{'|'.join(map(re.escape, longest_first))})(?!\w)"
        lines = [
            line if line.startswith("Afterwit-") else re.sub(quotation, _GONE, line, flags=re.I)
            for line in data.decode(errors="surrogateescape").split("\n")
        ]
        return "\n".join(lines).encode(errors="surrogateescape")

    def _block(self, block: str, is_logbook: bool) -> str:
        if (block, is_logbook) not in self._blocks:
            readable = block.encode(errors="surrogateescape").decode(errors="replace")
            # The list that a lead-in is for begins in the next block.
            following = _A_BULLET if readable.endswith("\n") else ""
            document = Document("A notes file", readable + following)
            for passage in markdown.passages(readable):
                note = logbook.parse(passage.note) if is_logbook else passage.note
                if tombstones.of(note) in self._purged:
                    self.texts.add(note.content)
                    stand_in = _withdrawal(note) if is_logbook else None
                    document = document.replacing(passage.note.id_in(""), stand_in)
            erased = document.text.removesuffix(following)
            self._blocks[block, is_logbook] = block if erased == readable else erased
        return self._blocks[block, is_logbook]


def telltales(text: str) -> list[str]:
    """Return the words of a text that look like a code or a key, and so give it away alone."""
    secrets = [text[secret.start : secret.end] for secret in find_secrets(text)]
    codes = [word for word in _LIKE_A_SECRET.findall(text) if not iso_date(word)]
    return list(dict.fromkeys(secrets + codes))


def _withdrawal(note: Note) -> Note | None:
    """Return a line that keeps withdrawn what this line of a logbook had replaced."""
    if not note.supersedes:
        return None
    return Note.parse(logbook.render(logbook.retraction(note.supersedes, "user", "purge")))
