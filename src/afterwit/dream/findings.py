"""What dreams have to report that changed nothing: disagreements, and refused operations.

These quote a project's files and a model's unchecked words. So they stay on this machine, and out
of the drive's history, which may be pushed.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.dream.plan import Refusal
from afterwit.dream.progress import load_versioned
from afterwit.dream.project_files import ProjectFiles
from afterwit.dream.schedule import state_file
from afterwit.dream.subjects import Subject
from afterwit.memory import policy
from afterwit.memory.model.actor import AGENT
from afterwit.memory.snapshot import Snapshot
from afterwit.system import files
from afterwit.system.errors import BadState

FORMAT = 1
_MAX_KEPT = 200  # Of each kind.


class Disagreement(NamedTuple):
    """An entry and a line of an instruction file, which a model says cannot both be followed."""

    id: str
    file: str  # From the project's root.
    line: str
    reason: str
    project: str = ""  # Its root.
    text: str = ""  # The entry's. It is looked up each time, since the entry may be held by then.

    @property
    def key(self) -> tuple[str, str, str]:
        """What makes it the same as another."""
        return self.project, self.id, self.line

    def as_json(self) -> dict[str, object]:
        return {
            "id": self.id,
            "text": self.text,
            "project": self.project,
            "file": self.file,
            "quote": self.line.strip(),
            "reason": self.reason,
        }


class Findings:
    """One drive's findings. Record them only while holding the dream's lock."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        # With the tasks, which a purge clears.
        self._file = settings.home / "cache" / "tasks" / state_file(settings, "findings").name
        try:
            stored = load_versioned(self._file, FORMAT)
        except BadState:  # That must not fail an answer that has been paid for and applied.
            stored = {}
        self._run = stored.get("run", "")
        self._disagreements = [Disagreement(*fields) for fields in stored.get("disagreements", ())]
        self.refusals = [Refusal(*fields) for fields in stored.get("refusals", ())]

    def record(self, run: str, found: Sequence[Disagreement], refused: Sequence[Refusal]) -> int:
        """Keep what came of one answer, and return how many of its disagreements are new.

        Of the refusals, only the latest dream's are kept, and only those that nobody has seen.
        """
        if not (found or refused or self.refusals):
            return 0
        known = {each.key: each for each in self._disagreements}
        new = {each.key: each._replace(text="") for each in found if each.key not in known}
        self._disagreements = [*known.values(), *new.values()][-_MAX_KEPT:]
        earlier = self.refusals if run == self._run else []
        self.refusals = [*earlier, *(each for each in refused if each.kind)][:_MAX_KEPT]
        self._run = run
        stored = {
            "format": FORMAT,
            "run": run,
            "disagreements": self._disagreements,
            "refusals": self.refusals,
        }
        files.private_folder(self._settings.home, "cache", "tasks")
        files.replace(self._file, json.dumps(stored).encode())
        return len(new)

    def standing(self) -> list[Disagreement]:
        """Return the disagreements of which neither the entry nor the line has changed since."""
        by_project = defaultdict(list)
        for each in self._disagreements:
            by_project[each.project].append(each)
        standing: list[Disagreement] = []
        for root, found in by_project.items():
            subject = Subject(Workspace(Path(root)))
            project_files = ProjectFiles(subject.project)
            current = [each for each in found if project_files.still_have({each.file: [each.line]})]
            if current:
                with subject.snapshot(self._settings) as snapshot:
                    standing += with_texts(current, subject, snapshot)
        return standing


def with_texts(
    found: Sequence[Disagreement], subject: Subject, snapshot: Snapshot
) -> list[Disagreement]:
    """Return the disagreements whose entries are active, each with its text and its project."""
    if not (found and subject.project):
        return []
    entries = snapshot.with_ids([each.id for each in found])
    texts = {entry.id: policy.shown_to(AGENT, entry).note.content for entry in entries}
    root = str(subject.project.root)
    return [each._replace(project=root, text=texts[each.id]) for each in found if each.id in texts]


def report(disagreements: Iterable[Disagreement]) -> Iterator[str]:
    """Yield the lines of a report."""
    for each in disagreements:
        yield f"disagree, and left for you: {each.reason}"
        yield f"  {each.id}  {each.text}"
        yield f"  {Path(each.project, each.file)}  {each.line.strip()}"
