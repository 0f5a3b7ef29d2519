"""Reading the knowledge graph of server-memory, the MCP reference server."""

from __future__ import annotations

import re
from collections.abc import Iterator

from afterwit.memory.model.draft import Draft, screen_only
from afterwit.memory.model.entry import MAX_CHARACTERS
from afterwit.memory.model.imports import Record
from afterwit.transfer.fields import Fields

_METADATA = {"source": "server-memory"}
_PLAIN_WORDS = re.compile(r"[a-z]{1,15}(_[a-z]{1,15})*", re.IGNORECASE)


def records(lines: list[Fields]) -> list[Record]:
    """Return one record for each observation and each relation."""
    found: list[Record] = []
    for line in lines:
        kind = line.text("type", required=True).lower()
        if kind == "relation":
            found.append(_relation(line))
        elif kind == "entity":
            found += _observations(line)
        else:
            raise line.refusal("`type` is neither entity nor relation")
    return found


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
