"""devin-memory's JSON Lines export, read and written."""

from __future__ import annotations

import json
from datetime import datetime, timezone

from afterwit.memory.model.draft import Draft
from afterwit.memory.model.entry import Entry, Status
from afterwit.memory.model.imports import Record
from afterwit.notes.dates import iso_date
from afterwit.transfer.fields import Fields


def records(lines: list[Fields]) -> list[Record]:
    """Oldest first. `export --all` drops the status, but a line that another replaces was retracted."""
    found = [_record(line) for line in lines]
    replaced = {record.supersedes for record in found if record.supersedes not in ("", record.key)}
    return [
        record._replace(status=Status.RETRACTED) if record.key in replaced else record
        for record in found[::-1]
    ]


def line(entry: Entry) -> str:
    """The shape has no place for what an entry stands under, so that joins its text."""
    shown, time = entry.as_json(), _time(entry)
    fields = {
        "id": entry.id,
        "ts": time.timestamp(),
        "iso": time.strftime("%Y-%m-%dT%H:%M:%S%z"),
        "content": " › ".join([*entry.context, entry.note.content]),
        "tags": shown["tags"],
        "source": f"session:{shown['source_session']}"
        if "source_session" in shown
        else shown.get("source", "afterwit"),
    }
    return json.dumps(
        fields | {key: shown[key] for key in ("source_rowid", "supersedes") if key in shown}
    )


def _record(line: Fields) -> Record:
    draft, source = (
        Draft(line.text("content", required=True), line.texts("tags")),
        line.text("source"),
    )
    kind, _, session = source.partition(":")
    if kind.lower() == "session" and session:
        draft = draft._replace(source_session=session, source_rowid=line.text("source_rowid"))
    if not (day := line.day("ts") or iso_date(line.text("iso"))) and line.text("iso"):
        raise line.refusal("`iso` is not a date such as 2026-12-31")
    return Record(
        line.place,
        draft,
        {"source": source or "devin-memory", "added": day},
        key=line.text("id").lower(),
        supersedes=line.text("supersedes").lower(),
        has_lost_its_scope=True,
    )


def _time(entry: Entry) -> datetime:
    """Every line needs one. For a note with no date, its file's is the nearest there is."""
    try:
        return datetime.strptime(entry.note.added, "%Y-%m-%d").replace(tzinfo=timezone.utc)
    except ValueError:
        return datetime.fromtimestamp(int(entry.location.path.stat().st_mtime), timezone.utc)
