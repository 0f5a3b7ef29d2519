"""The record of which entries have been shown and recalled.

Prime ranks by it, and a dream archives nothing without it. A use is a line added to a log, which
costs a hook next to nothing. Now and then the log is folded into `state.db`.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from afterwit.memory.model.use import Use
from afterwit.notes.dates import today
from afterwit.system import files
from afterwit.system.errors import AfterwitError

if TYPE_CHECKING:
    from afterwit.config.state import State

_FOLD_AT_BYTES = 16_000


class _LogLine(NamedTuple):
    day: str
    shown: Sequence[str]
    recalled: Sequence[str]
    workspaces: Sequence[str]  # At the start of a session: those whose entries it can use.


class Usage:
    """Records uses, and answers from the log and `state.db` together."""

    def __init__(self, home: Path, timeout: float) -> None:
        self._home = home
        self._timeout = timeout
        self._log = home / "usage.log"

    @cached_property
    def _state(self) -> "State":
        from afterwit.config.state import State  # A hook that only logs is spared SQLite.

        return State(self._home, self._timeout)

    def record(
        self, shown: Sequence[str], recalled: Sequence[str] = (), workspaces: Sequence[str] = ()
    ) -> None:
        """Log a use of these ids. Errors are ignored, since a read must not fail over this."""
        if not (shown or workspaces):
            return
        line = json.dumps(_LogLine(today(), shown, recalled, workspaces))
        with suppress(OSError, AfterwitError):
            files.private_folder(self._log.parent)
            with self._log.open("ab", buffering=0) as log:
                log.write(f"\n{line}".encode())
                is_full = log.tell() > _FOLD_AT_BYTES
            if is_full:
                self.fold()

    def of(self, entry_id: str) -> Use:
        """Return how one entry has been used."""
        query = "SELECT id, shown, recalled, last_shown, last_recalled FROM uses WHERE id = ?"
        uses = _totals(self._state.rows(query, entry_id), _read_log(self._log))
        return uses.get(entry_id, Use())

    def lately_recalled(self, limit: int) -> dict[str, Use]:
        """Return the use of the last `limit` entries to be recalled, and of those in the log."""
        query = "SELECT * FROM uses WHERE last_recalled != '' ORDER BY last_recalled DESC LIMIT ?"
        only_recalls = (line._replace(shown=line.recalled) for line in _read_log(self._log))
        return _totals(self._state.rows(query, limit), only_recalls)

    def last_shown(self) -> dict[str, str]:
        """Return, by id, the last day on which each entry was given out."""
        uses = _totals(self._state.rows("SELECT * FROM uses"), _read_log(self._log))
        return {entry_id: use.last_shown for entry_id, use in uses.items()}

    def recalled_since(self, day: str) -> set[str]:
        """Return the ids of the entries that were recalled after that day."""
        rows = self._state.rows("SELECT * FROM uses WHERE last_recalled > ?", day)
        uses = _totals(rows, _read_log(self._log))
        return {entry_id for entry_id, use in uses.items() if use.last_recalled > day}

    def sessions_since(self, day: str) -> dict[str, Counter[str]]:
        """Return the number of sessions after that day, by workspace and then by day."""
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        query = "SELECT workspace, day, count FROM session_counts WHERE day > ?"
        for workspace, session_day, count in self._state.rows(query, day):
            counts[workspace][session_day] += count
        for line in _read_log(self._log):
            if line.day > day:
                for workspace in line.workspaces:
                    counts[workspace][line.day] += 1
        return dict(counts)

    def fold(self) -> None:
        """Move what the log holds into `state.db`."""
        # A fold that was killed leaves this file for the next.
        folding = self._log.with_suffix(".folding")
        with self._state.change() as database:
            with suppress(FileNotFoundError):
                if not folding.exists():
                    files.move(self._log, folding)
            lines = list(_read_log(folding))
            database.executemany(
                """INSERT INTO uses VALUES (?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET
                shown = shown + excluded.shown, recalled = recalled + excluded.recalled,
                last_shown = max(last_shown, excluded.last_shown),
                last_recalled = max(last_recalled, excluded.last_recalled)""",
                ((entry_id, *use) for entry_id, use in _totals([], lines).items()),
            )
            database.executemany(
                """INSERT INTO session_counts VALUES (?, ?, 1)
                ON CONFLICT (workspace, day) DO UPDATE SET count = count + 1""",
                ((workspace, line.day) for line in lines for workspace in line.workspaces),
            )
            # Delete it under the lock, or a second fold would count it again.
            folding.unlink(missing_ok=True)


def _read_log(log: Path) -> Iterator[_LogLine]:
    with suppress(OSError):
        for line in log.read_bytes().splitlines():
            with suppress(ValueError, TypeError):  # A full disk may have cut it short.
                yield _LogLine(*json.loads(line))


def _totals(
    rows: Iterable[tuple[str, int, int, str, str]], lines: Iterable[_LogLine]
) -> dict[str, Use]:
    """Return each id's use: its row of the `uses` table, plus what the log's lines add."""
    uses = {entry_id: Use._make(columns) for entry_id, *columns in rows}
    for line in lines:
        for entry_id in line.shown:
            use = uses.get(entry_id, Use())
            if entry_id in line.recalled:
                uses[entry_id] = Use(use.shown + 1, use.recalled + 1, line.day, line.day)
            else:
                uses[entry_id] = Use(use.shown + 1, use.recalled, line.day, use.last_recalled)
    return uses
