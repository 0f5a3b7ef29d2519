"""What models have read of one drive and of this machine's sessions, and the tasks that wait for an answer."""

from __future__ import annotations

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from afterwit.config.settings import Settings
from afterwit.dream.schedule import state_file
from afterwit.dream.task import Bookmark, Task
from afterwit.system import files
from afterwit.system.errors import BadState

FORMAT = 1


class Progress:
    """Only under the dream's lock. Losing the file costs a second reading, and nothing else."""

    def __init__(self, settings: Settings) -> None:
        self._file = state_file(settings, "progress")
        self._home = settings.home
        # Tasks quote sessions and notes, so they lie with the caches, which a purge clears.
        self._tasks_file = settings.home / "cache" / "tasks" / self._file.name
        stored = load_versioned(self._file, FORMAT) | load_versioned(self._tasks_file, FORMAT)
        self.compared = set(stored.get("compared", ()))
        self.bookmarks = {
            session: Bookmark(*mark) for session, mark in stored.get("bookmarks", {}).items()
        }
        self.tasks = {
            subject: Task.from_stored(task) for subject, task in stored.get("tasks", {}).items()
        }

    def finish(self, subject: str, written: Iterable[str]) -> None:
        """Mark a task as read, with the notes that its answer wrote."""
        task = self.tasks.pop(subject)
        self.compared.update(task.new_notes, written)
        self.bookmarks.update(task.bookmarks)
        self.save()

    def save(self) -> None:
        read = {"format": FORMAT, "compared": sorted(self.compared), "bookmarks": self.bookmarks}
        tasks = {subject: task._asdict() for subject, task in self.tasks.items()}
        files.private_folder(self._home, "cache", "tasks")
        files.replace(self._tasks_file, json.dumps({"format": FORMAT, "tasks": tasks}).encode())
        files.replace(self._file, json.dumps(read).encode(), new_mode=0o600)


def load_versioned(file: Path, version: int) -> dict[str, Any]:
    """A JSON object that names its format. Empty if there is no such file."""
    with suppress(FileNotFoundError):
        try:
            stored: dict[str, Any] = json.loads(file.read_bytes())
            is_ours = stored["format"] == version
        except (ValueError, LookupError, TypeError):
            raise BadState(
                f"{file} is damaged. Delete it to start afresh; it has no memory in it."
            ) from None
        if not is_ours:
            raise BadState(f"{file} was written by a newer afterwit. Upgrade afterwit.")
        return stored
    return {}
