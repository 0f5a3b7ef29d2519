"""One note, its `[key: value; key: value]` metadata, and its id."""

from __future__ import annotations

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from afterwit.notes.dates import iso_date

# Project notes travel with the project and name each other by id, so their ids cannot depend on what a clone is called.
LOGBOOK_SCOPE = "PROJECT_MEMORY.md"
OUR_KEYS = (
    "added",
    "also",
    "anchor",
    "by",
    "conflicts",
    "context",
    "profile",
    "said",
    "source",
    "supersedes",
    "tags",
)
LINK = re.compile(
    r"\[\[([^\s\[\]|#][^\[\]|#\n]{0,200})([^\[\]\n]{0,200})\]\]"
)  # Its target, and the rest.

_PAIR = re.compile(r"\s*([A-Za-z][\w -]{0,39}):(?!//)\s*(.*)", re.DOTALL)
_ENCODED = re.compile(r"%(25|3B|5B|5D)", re.IGNORECASE)
_RESERVED = re.compile(r"[;\[\]]|%(?=25|3B|5B|5D)", re.IGNORECASE)


class Note(NamedTuple):
    content: str
    metadata: Mapping[str, str] = {}

    @classmethod
    def parse(cls, text: str) -> Note:
        """Read one line of text. Only its last bracket can be metadata, so a note may itself end in one."""
        content, _, tail = text.rpartition(" [")
        if not content or not tail.endswith("]") or "]" in tail[:-1] or "[" in tail:
            return cls(text)
        metadata: dict[str, str] = {}
        for part in filter(str.strip, tail[:-1].split(";")):
            pair = _PAIR.fullmatch(part)
            if not pair or (key := pair[1].strip().lower()) in metadata:
                return cls(text)
            metadata[key] = _ENCODED.sub(lambda code: chr(int(code[1], 16)), pair[2].strip())
        return cls(content, metadata) if metadata else cls(text)

    def render(self) -> str:
        pairs = "; ".join(f"{key}: {_encoded(value)}" for key, value in self.metadata.items())
        return f"{self.content} [{pairs}]" if pairs else self.content

    def with_fields(self, /, **values: str) -> Note:
        """A copy with these keys set, and without those given as empty."""
        merged = {**self.metadata, **values}
        return Note(
            self.content,
            {key: value for key, value in merged.items() if value or key not in values},
        )

    def id_in(self, workspace: str) -> str:
        return hashlib.sha256(f"{workspace}\0{self.profile}\0{self.gist}".encode()).hexdigest()[:12]

    @property
    def gist(self) -> str:
        """The text without what two spellings of one note may differ in."""
        return one_line(unicodedata.normalize("NFKC", self.content).casefold().rstrip(". 。"))

    @property
    def digest(self) -> str:
        """Unlike the id, this changes with any character of the text or the metadata."""
        return hashlib.sha256(
            json.dumps([self.content, sorted(self.metadata.items())]).encode()
        ).hexdigest()

    @property
    def tags(self) -> tuple[str, ...]:
        return parse_tags([self.metadata.get("tags", "")])

    @property
    def added(self) -> str:
        written = self.metadata.get("added", "")
        return iso_date(written) or written

    @property
    def source(self) -> tuple[str, str]:
        """The session and the row, if the source is a session."""
        written = self.metadata.get("source", "")
        session, _, row = written.removeprefix("session:").partition("#")
        return (session, row) if written.startswith("session:") else ("", "")

    @property
    def sources(self) -> tuple[str, ...]:
        """Its own, and those of the notes that were merged into it."""
        return tuple(
            filter(
                None, (self.metadata.get("source", ""), *self.metadata.get("also", "").split(" | "))
            )
        )

    @property
    def sessions(self) -> tuple[str, ...]:
        """The sessions among its sources."""
        rows = (
            source.removeprefix("session:")
            for source in self.sources
            if source.startswith("session:")
        )
        return tuple(dict.fromkeys(row.partition("#")[0] for row in rows))

    @property
    def by(self) -> str:
        return self.metadata.get("by", "").lower()

    @property
    def said(self) -> str:
        """For a lesson that a dream drew from the user's words, the day on which they last typed them."""
        return iso_date(self.metadata.get("said", "")) if self.by == "dream" else ""

    @property
    def is_an_agents(self) -> bool:
        return self.by in ("agent", "dream")

    @property
    def profile(self) -> str:
        return self.metadata.get("profile", "").lower()

    @property
    def supersedes(self) -> str:
        return self.metadata.get("supersedes", "").lower()

    @property
    def conflicts(self) -> tuple[str, ...]:
        """The ids of the older notes that this one contradicts."""
        return parse_tags([self.metadata["conflicts"]]) if "conflicts" in self.metadata else ()


def is_notes_name(name: str) -> bool:
    return name.lower().endswith((".md", ".markdown"))


def one_line(text: str) -> str:
    return " ".join(text.split())


def parse_tags(lists: Iterable[str]) -> tuple[str, ...]:
    """The distinct tags in some comma-separated lists, in lower case."""
    tags = (one_line(tag).lstrip("# ").lower() for text in lists for tag in text.split(","))
    return tuple(dict.fromkeys(filter(None, tags)))


def _encoded(value: str) -> str:
    return _RESERVED.sub(lambda character: f"%{ord(character[0]):02X}", value)
