"""Writing and reading the commit messages of dreams.

A dream's commit message is its report, and the drive's history is the record of all dreams.
"""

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
from afterwit.notes.folder import is_notes_name
from afterwit.system.git import Git

_PAST_TENSE = {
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


class DreamCommit(NamedTuple):
    """One commit of a dream. A dream has one for each answered task, all with the same `run`."""

    revision: str
    run: str
    day: str
    report: str
    proposed: list[str]
    flagged: list[str]
    removed: int
    archived: int
    is_reverted: bool
    size: int  # How many entries were active after it.
    used: int  # How many of those this machine had used in the last 30 days.
    merges: dict[str, list[str]]  # The ids that were merged, by the id of the entry that was left.
    has_changed_something: bool  # Besides the counts of use.

    @property
    def paragraphs(self) -> list[str]:
        """The paragraphs of its report: one for each operation."""
        return re.split(r"\n(?! )", self.report)

    @property
    def summary(self) -> str:
        return self.report.partition("\n")[0].removeprefix("dream: ")


class Journal(NamedTuple):
    """What the drive's history says of past dreams."""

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
    """Count how many entries were merged, learned and so on."""
    counted: Counter[str] = Counter()
    for operation in operations:
        if operation.kind == ADD:
            outcome = "learned" if operation.entries[0].is_active else "proposed"
            counted[outcome] += 1
            counted["outdated"] += len(operation.taken)
        else:
            # A repair has no entries, and counts as one.
            counted[_PAST_TENSE[operation.kind]] += len(operation.entries) or 1
    return +counted  # The plus drops the zeros.


def summary(operations: Sequence[Operation]) -> str:
    """Return a line such as "2 merged, 1 archived"."""
    parts = [f"{count} {outcome}" for outcome, count in counts(operations).items()]
    return ", ".join(parts) or "nothing to tidy"


def report(
    operations: Sequence[Operation], stale: Sequence[Entry], *, quoting_held: bool = False
) -> Iterator[str]:
    """Yield the lines of a report.

    What is held is quoted only with `quoting_held`, since any agent may read a commit.
    """
    for operation in operations:
        if operation.kind == MOVE:
            yield f"move {len(operation.entries)} entries to {operation.file}: {operation.reason}"
        elif operation.kind == REPAIR:
            yield f"repair {operation.file}: {operation.reason}"
        else:
            yield from _paragraph(operation, quoting_held)
    for entry in stale:
        yield f"stale, and left for you: {entry.id}  {entry.note.content}  <{entry.stale_reason}>"


def message(operations: Sequence[Operation], stale: Sequence[Entry], totals: Totals) -> str:
    """Return a dream's commit message: its report, then the trailers that `read` parses."""

    def first_ids(kind: str) -> list[str]:
        return [operation.entries[0].id for operation in operations if operation.kind == kind]

    merges = [operation for operation in operations if operation.kind == MERGE]
    removals = [operation for operation in operations if operation.is_a_removal]
    fields = {
        "Day": today(),
        "Run": totals.run,
        "Proposed": " ".join(first_ids(ADD)),
        "Flagged": " ".join(first_ids(FLAG)),
        "Merged": " ".join(map(_merge_record, merges)),
        "Removed": len(removals),
        "Archived": len(first_ids(ARCHIVE)),
        "Counts": f"{totals.size} {totals.used}",
    }
    trailers = "".join(f"Afterwit-{key}: {value}\n" for key, value in fields.items() if value)
    lines = [f"dream: {summary(operations)}", "", *report(operations, stale), *totals.remarks]
    return commit_message("\n".join(lines).strip(), "dream", "dream", ()) + trailers


def revert_message(dream: DreamCommit, ids: Sequence[str], by: str) -> str:
    """Return the message of the commit that takes a dream back. Later dreams spare `ids`."""
    subject = f"Take back the dream of {dream.day}"
    return commit_message(subject, "revert", by, ids) + f"Afterwit-Reverts: {dream.revision}\n"


def read(root: Path) -> Journal:
    """Read the journal from the history of the drive at `root`."""
    commits = list(_commits(root))
    reverted = {revision for commit in commits for revision in commit.values("Reverts")}
    dreams = [
        _dream_commit(commit, is_reverted=commit.revision in reverted)
        for commit in commits
        if commit.values("Action") == ["dream"]
    ]
    spared = {entry_id for commit in commits for entry_id in commit.values("Entry")}
    return Journal(dreams, spared)


def _paragraph(operation: Operation, quoting_held: bool) -> Iterator[str]:
    """Yield an operation's reason, and a line for each of its entries."""
    reason = operation.reason
    if operation.kind == FLAG and not quoting_held:
        reason = "the model took it for a planted instruction"
    yield f"{operation.kind}: {reason}"
    for sign, entry in _signed_entries(operation):
        text = entry.note.content if quoting_held or entry.is_active else "(see `afterwit review`)"
        sources = "".join(f"  <{source}>" for source in entry.note.sources)
        yield f"  {sign} {entry.id}  {text}{sources}"
    if operation.text:
        yield f"  + {operation.survivor}  {operation.text}"


def _signed_entries(operation: Operation) -> Iterator[tuple[str, Entry]]:
    """Yield an operation's entries, each with the sign for what became of it."""
    first, *others = operation.entries
    sign = _SIGNS.get(operation.kind, "-")
    if operation.kind == ADD:
        first_sign = "+" if first.is_active else "?"
        others = list(operation.taken)
    elif operation.kind == MERGE and not operation.text:
        first_sign = "="
    else:
        first_sign = sign
    yield first_sign, first
    for entry in others:
        yield sign, entry
    if operation.successor:
        yield "~", operation.successor


def _merge_record(merge: Operation) -> str:
    """Return "SURVIVOR,ID,ID", as the `Merged` trailer has it."""
    merged_ids = [entry.id for entry in merge.entries]
    return ",".join([merge.survivor, *merged_ids])


class _Commit(NamedTuple):
    revision: str
    message: str
    trailers: str
    files: list[str]

    def values(self, key: str) -> list[str]:
        """Return the words of all trailers with this key."""
        lines = re.findall(rf"^Afterwit-{key}: (.*)", self.trailers, re.MULTILINE)
        return " ".join(lines).split()

    def number(self, key: str, index: int = 0) -> int:
        """Return one of the numbers in a trailer, or zero if it is missing."""
        numbers = [int(word) for word in self.values(key) if word.isdecimal()]
        return numbers[index] if index < len(numbers) else 0


def _commits(root: Path) -> Iterator[_Commit]:
    """Yield the commits of dreams, reverts and restores, newest first."""
    git = Git(root)
    if not ((root / ".git" / "HEAD").exists() and git.head()):
        return
    separator = uuid.uuid4().hex
    log = git.text(
        "log",
        "-E",
        "--grep=^Afterwit-Action: (dream|revert|restore)$",
        "--date-order",
        "-z",
        "--name-only",
        "--no-renames",
        f"--format={separator}%H%x00%B%x00%(trailers:only)",
        "HEAD",
        "--",
    )
    for record in log.split(separator)[1:]:
        revision, message, trailers, *files = record.split("\0")
        yield _Commit(revision, message, trailers, [name.lstrip("\n") for name in files if name])


def _dream_commit(commit: _Commit, *, is_reverted: bool) -> DreamCommit:
    merges = {}
    for record in commit.values("Merged"):
        survivor, *merged_ids = record.split(",")
        merges[survivor] = merged_ids
    proposed = commit.values("Proposed")
    return DreamCommit(
        revision=commit.revision,
        run="".join(commit.values("Run")) or commit.revision,
        day="".join(commit.values("Day")),
        report=commit.message.rpartition("\n\nAfterwit-Action")[0],
        proposed=proposed,
        flagged=commit.values("Flagged"),
        removed=commit.number("Removed"),
        archived=commit.number("Archived"),
        is_reverted=is_reverted,
        size=commit.number("Counts", 0),
        used=commit.number("Counts", 1),
        merges=merges,
        has_changed_something=bool(proposed) or any(map(is_notes_name, commit.files)),
    )
