"""What history must leave out whenever it reads a transcript: revoked sessions, and purged texts.

This is no cache. It holds hashes of the texts, and never the texts.
"""

from __future__ import annotations

import hashlib
import json
import re
import zlib
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from afterwit.history.record import Record
from afterwit.hosts.sessions import is_named
from afterwit.system import files
from afterwit.system.errors import BadState

FORMAT = 1
PURGED = "(purged)"
_WORD = re.compile(r"[^\W_]+")


class Mark(NamedTuple):
    """Recognises a run of words, in any letter case and with any punctuation."""

    length: int
    hint: int  # One byte of the first word's checksum, which spares hashing most runs.
    digest: str

    @classmethod
    def of(cls, words: Sequence[str]) -> Mark:
        digest = hashlib.sha256(" ".join(words).casefold().encode()).hexdigest()
        return cls(len(words), _hint(words[0]), digest[:32])


class Removals(NamedTuple):
    """The file `history/removed.json`. The names of the fields are its keys."""

    sessions: Sequence[str] = ()
    rows: Sequence[str] = ()  # As `HOST/ID#ROW`: where a purged note came from.
    marks: Sequence[Mark] = ()

    @classmethod
    def load(cls, home: Path) -> Removals:
        path = file_in(home)
        try:
            stored = json.loads(path.read_bytes())
            if stored["format"] > FORMAT:
                raise BadState(f"{path} was written by a newer afterwit. Upgrade afterwit.")
            marks = [Mark(*mark) for mark in stored["marks"]]
            return cls(list(stored["sessions"]), list(stored["rows"]), marks)
        except FileNotFoundError:
            return cls()
        except (ValueError, LookupError, TypeError) as error:
            raise BadState(
                f"{path} is damaged ({error}), and history stays shut without it. Correct it, or "
                "delete it to let revoked sessions and purged texts back in."
            ) from None

    def save(self, home: Path) -> None:
        files.private_folder(home, "history")
        stored = {"format": FORMAT, **self._asdict()}
        files.replace(file_in(home), json.dumps(stored, indent=1).encode())

    def adding(
        self, sessions: Iterable[str] = (), rows: Iterable[str] = (), texts: Iterable[str] = ()
    ) -> Removals:
        marks = (Mark.of(words) for words in map(_WORD.findall, texts) if words)
        return Removals(
            sessions=sorted({*self.sessions, *sessions}),
            rows=sorted({*self.rows, *rows}),
            marks=sorted({*self.marks, *marks}),
        )

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self).encode()).hexdigest()

    def is_revoked(self, session: str) -> bool:
        return session in self.sessions

    def without_purged(self, record: Record) -> Record:
        """Return a record without the purged texts, and the messages that they came from."""
        if not (self.rows or self.marks):
            return record
        pairs = (row.partition("#")[::2] for row in self.rows)
        rows = {row for session, row in pairs if row and is_named(record.source.name, session)}
        messages = [
            each._replace(text=PURGED) if each.row in rows else each for each in record.messages
        ]
        return record._replace(messages=messages).with_texts(self._erased_in)

    def _erased_in(self, text: str) -> str:
        """Return a text in which each purged run of words reads `(purged)`."""
        words = list(_WORD.finditer(text))
        hints = {mark.hint for mark in self.marks}
        plain = [word[0] for word in words]
        parts = []
        position = 0
        for at, word in enumerate(words):
            if _hint(word[0]) in hints:
                length = _longest_match(self.marks, plain, at)
                if length:
                    if word.start() >= position:
                        parts += [text[position : word.start()], PURGED]
                    position = max(position, words[at + length - 1].end())
        return "".join([*parts, text[position:]])


def file_in(home: Path) -> Path:
    return home / "history" / "removed.json"


def _longest_match(marks: Collection[Mark], words: Sequence[str], at: int) -> int:
    """Return how many words from this one on are marked."""
    hint = _hint(words[at])
    lengths = [
        mark.length
        for mark in marks
        if mark.hint == hint and mark == Mark.of(words[at : at + mark.length])
    ]
    return max(lengths, default=0)


def _hint(word: str) -> int:
    return zlib.crc32(word.casefold().encode()) & 0xFF
