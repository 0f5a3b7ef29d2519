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
    """Return an export's lines as records, oldest first.

    `export --all` drops the status, but a line that another replaces was retracted.
    """
    newest_first = [_record(line) for line in lines]
    replaced_keys = {
        record.supersedes for record in newest_first if record.supersedes not in ("", record.key)
    }
    oldest_first = []
    for record in reversed(newest_first):
        if record.key in replaced_keys:
            record = record._replace(status=Status.RETRACTED)
        oldest_first.append(record)
    return oldest_first


def line(entry: Entry) -> str:
    """Return an entry as a line of an export.

    The format has no field for the lines that an entry stands under, so those join its text.
    """
    data = entry.as_json()
    time = _time(entry)
    fields = {
        "id": entry.id,
        "ts": time.timestamp(),
        "iso": time.strftime("%Y-%m-%dT%H:%M:%S%z"),
        "content": " › ".join([*entry.context, entry.note.content]),
        "tags": data["tags"],
        "source": data.get("source", "afterwit"),
    }
    if "source_session" in data:
        fields["source"] = f"session:{data['source_session']}"
    for key in ("source_rowid", "supersedes"):
        if key in data:
            fields[key] = data[key]
    return json.dumps(fields)


def _record(line: Fields) -> Record:
    draft = Draft(line.text("content", required=True), line.texts("tags"))
    source = line.text("source")
    kind, _, session = source.partition(":")
    if kind.lower() == "session" and session:
        draft = draft._replace(source_session=session, source_rowid=line.text("source_rowid"))
    day = line.day("ts") or iso_date(line.text("iso"))
    if not day and line.text("iso"):
        raise line.refusal("`iso` is not a date such as 2026-12-31")
    return Record(
        line.place,
        draft,
        metadata={"source": source or "devin-memory", "added": day},
        key=line.text("id").lower(),
        supersedes=line.text("supersedes").lower(),
        has_lost_its_scope=True,
    )


def _time(entry: Entry) -> datetime:
    """Return when an entry was added. Every line needs a time, so without one use its file's."""
    try:
        return datetime.strptime(entry.note.added, "%Y-%m-%d").replace(tzinfo=timezone.utc)
    except ValueError:
        return datetime.fromtimestamp(int(entry.location.path.stat().st_mtime), timezone.utc)
