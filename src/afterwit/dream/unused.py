"""The evidence that an entry is of no more use. Each machine commits what it has seen, in a file of its own."""

from __future__ import annotations

import json
import uuid
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from afterwit.dream.plan import DriveEntries
from afterwit.memory.model.entry import Entry
from afterwit.memory.snapshot import Snapshot
from afterwit.notes.dates import days_before, today
from afterwit.system import files

FOLDER = ".afterwit-usage"
FORMAT = 1
DAYS, SESSIONS = 90, 30


class Counts(NamedTuple):
    profile: str
    sessions: Mapping[str, Mapping[str, int]]  # By workspace, then by day.
    last_used: Mapping[
        str, str
    ]  # By id. For one that was never used, the day on which a dream first saw it.

    def text(self) -> str:
        return json.dumps({"format": FORMAT, **self._asdict()}, indent=0, sort_keys=True) + "\n"


class UnusedNotes:
    def __init__(self, snapshot: Snapshot, own: DriveEntries) -> None:
        root, self._cutoff = snapshot.settings.drive, days_before(today(), DAYS)
        self.file = f"{FOLDER}/{_machine(snapshot.settings.home)}.json"
        read = {
            path.relative_to(root).as_posix(): _read(path)
            for path in (root / FOLDER).glob("*.json")
        }
        earlier, ever_shown = read.pop(self.file, None), snapshot.last_shown()
        shown = self.shown = {
            entry.id: ever_shown[entry.id] for entry in own.lines if entry.id in ever_shown
        }
        first_seen = earlier.last_used if earlier else {}
        workspaces = {entry.location.scope.workspace for entry in own.lines}
        self.ours = Counts(
            snapshot.settings.profile,
            {
                name: days
                for name, days in snapshot.sessions_since(self._cutoff).items()
                if name in workspaces
            },
            {
                e.id: max(first_seen.get(e.id, today()), shown.get(e.id, ""))
                for e in own.lines
                if e.note.is_an_agents
            },
        )
        self._is_known = None not in read.values()  # One that cannot be read may tell of any use.
        self._machines = [self.ours, *filter(None, read.values())]
        self._sessions: Counter[tuple[str, str]] = Counter()
        for machine in self._machines:
            for workspace, days in machine.sessions.items():
                for profile in {"", machine.profile}:
                    self._sessions[workspace, profile] += sum(
                        n for day, n in days.items() if day > self._cutoff
                    )

    @property
    def has_something(self) -> bool:
        return bool(self.ours.sessions or self.ours.last_used)

    def reason_to_archive(self, entry: Entry) -> str:
        last = max(
            entry.note.added, *(machine.last_used.get(entry.id, "") for machine in self._machines)
        )
        sessions = self._sessions[entry.location.scope.workspace, entry.note.profile]
        is_proven = self._is_known and last <= self._cutoff and sessions >= SESSIONS
        return (
            f"unused since {last}, through {sessions} sessions in the last {DAYS} days"
            if is_proven
            else ""
        )

    def text_after(self, gone: Iterable[str], new: Mapping[str, set[str]]) -> str:
        """`new` has the entries that others were merged into, which inherit their use."""
        last = dict(self.ours.last_used)
        for entry_id, merged in new.items():
            days = (
                machine.last_used.get(each, "") for each in merged for machine in self._machines
            )
            if (
                entry_id in last or entry_id not in merged
            ):  # Else it is a person's, whose use is not counted.
                last[entry_id] = max(days) or today()
        for entry_id in set(gone) - new.keys():
            last.pop(entry_id, None)
        return self.ours._replace(last_used=last).text()


def _machine(home: Path) -> str:
    """Random, so that it tells nothing of the machine."""
    if not (file := files.private_folder(home) / "machine").exists():
        files.replace(file, uuid.uuid4().hex[:12].encode())
    return file.read_text().strip()


def _read(path: Path) -> Counts | None:
    try:
        stored = json.loads(path.read_bytes())
        sessions = {
            name: {day: int(n) for day, n in days.items()}
            for name, days in stored["sessions"].items()
        }
        last_used = {entry_id: str(day) for entry_id, day in stored["last_used"].items()}
        return (
            Counts(str(stored["profile"]), sessions, last_used)
            if stored["format"] == FORMAT
            else None
        )
    except (OSError, ValueError, TypeError, KeyError, AttributeError):
        return None
