"""Reading the knowledge graph of server-memory, the MCP reference server."""

from __future__ import annotations

import re
from collections.abc import Iterator

from afterwit.memory.model.draft import Draft, screen_only
from afterwit.memory.model.entry import MAX_CHARACTERS
from afterwit.memory.model.imports import Record
from afterwit.memory.model.scope import Scope
from afterwit.transfer.fields import Fields
from afterwit.transfer.reading import Reading

_METADATA = {"source": "server-memory"}
_PLAIN_WORDS = re.compile(r"[a-z]{1,15}(_[a-z]{1,15})*", re.IGNORECASE)


def read(lines: list[Fields], scope: Scope) -> Reading:
    """Return one record for each observation and each relation."""
    found: list[Record] = []
    notices = []
    for line in lines:
        kind = line.text("type", required=True).lower()
        if kind == "relation":
            found.append(_relation(line))
        elif kind == "entity":
            found += _observations(line)
        elif _is_a_marker(line, is_first=line is lines[0]):
            notices.append(f"{line.place}: taken for a marker of the file's format, and left out.")
        else:
            raise line.refusal("`type` is neither entity nor relation")
    records = [record._replace(scope=scope) for record in found]
    return Reading("server-memory", records, tuple(notices))


def _is_a_marker(line: Fields, *, is_first: bool) -> bool:
    """Return whether a line is one by which a fork of the server knows its own files."""
    holds_a_memory = any(map(line.has, ("observations", "from", "to", "relationType")))
    return not holds_a_memory and (is_first or line.text("type").startswith("_"))


def _relation(line: Fields) -> Record:
    subject = line.text("from", required=True)
    verb = line.text("relationType", required=True)
    target = line.text("to", required=True)
    # Only plain words are respelled. Without its underscores, a token would not be seen as one.
    if _PLAIN_WORDS.fullmatch(verb):
        verb = verb.replace("_", " ")
    return Record(line.place, Draft(f"{subject} {verb} {target}", tags=("relation",)), _METADATA)


def _observations(line: Fields) -> Iterator[Record]:
    name = line.text("name", required=True)
    entity_type = line.text("entityType")
    if not line.has("observations"):
        raise line.refusal("`observations` is missing")
    texts = line.texts("observations")
    if not texts and entity_type:
        texts = (entity_type,)  # Its type is then the only fact.
    for text in texts:
        # "Listens on port 9090" says nothing without the name of its entity.
        draft = Draft(f"{name}: {text}", tags=(entity_type,))
        yield Record(line.place, draft, _METADATA, reasons=_reasons(text))


def _reasons(text: str) -> tuple[str, ...]:
    """Return what the gate finds in a text alone: words put before an instruction can hide it.

    A text that is too long is cut here, and refused later.
    """
    return screen_only(text[: 2 * MAX_CHARACTERS]).reasons
