"""One session's transcript, and the reader that it takes."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from afterwit.system.errors import BadFile
from afterwit.transcripts import claude, codex, devin, gemini, opencode
from afterwit.transcripts.outside import joined
from afterwit.transcripts.reading import query, records
from afterwit.transcripts.rows import Role, Row

LINE_READERS = {
    "claude": claude.rows,
    "cursor": claude.rows,
    "codex": codex.rows,
    "gemini": gemini.rows,
}
DATABASE_READERS = {"opencode": opencode, "devin": devin}
_LEAST_RECENT, _MOST_RECENT = 8_000_000, 16_000_000  # Bytes.
_RECENT_ROWS = 600
_RECENT_SUBAGENTS = 8


class Transcript(NamedTuple):
    host: str
    session: str
    path: Path

    @classmethod
    def in_file(cls, path: Path, session: str = "") -> Transcript:
        """The host is told by the contents. In a database, the session is the latest unless it is named."""
        with path.open("rb") as file:
            is_a_database = file.read(6) == b"SQLite"
        if is_a_database:
            tables = {name for (name,) in query(path, "SELECT name FROM sqlite_master")}
            for host, reader in DATABASE_READERS.items():
                if tables.issuperset([reader.TABLE]):
                    return cls(host, session or next(query(path, reader.SESSIONS), [""])[0], path)
        else:
            opening = list(islice(records(path), 200))
            for host in ("codex", "gemini", "claude"):
                if next(LINE_READERS[host](opening), None):
                    is_cursors = host == "claude" and not any(
                        "uuid" in record for record in opening
                    )
                    return cls(
                        "cursor" if is_cursors else host,
                        session or _session_in(opening) or path.stem,
                        path,
                    )
        raise BadFile(
            f"{path} is no transcript of {', '.join([*LINE_READERS, *DATABASE_READERS])}, or it is empty."
        )

    @property
    def name(self) -> str:
        return f"{self.host}/{self.session}"

    def rows(self) -> Iterator[Row]:
        return joined(self._rows(0, -1, self._subagents()))

    def messages(self) -> Iterator[Row]:
        """What the user and the agent said to each other."""
        return (row for row in self._rows(0, -1, []) if row.role in (Role.USER, Role.ASSISTANT))

    def recent_rows(self, turn_start: int, folder: str = "") -> Iterator[Row]:
        """The open turn and a stretch before it, at a cost that does not grow with the transcript."""
        size = self.path.stat().st_size
        start = max(0, size - _MOST_RECENT, min(turn_start, size - _LEAST_RECENT))
        start = (
            0 if self.host == "cursor" and size < _MOST_RECENT else start
        )  # Its rows go by line number.
        return joined(
            self._rows(start, _RECENT_ROWS, self._subagents()[-_RECENT_SUBAGENTS:]), folder
        )

    def _rows(self, start: int, latest: int, subagents: list[Path]) -> Iterator[Row]:
        if self.host in DATABASE_READERS:
            rows: Iterator[Row] = DATABASE_READERS[self.host].rows(self.path, self.session, latest)
            return rows
        tails = [
            (
                path,
                0
                if latest < 0
                else max(0, path.stat().st_size - _LEAST_RECENT // _RECENT_SUBAGENTS),
            )
            for path in subagents
        ]
        files = (*tails, (self.path, start))
        return LINE_READERS[self.host](chain.from_iterable(records(*each) for each in files))

    def _subagents(self) -> list[Path]:
        found = self.path.with_suffix("").glob("subagents/*.jsonl") if self.host == "claude" else ()
        return sorted(found, key=lambda path: path.stat().st_mtime)


def _session_in(opening: list[dict[str, object]]) -> str:
    headers = (
        record.get("payload") if record.get("type") == "session_meta" else record
        for record in opening
    )
    ids = (
        h.get("sessionId") or ("cwd" in h and "line" not in h and h.get("id"))
        for h in headers
        if isinstance(h, dict)
    )
    return str(next(filter(None, ids), ""))
