"""One note, its `[key: value; key: value]` metadata, and its id."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from afterwit.config.workspace import NOTES_NAME
from afterwit.notes.dates import iso_date
from afterwit.system.patterns import deferred

# Project notes travel with the project and name each other by id, so their ids cannot depend on
# what a clone is called.
LOGBOOK_SCOPE = NOTES_NAME
OUR_KEYS = (
    "added",
    "also",
    "anchor",
    "anchor_hash",
    "by",
    "conflicts",
    "context",
    "lines",
    "profile",
    "said",
    "source",
    "supersedes",
    "tags",
    "under",
)
# A `[[link]]`. The groups are its target, and the rest (`#section` or `|label`).
LINK = deferred(r"\[\[([^\s\[\]|#][^\[\]|#\n]{0,200})([^\[\]\n]{0,200})\]\]")

_PAIR = deferred(r"\s*([A-Za-z][\w -]{0,39}):(?!//)\s*(.*)", re.DOTALL)
_ENCODED = deferred(r"%(25|3B|5B|5D)", re.IGNORECASE)
_RESERVED = deferred(r"[;\[\]]|%(?=25|3B|5B|5D)", re.IGNORECASE)


class Note(NamedTuple):
    """The text of one entry, and its metadata."""

    content: str
    metadata: Mapping[str, str] = {}

    @classmethod
    def parse(cls, text: str) -> "Note":
        """Read one line of text.

        Only its last bracket can be metadata, so the content may itself end in one.
        """
        content, _, tail = text.rpartition(" [")
        if not content or not tail.endswith("]") or "]" in tail[:-1] or "[" in tail:
            return cls(text)
        metadata: dict[str, str] = {}
        for part in filter(str.strip, tail[:-1].split(";")):
            pair = _PAIR.fullmatch(part)
            if not pair:
                return cls(text)
            key = pair[1].strip().lower()
            if key in metadata:
                return cls(text)
            metadata[key] = _ENCODED.sub(_decode_character, pair[2].strip())
        if not metadata:
            return cls(text)
        return cls(content, metadata)

    def render(self) -> str:
        """Return the note as one line, with its metadata in brackets at the end."""
        if not self.metadata:
            return self.content
        pairs = "; ".join(f"{key}: {_encode(value)}" for key, value in self.metadata.items())
        return f"{self.content} [{pairs}]"

    def with_fields(self, /, **values: str) -> "Note":
        """Return a copy with these keys set, and without those given as empty."""
        metadata = dict(self.metadata)
        for key, value in values.items():
            if value:
                metadata[key] = value
            else:
                metadata.pop(key, None)
        return Note(self.content, metadata)

    def id_in(self, workspace: str) -> str:
        """Return the note's id in a workspace. Of the metadata, only the profile affects it."""
        return hashlib.sha256(f"{workspace}\0{self.profile}\0{self.gist}".encode()).hexdigest()[:12]

    @property
    def gist(self) -> str:
        """The text without what two spellings may differ in: case, spacing and a full stop."""
        return one_line(unicodedata.normalize("NFKC", self.content).casefold().rstrip(". 。"))

    @property
    def digest(self) -> str:
        """A hash that, unlike the id, changes with any character of the text or the metadata."""
        serialised = json.dumps([self.content, sorted(self.metadata.items())])
        return hashlib.sha256(serialised.encode()).hexdigest()

    @property
    def tags(self) -> tuple[str, ...]:
        return parse_tags([self.metadata.get("tags", "")])

    @property
    def added(self) -> str:
        """The day on which it was added: as YYYY-MM-DD if that is clear, or else as written."""
        written = self.metadata.get("added", "")
        return iso_date(written) or written

    @property
    def source(self) -> tuple[str, str]:
        """The session and the transcript row that it came from. Both are empty if it has none."""
        written = self.metadata.get("source", "")
        if not written.startswith("session:"):
            return "", ""
        session, _, row = written.removeprefix("session:").partition("#")
        return session, row

    @property
    def sources(self) -> tuple[str, ...]:
        """Its own source, and those of the notes that were merged into it."""
        own = self.metadata.get("source", "")
        merged = self.metadata.get("also", "").split(" | ")
        return tuple(filter(None, (own, *merged)))

    @property
    def sessions(self) -> tuple[str, ...]:
        """The distinct sessions among its sources."""
        sessions = []
        for source in self.sources:
            if source.startswith("session:"):
                session, _, _ = source.removeprefix("session:").partition("#")
                sessions.append(session)
        return tuple(dict.fromkeys(sessions))

    @property
    def by(self) -> str:
        """Who wrote it, such as `user`, `agent` or `dream`. Empty if it does not say."""
        return self.metadata.get("by", "").lower()

    @property
    def said(self) -> str:
        """For a lesson that a dream drew from the user's words, the day they last typed them."""
        if self.by != "dream":
            return ""
        return iso_date(self.metadata.get("said", ""))

    @property
    def is_an_agents(self) -> bool:
        """Whether a model wrote it, in a session or in a dream."""
        return self.by in ("agent", "dream")

    @property
    def profile(self) -> str:
        return self.metadata.get("profile", "").lower()

    @property
    def supersedes(self) -> str:
        """The id of the note that this one replaces, if any."""
        return self.metadata.get("supersedes", "").lower()

    @property
    def conflicts(self) -> tuple[str, ...]:
        """The ids of the older notes that this one contradicts."""
        if "conflicts" not in self.metadata:
            return ()
        return parse_tags([self.metadata["conflicts"]])


def one_line(text: str) -> str:
    """Collapse each run of white space into one space."""
    return " ".join(text.split())


def parse_tags(lists: Iterable[str]) -> tuple[str, ...]:
    """Return the distinct tags in some comma-separated lists, in lower case."""
    tags = []
    for text in lists:
        for written in text.split(","):
            tag = one_line(written).lstrip("# ").lower()
            if tag:
                tags.append(tag)
    return tuple(dict.fromkeys(tags))


def _encode(value: str) -> str:
    """Percent-encode the characters that would end a metadata value."""
    return _RESERVED.sub(lambda character: f"%{ord(character[0]):02X}", value)


def _decode_character(code: re.Match[str]) -> str:
    return chr(int(code[1], 16))
