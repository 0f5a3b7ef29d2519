"""Counts of use, which are the evidence for archiving an unused entry.

Each machine commits what it has seen, in a file of its own.
"""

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

# An entry is unused when so many days and so many sessions have passed without it.
_UNUSED_DAYS = 90
_UNUSED_SESSIONS = 30


class Counts(NamedTuple):
    """What one machine has seen, as its file has it."""

    profile: str
    sessions: Mapping[str, Mapping[str, int]]  # By workspace, then by day.
    # A day for each id. For an entry that was never used, the day on which a dream first saw it.
    last_used: Mapping[str, str]

    def text(self) -> str:
        return json.dumps({"format": FORMAT, **self._asdict()}, indent=0, sort_keys=True) + "\n"


class Usage:
    """The use of a drive's entries, on this machine and on all others."""

    def __init__(self, snapshot: Snapshot, drive_entries: DriveEntries) -> None:
        root = snapshot.settings.drive
        self._cutoff = days_before(today(), _UNUSED_DAYS)
        self.file = f"{FOLDER}/{_machine_id(snapshot.settings.home)}.json"
        by_file = {
            path.relative_to(root).as_posix(): _read_counts(path)
            for path in (root / FOLDER).glob("*.json")
        }
        committed = by_file.pop(self.file, None)
        ever_shown = snapshot.last_shown()
        # The day on which this machine last showed each entry, by id.
        self.last_shown = {
            entry.id: ever_shown[entry.id]
            for entry in drive_entries.lines
            if entry.id in ever_shown
        }
        self._local = self._local_counts(snapshot, drive_entries, committed)
        self._is_complete = None not in by_file.values()  # An unreadable file may tell of any use.
        self._machines = [self._local, *filter(None, by_file.values())]
        self._session_counts = self._count_sessions()

    @property
    def has_counts(self) -> bool:
        """Whether this machine has anything to put into its file."""
        return bool(self._local.sessions or self._local.last_used)

    def reason_to_archive(self, entry: Entry) -> str:
        """Return the evidence that an entry is unused, or "" if there is not enough."""
        last = max(entry.note.added, self._last_used(entry.id))
        sessions = self._session_counts[entry.location.scope.workspace, entry.note.profile]
        if not self._is_complete or last > self._cutoff or sessions < _UNUSED_SESSIONS:
            return ""
        return f"unused since {last}, through {sessions} sessions in the last {_UNUSED_DAYS} days"

    def text_after(self, removed_ids: Iterable[str], merges: Mapping[str, set[str]]) -> str:
        """Return the text of this machine's file after a dream.

        `merges` has the ids that were merged, by that of the survivor, which inherits their use.
        """
        last_used = dict(self._local.last_used)
        for survivor, merged_ids in merges.items():
            is_a_persons = survivor in merged_ids and survivor not in last_used
            if not is_a_persons:  # The use of a person's entry is not counted.
                last_used[survivor] = max(map(self._last_used, merged_ids)) or today()
        for entry_id in set(removed_ids) - merges.keys():
            last_used.pop(entry_id, None)
        return self._local._replace(last_used=last_used).text()

    def _last_used(self, entry_id: str) -> str:
        """Return the latest day that any machine has for an entry, or "" if none has one."""
        return max(machine.last_used.get(entry_id, "") for machine in self._machines)

    def _local_counts(
        self, snapshot: Snapshot, drive_entries: DriveEntries, committed: Counts | None
    ) -> Counts:
        """Return this machine's committed counts, brought up to date."""
        workspaces = {entry.location.scope.workspace for entry in drive_entries.lines}
        all_sessions = snapshot.sessions_since(self._cutoff)
        sessions = {name: days for name, days in all_sessions.items() if name in workspaces}
        committed_days = committed.last_used if committed else {}
        last_used = {}
        for entry in drive_entries.lines:
            if entry.note.is_an_agents:
                known = committed_days.get(entry.id, today())
                last_used[entry.id] = max(known, self.last_shown.get(entry.id, ""))
        return Counts(snapshot.settings.profile, sessions, last_used)

    def _count_sessions(self) -> Counter[tuple[str, str]]:
        """Count the sessions since the cutoff, by workspace and profile. "" is every profile."""
        counts: Counter[tuple[str, str]] = Counter()
        for machine in self._machines:
            for workspace, days in machine.sessions.items():
                recent = sum(count for day, count in days.items() if day > self._cutoff)
                counts[workspace, ""] += recent
                if machine.profile:
                    counts[workspace, machine.profile] += recent
        return counts


def _machine_id(home: Path) -> str:
    """Return this machine's id. It is random, so that it tells nothing of the machine."""
    file = files.private_folder(home) / "machine"
    if not file.exists():
        files.replace(file, uuid.uuid4().hex[:12].encode())
    return file.read_text().strip()


def _read_counts(path: Path) -> Counts | None:
    """Read a machine's file. Returns None if it is damaged or has another format."""
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != FORMAT:
            return None
        sessions = {}
        for workspace, days in stored["sessions"].items():
            sessions[workspace] = {day: int(count) for day, count in days.items()}
        last_used = {entry_id: str(day) for entry_id, day in stored["last_used"].items()}
        return Counts(str(stored["profile"]), sessions, last_used)
    except (OSError, ValueError, TypeError, KeyError, AttributeError):
        return None
