"""One session's transcript, and the choice of a reader for it."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from afterwit.system.errors import BadFile
from afterwit.transcripts import claude, codex, copilot, devin, gemini, opencode
from afterwit.transcripts.outside import with_roles_of_calls
from afterwit.transcripts.reading import query, records
from afterwit.transcripts.rows import Role, Row

LINE_READERS = {
    "claude": claude.rows,
    "cursor": claude.rows,
    "codex": codex.rows,
    "gemini": gemini.rows,
    "copilot": copilot.rows,
}
DATABASE_READERS = {"opencode": opencode, "devin": devin}

# How much `recent_rows` reads.
_MIN_RECENT_BYTES = 8_000_000
_MAX_RECENT_BYTES = 16_000_000
_RECENT_DATABASE_ROWS = 600
_RECENT_SUBAGENTS = 8
_RECENT_BYTES_PER_SUBAGENT = _MIN_RECENT_BYTES // _RECENT_SUBAGENTS

_OPENING_RECORDS = 200  # How many are read to tell which host wrote a file.
_ENDING_BYTES = 200_000
_NO_LIMIT = -1


class Transcript(NamedTuple):
    """One session of a host, and the file or database that has it."""

    host: str
    session: str
    path: Path

    @classmethod
    def in_file(cls, path: Path, session: str = "") -> Transcript:
        """Return the transcript in a file, whose contents tell the host.

        In a database, the session is the latest unless it is named.
        """
        with path.open("rb") as file:
            is_a_database = file.read(6) == b"SQLite"
        if is_a_database:
            host = _host_of_database(path)
            if host:
                return cls(host, session or _latest_session(path, host), path)
        else:
            opening = list(islice(records(path), _OPENING_RECORDS))
            host = _host_of_records(opening)
            if host:
                return cls(host, session or _session_in(opening) or path.stem, path)
        hosts = ", ".join([*LINE_READERS, *DATABASE_READERS])
        raise BadFile(f"{path} is no transcript of {hosts}, or it is empty.")

    @property
    def name(self) -> str:
        return f"{self.host}/{self.session}"

    def rows(self) -> Iterator[Row]:
        """Yield all rows, with those of its subagents."""
        return with_roles_of_calls(self._read(self._subagent_files()))

    def messages(self) -> Iterator[Row]:
        """Yield what the user and the agent said to each other."""
        return (row for row in self._read([]) if row.role in (Role.USER, Role.ASSISTANT))

    def branch(self) -> str:
        """Return the git branch that it ended on, or "" if its host does not record that."""
        if self.host == "codex":
            opening: dict[str, object] = next(records(self.path), {})
            header = opening.get("payload")
            git = header.get("git") if isinstance(header, dict) else None
            return str(git.get("branch") or "") if isinstance(git, dict) else ""
        if self.host != "claude":
            return ""
        ending = records(self.path, max(0, self.path.stat().st_size - _ENDING_BYTES))
        branches = [record["gitBranch"] for record in ending if record.get("gitBranch")]
        return str(branches[-1]) if branches else ""

    def recent_rows(self, turn_start: int, folder: str = "") -> Iterator[Row]:
        """Yield the open turn, which begins at the byte `turn_start`, and a stretch before it.

        The cost does not grow with the transcript.
        """
        size = self.path.stat().st_size
        start = max(0, size - _MAX_RECENT_BYTES, min(turn_start, size - _MIN_RECENT_BYTES))
        if self.host == "cursor" and size < _MAX_RECENT_BYTES:
            start = 0  # Its rows go by line number.
        subagent_files = self._subagent_files()[-_RECENT_SUBAGENTS:]
        return with_roles_of_calls(self._read(subagent_files, start, only_recent=True), folder)

    def _read(
        self, subagent_files: list[Path], start: int = 0, *, only_recent: bool = False
    ) -> Iterator[Row]:
        """Yield the rows of the subagents' files, then its own from the byte `start` on."""
        if self.host in DATABASE_READERS:
            limit = _RECENT_DATABASE_ROWS if only_recent else _NO_LIMIT
            rows: Iterator[Row] = DATABASE_READERS[self.host].rows(self.path, self.session, limit)
            return rows
        starts = dict.fromkeys(subagent_files, 0)
        if only_recent:
            for path in subagent_files:
                starts[path] = max(0, path.stat().st_size - _RECENT_BYTES_PER_SUBAGENT)
        starts[self.path] = start
        by_file = (records(path, offset) for path, offset in starts.items())
        return LINE_READERS[self.host](chain.from_iterable(by_file))

    def _subagent_files(self) -> list[Path]:
        """Return the files in which Claude Code keeps this session's subagents, oldest first."""
        if self.host != "claude":
            return []
        files = self.path.with_suffix("").glob("subagents/*.jsonl")
        return sorted(files, key=lambda path: path.stat().st_mtime)


def _host_of_database(path: Path) -> str | None:
    tables = {name for (name,) in query(path, "SELECT name FROM sqlite_master")}
    for host, reader in DATABASE_READERS.items():
        if reader.TABLE in tables:
            return host
    return None


def _latest_session(path: Path, host: str) -> str:
    newest_first = query(path, DATABASE_READERS[host].SESSIONS)
    return next((session for session, _folder, _modified in newest_first), "")


def _host_of_records(opening: list[dict[str, object]]) -> str | None:
    """Return the first host whose reader makes a row of these records."""
    for host in ("codex", "copilot", "gemini", "claude"):
        if next(LINE_READERS[host](opening), None):
            if host == "claude" and not any("uuid" in record for record in opening):
                return "cursor"
            return host
    return None


def _session_in(opening: list[dict[str, object]]) -> str:
    """Return the session id that a file's first records name, or "" if they name none."""
    for record in opening:
        header: object = record
        if record.get("type") == "session_meta":
            header = record.get("payload")
        elif record.get("type") == "session.start":
            header = record.get("data")
        if not isinstance(header, dict):
            continue
        if header.get("sessionId"):
            return str(header["sessionId"])
        # Codex's header is a payload, and so has no `line`. The `id` of a record is its own.
        if "cwd" in header and "line" not in header and header.get("id"):
            return str(header["id"])
    return ""
