"""A dream's commit message is its report, and the drive's history is the record of all dreams."""

from __future__ import annotations

import re
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from afterwit.dream.plan import (
    ADD,
    ARCHIVE,
    FLAG,
    MERGE,
    MOVE,
    OUTDATE,
    REMOVE,
    REPAIR,
    UNARCHIVE,
    Operation,
)
from afterwit.memory.model.drive_format import commit_message
from afterwit.memory.model.entry import Entry
from afterwit.notes.dates import today
from afterwit.notes.note import is_notes_name
from afterwit.system.git import Git

_DONE = {
    MERGE: "merged",
    OUTDATE: "outdated",
    REMOVE: "removed",
    FLAG: "flagged",
    ARCHIVE: "archived",
    UNARCHIVE: "brought back",
    MOVE: "moved",
    REPAIR: "repaired",
}
_SIGNS = {FLAG: "!", ARCHIVE: ">", UNARCHIVE: ">"}
_NOTHING = "nothing to tidy"


class DreamCommit(NamedTuple):
    """One commit of a dream. A dream that had several tasks answered has one for each, all of one `run`."""

    revision: str
    run: str
    day: str
    report: str
    proposed: list[str]
    flagged: list[str]
    removed: int
    archived: int
    is_reverted: bool
    size: int  # Active entries, after it.
    used: int  # Those that this machine had used in the last 30 days.
    merges: dict[str, list[str]]  # The ids that were merged, by the id of the entry that was left.
    has_changed_something: bool  # Besides the counts of use.

    @property
    def paragraphs(self) -> list[str]:
        """Of its report: one for each operation."""
        return re.split(r"\n(?! )", self.report)

    @property
    def summary(self) -> str:
        return self.report.partition("\n")[0].removeprefix("dream: ")


class Journal(NamedTuple):
    dreams: list[DreamCommit]  # Newest first.
    spared: set[str]  # The ids that a person has brought back, which later dreams leave alone.

    @property
    def todays(self) -> list[DreamCommit]:
        return [dream for dream in self.dreams if dream.day == today()]


class Totals(NamedTuple):
    """What a commit records besides its operations."""

    run: str
    size: int
    used: int
    remarks: Sequence[str] = ()


def counts(operations: Sequence[Operation]) -> Counter[str]:
    """How many entries were merged, learned and so on."""
    counted: Counter[str] = Counter()
    for operation in operations:
        if operation.kind == ADD:
            counted["learned" if operation.entries[0].is_active else "proposed"] += 1
            counted["outdated"] += len(operation.taken)
        else:
            counted[_DONE[operation.kind]] += len(operation.entries) or 1
    return +counted


def summary(operations: Sequence[Operation]) -> str:
    return ", ".join(f"{count} {done}" for done, count in counts(operations).items()) or _NOTHING


def report(
    operations: Sequence[Operation], stale: Sequence[Entry], *, quoting_held: bool = False
) -> Iterator[str]:
    """What is held is not quoted in a commit, which any agent may read."""
    for operation in operations:
        if operation.kind in (MOVE, REPAIR):
            what = f"{len(operation.entries)} entries to " if operation.kind == MOVE else ""
            yield f"{operation.kind} {what}{operation.file}: {operation.reason}"
            continue
        is_private = operation.kind == FLAG and not quoting_held
        yield f"{operation.kind}: {'the model took it for a planted instruction' if is_private else operation.reason}"
        for sign, entry in _signed(operation):
            text = (
                entry.note.content if quoting_held or entry.is_active else "(see `afterwit review`)"
            )
            yield f"  {sign} {entry.id}  {text}" + "".join(
                f"  <{source}>" for source in entry.note.sources
            )
        if operation.text:
            yield f"  + {operation.survivor}  {operation.text}"
    for entry in stale:
        yield f"stale, and left for you: {entry.id}  {entry.note.content}  <{', '.join(entry.stale)} is gone>"


