"""What a transcript shows of when an agent could have changed files."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile
from pathlib import Path
from typing import Any, NamedTuple

from afterwit.system.errors import BadFile
from afterwit.transcripts import claude, codex, copilot, gemini, opencode
from afterwit.transcripts.reading import records
from afterwit.transcripts.rows import Role, Row, seconds, texts_in

# Only these hosts are known to write down every call of a tool.
_LINE_READERS = {
    "claude": claude.rows,
    "codex": codex.rows,
    "gemini": gemini.rows,
    "copilot": copilot.rows,
}
# The hosts' own tools that change no file. Any other tool may.
_READING_TOOLS = {
    "claude": {"Read", "Grep", "Glob", "WebFetch", "WebSearch", "ToolSearch", "AskUserQuestion"},
    "codex": {"view_image", "update_plan", "request_user_input", "web_search_call"},
    "gemini": {"read_file", "read_many_files", "list_directory", "glob", "grep_search", "ask_user"},
    "copilot": {"view", "grep", "glob"},
    "opencode": {"read", "grep", "glob", "list", "webfetch", "question"},
}
_RECENT_DATABASE_ROWS = 600
_PROMPT_LEAD_SECONDS = 1  # OpenCode dates a prompt just before it calls the hook.


class ToolRun(NamedTuple):
    """When a tool that may change files was called, and when it was last heard of."""

    called: float
    finished: float
    is_pending: bool = False


class Stretch(NamedTuple):
    """A session's transcript from some moment on: from the byte `offset`, or the time `since`."""

    session: str  # As `HOST/ID`.
    path: Path
    offset: int
    since: float

    @property
    def _host(self) -> str:
        return self.session.partition("/")[0]

    def is_only_talk(self) -> bool:
        """Return whether the agent surely ran no tool that may change a file."""
        has_answered = False
        for row in self._writing_rows_and_messages(self.path, self.offset):
            if row.call:
                return False
            has_answered |= row.role is Role.ASSISTANT
        return has_answered

    def tool_runs(self) -> Sequence[ToolRun]:
        """Return the runs of tools that may change files, those of subagents included."""
        if not self.path.is_file():
            return []
        runs = self._tool_runs_in(self.path, self.offset)
        for subagent in self.path.with_suffix("").glob("subagents/**/*.jsonl"):
            if subagent.stat().st_mtime >= self.since:
                runs += self._tool_runs_in(subagent, 0)
        return runs

    def _tool_runs_in(self, path: Path, offset: int) -> list[ToolRun]:
        runs: dict[str, ToolRun] = {}
        for row in self._writing_rows_and_messages(path, offset):
            if row.call:
                called = runs[row.call].called if row.call in runs else row.time
                runs[row.call] = ToolRun(called, row.time, is_pending=row.is_call)
        return list(runs.values())

    def _writing_rows_and_messages(self, path: Path, offset: int) -> Iterator[Row]:
        reading_tools = _READING_TOOLS.get(self._host, set())
        harmless_calls = set()
        for row in self._rows(path, offset):
            if row.is_call and (row.tool in reading_tools or row.role is Role.MEMORY):
                harmless_calls.add(row.call)
            if row.call not in harmless_calls:
                yield row

    def _rows(self, path: Path, offset: int) -> Iterable[Row]:
        if not path.is_file():
            return ()
        if self._host == "opencode":
            return self._database_rows()
        if self._host in _LINE_READERS:
            return _dated_rows(self._host, path, offset)
        return ()

    def _database_rows(self) -> list[Row]:
        """Return the rows from the turn's prompt on, or none if that is not among the latest."""
        session_id = self.session.partition("/")[2]
        try:
            rows = list(opencode.rows(self.path, session_id, _RECENT_DATABASE_ROWS))
        except BadFile:
            return []
        earliest = self.since - _PROMPT_LEAD_SECONDS
        return list(dropwhile(lambda row: row.role is not Role.USER or row.time < earliest, rows))


def _dated_rows(host: str, path: Path, offset: int) -> Iterator[Row]:
    """Yield the rows with their records' times. An interruption comes as an empty reply."""
    last_written = path.stat().st_mtime
    time = last_written
    was_interrupted = False

    def noted_records() -> Iterator[Any]:
        nonlocal time, was_interrupted
        for record in records(path, offset):
            time = _time_of(record) or last_written
            was_interrupted |= _is_an_interruption(record)
            yield record

    for row in _LINE_READERS[host](noted_records()):
        yield row._replace(time=time)
    if was_interrupted:
        yield Row("", Role.ASSISTANT, "")


def _time_of(record: Any) -> float:
    """Return when a record was written. Gemini dates a message once, and then each of its tools."""
    tools = record.get("toolCalls")
    dated = [record, *tools] if isinstance(tools, list) else [record]
    return max(seconds(each.get("timestamp")) for each in dated if isinstance(each, dict))


def _is_an_interruption(record: Any) -> bool:
    payload = record.get("payload")
    if isinstance(payload, dict):
        return payload.get("type") == "turn_aborted"
    message = record.get("message")
    if not isinstance(message, dict):
        return False
    return texts_in(message.get("content")).startswith("[Request interrupted by user")
