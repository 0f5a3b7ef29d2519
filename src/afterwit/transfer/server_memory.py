"""The knowledge graph of the MCP reference server, server-memory: one entry for each observation and relation."""

from __future__ import annotations

import re
from collections.abc import Iterator

from afterwit.memory.model.draft import Draft, screen_only
from afterwit.memory.model.entry import MAX_CHARACTERS
from afterwit.memory.model.imports import Record
from afterwit.transfer.fields import Fields

_METADATA = {"source": "server-memory"}


def records(lines: list[Fields]) -> list[Record]:
    return [record for line in lines for record in _records(line)]


def _records(line: Fields) -> Iterator[Record]:
    kind = line.text("type", required=True).lower()
    if kind == "relation":
        start, relation, end = (
            line.text(name, required=True) for name in ("from", "relationType", "to")
        )
        # Only plain words are respelled: without its underscores, a token would no longer be seen as one.
        verb = (
            relation.replace("_", " ")
            if re.fullmatch(r"[a-z]{1,15}(_[a-z]{1,15})*", relation, re.I)
            else relation
        )
        yield Record(line.place, Draft(f"{start} {verb} {end}", ("relation",)), _METADATA)
    elif kind == "entity":
        name, sort = line.text("name", required=True), line.text("entityType")
        if not line.has("observations"):
            raise line.refusal("`observations` is missing")
        # "Listens on port 9090" says nothing without its entity. Of one with no observations, its type is the fact.
        for text in line.texts("observations") or filter(None, [sort]):
            yield Record(
                line.place, Draft(f"{name}: {text}", (sort,)), _METADATA, reasons=_reasons(text)
            )
    else:
        raise line.refusal("`type` is neither entity nor relation")


def _reasons(text: str) -> tuple[str, ...]:
    """Of a text alone, since words put before an instruction can hide it. One that is too long is refused later."""
    return screen_only(text[: 2 * MAX_CHARACTERS]).reasons
