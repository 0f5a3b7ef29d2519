"""What models have read of a drive and of this machine's sessions, and the unanswered tasks."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from afterwit.config.settings import Settings
from afterwit.dream.schedule import state_file
from afterwit.dream.task import Bookmark, Task
from afterwit.system import files
from afterwit.system.errors import BadState

FORMAT = 1


class Progress:
    """How far models have read. Use it only while holding the dream's lock.

    Losing its files costs a second reading, and nothing else.
    """

    def __init__(self, settings: Settings) -> None:
        self._file = state_file(settings, "progress")
        self._home = settings.home
        # Tasks quote sessions and notes, so they lie with the caches, which a purge clears.
        self._tasks_file = settings.home / "cache" / "tasks" / self._file.name
        stored = load_versioned(self._file, FORMAT) | load_versioned(self._tasks_file, FORMAT)
        # The ids of the notes that a model has seen beside their related notes.
        self.compared = set(stored.get("compared", ()))
        self.bookmarks = {
            session: Bookmark(*fields) for session, fields in stored.get("bookmarks", {}).items()
        }
        # The state in which a model last saw a subject's instruction files, by the subject's key.
        self.files_read: dict[str, str] = stored.get("files_read", {})
        # The task that waits for an answer, by the key of its subject.
        self.tasks = {key: Task.from_stored(task) for key, task in stored.get("tasks", {}).items()}

    def finish(self, subject_key: str, written_ids: Iterable[str]) -> None:
        """Mark a subject's task as read, with the notes that its answer wrote."""
        task = self.tasks.pop(subject_key)
        self.compared.update(task.new_notes, written_ids)
        self.bookmarks.update(task.bookmarks)
        if task.files_stamp:
            self.files_read[subject_key] = task.files_stamp
        self.save()

    def save(self) -> None:
        read = {
            "format": FORMAT,
            "compared": sorted(self.compared),
            "bookmarks": self.bookmarks,
            "files_read": self.files_read,
        }
        tasks = {key: task._asdict() for key, task in self.tasks.items()}
        files.private_folder(self._home, "cache", "tasks")
        files.replace(self._tasks_file, json.dumps({"format": FORMAT, "tasks": tasks}).encode())
        files.replace(self._file, json.dumps(read).encode(), new_mode=0o600)


def load_versioned(file: Path, version: int) -> dict[str, Any]:
    """Read a JSON object whose `format` must be `version`. It is empty if there is no such file."""
    try:
        stored: dict[str, Any] = json.loads(file.read_bytes())
        stored_version = stored["format"]
    except FileNotFoundError:
        return {}
    except (ValueError, LookupError, TypeError):
        raise BadState(
            f"{file} is damaged. Delete it to start afresh; it has no memory in it."
        ) from None
    if stored_version != version:
        raise BadState(f"{file} was written by a newer afterwit. Upgrade afterwit.")
    return stored
