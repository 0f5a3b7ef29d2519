"""devin-memory's JSON Lines export, read and written."""

from __future__ import annotations

import json
import re
import time
from datetime import datetime

from afterwit.memory.model.draft import Draft
from afterwit.memory.model.entry import Entry, Status
from afterwit.memory.model.imports import Record
from afterwit.memory.model.scope import Scope
from afterwit.notes import procedure
from afterwit.notes.dates import iso_date
from afterwit.notes.note import Note
from afterwit.transfer.fields import Fields
from afterwit.transfer.reading import Reading

_MAX_PARENTS = 20
_OUR_ID = re.compile("[0-9a-f]{12}")
_SCOPE_UNKNOWN = (
    "Of some project or profile that the export does not name, and so only proposed: {:,}. "
    "Export again with this version, or import with --workspace PATH or --global."
)


def read(lines: list[Fields], chosen: Scope | None) -> Reading:
    """Return an export's lines as records, oldest first.

    `export --all` drops the status, but a line that another replaces was retracted.
    """
    newest_first = [_placed(_record(line), line, chosen) for line in lines]
    replaced_keys = {
        record.supersedes for record in newest_first if record.supersedes not in ("", record.key)
    }
    oldest_first = []
    for record in reversed(newest_first):
        if record.key in replaced_keys:
            record = record._replace(status=Status.RETRACTED)
        oldest_first.append(record)
    doubtful = sum(record.status is Status.PROPOSED for record in oldest_first)
    notices = (_SCOPE_UNKNOWN.format(doubtful),) if doubtful else ()
    return Reading("devin-memory-export", oldest_first, notices)


def line(entry: Entry) -> str:
    """Return an entry as a line of an export.

    The format has no field for the lines that an entry stands under, so those join its text.
    """
    data = entry.as_json()
    added = _time(entry)
    text = procedure.with_headline(entry.note, entry.text) if entry.text else entry.note.content
    fields = {
        "id": entry.id,
        "ts": added.timestamp(),
        "iso": added.strftime("%Y-%m-%dT%H:%M:%S%z"),
        "content": " › ".join([*entry.context, text]),
        "tags": data["tags"],
        "source": data.get("source", "afterwit"),
    }
    if "source_session" in data:
        fields["source"] = f"session:{data['source_session']}"
    for key in ("source_rowid", "supersedes"):
        if key in data:
            fields[key] = data[key]
    scope = entry.location.scope
    if scope.workspace or entry.note.profile:  # Either hides from the id that it is global.
        fields["workspace"] = scope.workspace
    known_by = {key: value for key, value in scope.front_matter.items() if key != "workspace"}
    if known_by:
        fields["known_by"] = known_by
    return json.dumps(fields)


def _placed(record: Record, line: Fields, chosen: Scope | None) -> Record:
    """Return a record in the scope that its line names, or else in the chosen or the global one."""
    workspace = line.text("workspace")
    if workspace:
        scope = Scope.read(line.nested("known_by") | {"workspace": workspace})
        return record._replace(scope=scope, has_lost_its_scope=False)
    if chosen:
        return record._replace(scope=chosen)
    if _is_ours(line) and not line.has("workspace") and _was_a_projects(record):
        return record._replace(status=Status.PROPOSED)
    return record


def _is_ours(line: Fields) -> bool:
    """Return whether afterwit wrote a line. Unlike devin-memory, it keeps no time of day."""
    has_our_marks = "T00:00:00" in line.text("iso") or line.text("source") == "afterwit"
    return has_our_marks and bool(_OUR_ID.fullmatch(line.text("id")))


def _was_a_projects(record: Record) -> bool:
    """Return whether a line is an entry of some project, in an export that names none.

    Version 0.2.0 wrote such exports. An id is made from the workspace, so it shows that much.
    """
    parts = record.draft.content.split(" › ")
    texts = (" › ".join(parts[start:]) for start in range(min(len(parts), _MAX_PARENTS)))
    return all(Note(procedure.content_for(text)).id_in("") != record.key for text in texts)


def _record(line: Fields) -> Record:
    draft = Draft(line.text("content", required=True), line.texts("tags"))
    source = line.text("source")
    kind, _, session = source.partition(":")
    if kind.lower() == "session" and session:
        draft = draft._replace(source_session=session, source_rowid=line.text("source_rowid"))
    day = iso_date(line.text("iso")) if _is_ours(line) else ""  # The same day in any time zone.
    day = day or line.day("ts") or iso_date(line.text("iso"))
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
        return datetime.strptime(entry.note.added, "%Y-%m-%d").astimezone()
    except (ValueError, OverflowError, OSError):
        path = entry.location.path
        seconds = path.stat().st_mtime if path.exists() else time.time()
        return datetime.fromtimestamp(int(seconds)).astimezone()
