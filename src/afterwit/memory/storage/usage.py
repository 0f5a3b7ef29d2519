"""Which entries have been shown and asked for. Prime ranks by it, and a dream archives nothing without it.

A use is a line added to a log, which costs a hook next to nothing. Now and then the log is folded into `state.db`.
"""

from __future__ import annotations

import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from afterwit.config.state import State
from afterwit.memory.model.use import Use
from afterwit.notes.dates import today
from afterwit.system import files
from afterwit.system.errors import AfterwitError

_FOLD_AT = 16_000  # Bytes.


class _Line(NamedTuple):
    day: str
    shown: Sequence[str]
    recalled: Sequence[str]
    workspaces: Sequence[str]  # At the start of a session: those whose entries it can use.


class Usage:
    def __init__(self, state: State) -> None:
        self._state, self._log = state, state.path.with_name("usage.log")

    def record(
        self, shown: Sequence[str], recalled: Sequence[str] = (), workspaces: Sequence[str] = ()
    ) -> None:
        """A read must not fail for want of its record."""
        if not (shown or workspaces):
            return
        with suppress(OSError, AfterwitError):
            files.private_folder(self._log.parent)
            with self._log.open("ab", buffering=0) as log:
                log.write(f"\n{json.dumps(_Line(today(), shown, recalled, workspaces))}".encode())
                is_full = log.tell() > _FOLD_AT
            if is_full:
                self.fold()

    def of(self, entry_id: str) -> Use:
        rows = self._state.rows(
            "SELECT id, shown, recalled, last_shown, last_recalled FROM uses WHERE id = ?", entry_id
        )
        return _added(rows, _lines(self._log)).get(entry_id, Use())

    def lately_recalled(self, limit: int) -> dict[str, Use]:
        query = "SELECT * FROM uses WHERE last_recalled != '' ORDER BY last_recalled DESC LIMIT ?"
        lines = (line._replace(shown=line.recalled) for line in _lines(self._log))
        return _added(self._state.rows(query, limit), lines)

    def last_shown(self) -> dict[str, str]:
        return {
            i: use.last_shown
            for i, use in _added(self._state.rows("SELECT * FROM uses"), _lines(self._log)).items()
        }

    def recalled_since(self, day: str) -> set[str]:
        uses = _added(
            self._state.rows("SELECT * FROM uses WHERE last_recalled > ?", day), _lines(self._log)
        )
        return {entry_id for entry_id, use in uses.items() if use.last_recalled > day}

    def sessions_since(self, day: str) -> dict[str, Counter[str]]:
        """By workspace, then by day."""
        rows = self._state.rows(
            "SELECT workspace, day, count FROM session_counts WHERE day > ?", day
        )
        rows += (
            (name, line.day, 1)
            for line in _lines(self._log)
            if line.day > day
            for name in line.workspaces
        )
        counts = defaultdict[str, Counter[str]](Counter)
        for workspace, each_day, count in rows:
            counts[workspace][each_day] += count
        return dict(counts)

    def fold(self) -> None:
        taken = self._log.with_suffix(".folding")  # A fold that was killed leaves it for the next.
        with self._state.change() as database:
            with suppress(FileNotFoundError):
                if not taken.exists():
                    os.replace(self._log, taken)  # noqa: PTH105
            lines = list(_lines(taken))
            database.executemany(
                """INSERT INTO uses VALUES (?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET
                shown = shown + excluded.shown, recalled = recalled + excluded.recalled,
                last_shown = max(last_shown, excluded.last_shown),
                last_recalled = max(last_recalled, excluded.last_recalled)""",
                ((entry_id, *use) for entry_id, use in _added([], lines).items()),
            )
            database.executemany(
                """INSERT INTO session_counts VALUES (?, ?, 1)
                ON CONFLICT (workspace, day) DO UPDATE SET count = count + 1""",
                ((workspace, line.day) for line in lines for workspace in line.workspaces),
            )
            taken.unlink(missing_ok=True)  # Under the lock, or a second fold would count it again.


def _lines(log: Path) -> Iterator[_Line]:
    with suppress(OSError):
        for line in log.read_bytes().splitlines():
            with suppress(ValueError, TypeError):  # A full disk may have cut it short.
                yield _Line(*json.loads(line))


def _added(
    rows: Iterable[tuple[str, int, int, str, str]], lines: Iterable[_Line]
) -> dict[str, Use]:
    uses = {row[0]: Use(*row[1:]) for row in rows}
    for line in lines:
        for entry_id in line.shown:
            use, is_recalled = uses.get(entry_id, Use()), entry_id in line.recalled
            last = line.day if is_recalled else use.last_recalled
            uses[entry_id] = Use(use.shown + 1, use.recalled + is_recalled, line.day, last)
    return uses
