"""A dream's commit message is its report, and the drive's history is the record of all dreams."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from afterwit.dream.plan import ADD, MERGE, MOVE, REMOVE, REPAIR, Operation
from afterwit.git import Git
from afterwit.memory import filing
from afterwit.memory.entry import Entry
from afterwit.notes.dates import today

_KEYS = ("Action", "Day", "Entry", "Proposed", "Reverts", "Removed", "Counts")
_DONE = {MERGE: "merged", REMOVE: "removed", MOVE: "moved", ADD: "proposed", REPAIR: "repaired"}


class Dreamt(NamedTuple):
    revision: str
    day: str
    report: str
    proposed: list[str]
    has_removed: bool
    is_reverted: bool
    size: int  # Active entries, after it.
    used: int  # Those that this machine had used in the last 30 days.

    @property
    def has_changed_something(self) -> bool:
        """Besides the counts of use."""
        return self.summary != summary([])

    @property
    def paragraphs(self) -> list[str]:
        """Of its report: one for each operation."""
        return re.split(r"\n(?! )", self.report)

    @property
    def summary(self) -> str:
        return self.report.partition("\n")[0].removeprefix("dream: ")


def summary(operations: Sequence[Operation]) -> str:
    counts: Counter[str] = Counter()
    for operation in operations:
        counts[_DONE[operation.kind]] += len(operation.entries) or 1
    return ", ".join(f"{count} {done}" for done, count in counts.items()) or "nothing to tidy"


def report(operations: Sequence[Operation], stale: Sequence[Entry], *, quoting_held: bool = False) -> Iterator[str]:
    """What is only proposed is not quoted in a commit, which any agent may read."""
    for operation in operations:
        if operation.kind in (MOVE, REPAIR):
            what = f"{len(operation.entries)} entries to " if operation.kind == MOVE else ""
            yield f"{operation.kind} {what}{operation.file}: {operation.reason}"
            continue
        yield f"{operation.kind}: {operation.reason}"
        for at, entry in enumerate(operation.entries):
            sign = (
                "?" if operation.kind == ADD else "=" if (operation.kind, at, operation.text) == (MERGE, 0, "") else "-"
            )
            text = entry.note.content if quoting_held or entry.is_active else "(see `afterwit review`)"
            yield f"  {sign} {entry.id}  {text}" + "".join(f"  <{source}>" for source in entry.note.sources)
        if operation.text:
            yield f"  + {operation.survivor}  {operation.text}"
    for entry in stale:
        yield f"stale, and left for you: {entry.id}  {entry.note.content}  <{', '.join(entry.stale)} is gone>"


def message(operations: Sequence[Operation], stale: Sequence[Entry], size: int, used: int) -> str:
    ids = {kind: [e.id for each in operations if each.kind == kind for e in each.entries] for kind in _DONE}
    text = "\n".join([f"dream: {summary(operations)}", "", *report(operations, stale)]).strip()
    own = {"Day": today(), "Proposed": " ".join(ids[ADD]), "Removed": len(ids[REMOVE]), "Counts": f"{size} {used}"}
    trailers = "".join(f"Afterwit-{key}: {value}\n" for key, value in own.items() if value)
    return filing.with_trailers(text, "dream", "dream", ()) + trailers


def revert_message(dream: Dreamt, ids: Sequence[str], by: str) -> str:
    subject = f"Take back the dream of {dream.day}"
    return filing.with_trailers(subject, "revert", by, ids) + f"Afterwit-Reverts: {dream.revision}\n"


def history(root: Path) -> tuple[list[Dreamt], set[str]]:
    """The dreams, newest first; and the ids that a person has brought back, which later dreams leave alone."""
    if not (root / ".git" / "HEAD").exists() or not (git := Git(root)).head():
        return [], set()
    fields = ("%H", "%B", *(f"%(trailers:key=Afterwit-{key},valueonly,separator=%x20)" for key in _KEYS))
    wanted = ("-E", "--grep=^Afterwit-Action: (dream|revert|restore)$", "--date-order", "-z")
    words = git.text("log", *wanted, f"--format={'%x00'.join(fields)}", "HEAD", "--").split("\0")
    commits = [words[at : at + len(fields)] for at in range(0, len(words) - len(fields) + 1, len(fields))]
    reverts = {reverted for _, _, action, _, _, _, reverted, _, _ in commits if action == "revert"}
    dreams = []
    for revision, text, action, day, _, proposed, _, removed, counts in commits:
        if action == "dream":
            size, used, *_ = (*(int(word) for word in counts.split() if word.isdecimal()), 0, 0)
            flags, told = (bool(removed), revision in reverts), text.rpartition("\n\nAfterwit-Action")[0]
            dreams.append(Dreamt(revision, day, told, proposed.split(), *flags, size, used))
    return dreams, {entry_id for _, _, action, _, ids, *_ in commits if action != "dream" for entry_id in ids.split()}