def message(operations: Sequence[Operation], stale: Sequence[Entry], totals: Totals) -> str:
    def first_ids(*kinds: str) -> list[str]:
        return [each.entries[0].id for each in operations if each.kind in kinds]

    lines = [f"dream: {summary(operations)}", "", *report(operations, stale), *totals.remarks]
    own = {
        "Day": today(),
        "Run": totals.run,
        "Proposed": " ".join(first_ids(ADD)),
        "Flagged": " ".join(first_ids(FLAG)),
        "Merged": " ".join(_merge_record(each) for each in operations if each.kind == MERGE),
        "Removed": sum(each.is_a_removal for each in operations),
        "Archived": len(first_ids(ARCHIVE)),
        "Counts": f"{totals.size} {totals.used}",
    }
    trailers = "".join(f"Afterwit-{key}: {value}\n" for key, value in own.items() if value)
    return commit_message("\n".join(lines).strip(), "dream", "dream", ()) + trailers


def revert_message(dream: DreamCommit, ids: Sequence[str], by: str) -> str:
    subject = f"Take back the dream of {dream.day}"
    return commit_message(subject, "revert", by, ids) + f"Afterwit-Reverts: {dream.revision}\n"


def read(root: Path) -> Journal:
    commits = [*_commits(root)]
    reverted = {revision for commit in commits for revision in commit.values("Reverts")}
    dreams = [
        _dreamt(commit, commit.revision in reverted)
        for commit in commits
        if commit.values("Action") == ["dream"]
    ]
    return Journal(dreams, {entry_id for commit in commits for entry_id in commit.values("Entry")})


class _Commit(NamedTuple):
    revision: str
    message: str
    trailers: str
    files: list[str]

    def values(self, key: str) -> list[str]:
        return " ".join(re.findall(rf"^Afterwit-{key}: (.*)", self.trailers, re.MULTILINE)).split()

    def numbers(self, key: str) -> list[int]:
        """With zeros after them, for a trailer that is missing."""
        return [*(int(word) for word in self.values(key) if word.isdecimal()), 0, 0]


def _commits(root: Path) -> Iterator[_Commit]:
    git = Git(root)
    if not ((root / ".git" / "HEAD").exists() and git.head()):
        return
    mark = uuid.uuid4().hex
    wanted = ("-E", "--grep=^Afterwit-Action: (dream|revert|restore)$", "--date-order")
    shown = ("-z", "--name-only", "--no-renames", f"--format={mark}%H%x00%B%x00%(trailers:only)")
    for record in git.text("log", *wanted, *shown, "HEAD", "--").split(mark)[1:]:
        revision, message, trailers, *files = record.split("\0")
        yield _Commit(revision, message, trailers, [name.lstrip("\n") for name in files if name])


def _dreamt(commit: _Commit, is_reverted: bool) -> DreamCommit:
    size, used, *_ = commit.numbers("Counts")
    return DreamCommit(
        revision=commit.revision,
        run="".join(commit.values("Run")) or commit.revision,
        day="".join(commit.values("Day")),
        report=commit.message.rpartition("\n\nAfterwit-Action")[0],
        proposed=commit.values("Proposed"),
        flagged=commit.values("Flagged"),
        removed=commit.numbers("Removed")[0],
        archived=commit.numbers("Archived")[0],
        is_reverted=is_reverted,
        size=size,
        used=used,
        merges={
            left: merged for left, *merged in (each.split(",") for each in commit.values("Merged"))
        },
        has_changed_something=bool(
            commit.values("Proposed") or any(map(is_notes_name, commit.files))
        ),
    )


def _merge_record(merge: Operation) -> str:
    return ",".join([merge.survivor, *(entry.id for entry in merge.entries)])


def _signed(operation: Operation) -> Iterator[tuple[str, Entry]]:
    first, *others = operation.entries
    usual = _SIGNS.get(operation.kind, "-")
    if operation.kind == ADD:
        yield "+" if first.is_active else "?", first
        others = [*operation.taken]
    else:
        yield "=" if operation.kind == MERGE and not operation.text else usual, first
    yield from ((usual, entry) for entry in others)
    if operation.successor:
        yield "~", operation.successor
