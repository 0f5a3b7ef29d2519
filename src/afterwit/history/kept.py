"""The copies of sessions that `history.keep` asks for. They outlast transcripts and indexes.

Each is a file of two JSON lines: which session it is, and its record.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from afterwit.history.past_sessions import FoundSession
from afterwit.history.record import Record
from afterwit.system import files
from afterwit.system.errors import BadFile
from afterwit.transcripts.reading import records
from afterwit.transcripts.transcript import Transcript

FORMAT = 1


def folder(home: Path) -> Path:
    return home / "history" / "kept"


def file_of(home: Path, session: str) -> Path:
    return folder(home) / f"{hashlib.sha256(ascii(session).encode()).hexdigest()[:20]}.jsonl"


def save(home: Path, record: Record, root: str, modified: float) -> None:
    """Keep the record of a session that ran in `root`."""
    files.private_folder(home, "history", "kept")
    name = record.source.name
    header = {"format": FORMAT, "session": name, "folder": root, "modified": modified}
    _write(file_of(home, name), header, record)


def rewrite(file: Path, record: Record) -> None:
    _write(file, json.loads(file.read_bytes().partition(b"\n")[0]), record)


def load(file: Path) -> Record:
    try:
        header, record = map(json.loads, file.read_bytes().splitlines())
        if header["format"] > FORMAT:
            raise BadFile(f"{file} was written by a newer afterwit. Upgrade afterwit.")
        return Record.from_json(record)
    except (ValueError, LookupError, TypeError) as error:
        raise BadFile(f"The kept session {file} is damaged ({error}).") from None


def sessions(home: Path) -> Iterator[FoundSession]:
    """Yield the kept sessions, each with its copy in the place of its transcript."""
    for file in folder(home).glob("*.jsonl"):
        with suppress(OSError, LookupError, StopIteration):
            header = next(records(file))
            host, _, session_id = header["session"].partition("/")
            copy = Transcript(host, session_id, file)
            yield FoundSession(copy, header["modified"], header["folder"])


def _write(file: Path, header: object, record: Record) -> None:
    files.replace(file, f"{json.dumps(header)}\n{json.dumps(record.as_json())}\n".encode())
