"""Proposing what a session should have remembered."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from afterwit.errors import BadInput
from afterwit.memory.draft import Draft, Origin
from afterwit.memory.entry import Entry
from afterwit.memory.operations import Memory
from afterwit.provenance import finding
from afterwit.provenance.lessons import lessons_in
from afterwit.sessions import Session
from afterwit.transcripts.rows import Role, Row
from afterwit.transcripts.transcript import Transcript
from afterwit.workspace import Workspace

_MAX_LESSONS = 200
_LONGEST_COMMAND = 200
# These fail when a search finds nothing or a guess was wrong, which teaches nothing.
_LOOKS_AROUND = re.compile(r"(?:ls|cat|grep|rg|find|head|tail|sed|cd|which|test|diff|echo|git (?:diff|log|show))\b")


def extract(memory: Memory, session: str, file: Path | None, *, latest: bool, auto_approve: bool) -> list[Entry]:
    """The lessons are for the project that the session ran in, if that is known."""
    if auto_approve:
        memory.actor.require_promotion("approve", is_on=memory.settings.promotion)
    transcript = _chosen(memory, session, file, latest=latest)
    if (root := Session.load(memory.settings.home, transcript.name).root) and Path(root).is_dir():
        memory = Memory(memory.settings, Workspace(Path(root)), memory.actor)
    return memory.propose(lessons_of(transcript), _MAX_LESSONS, approving=auto_approve)


def lessons_of(transcript: Transcript) -> list[Draft]:
    return [*islice(_drafts(transcript), _MAX_LESSONS * 10)]


def _chosen(memory: Memory, session: str, file: Path | None, *, latest: bool) -> Transcript:
    home = memory.settings.home
    if not (session or file or latest):
        raise BadInput("Name a session or a transcript, or ask for the latest session.")
    if file and not file.is_file():
        raise BadInput(f"There is no file {file}.")
    found = finding.by_name(home, session, file) if session or file else finding.latest(home, memory.project)
    if not found or not next(found.rows(), None):
        which = f"the session {session}" if session else "a session in this project"
        raise BadInput(f"No transcript of {which} was found. If you have the file, name it.")
    return found


def _drafts(transcript: Transcript) -> Iterator[Draft]:
    failures: deque[Row] = deque(maxlen=3)
    has_been_outside, found = False, set[str]()
    for row in transcript.rows():
        lessons = []
        has_been_outside |= row.role is Role.OUTSIDE
        if row.role is Role.USER:
            failures.clear()
            origin = Origin(transcript.name, row.id, by_user=True)
            lessons = [Draft(text, (kind,), origin=origin) for kind, text in lessons_in(row.text)]
        elif row.role is Role.TOOL and not row.is_call and _is_worth_knowing(row.command):
            if row.failed:
                failures.append(row._replace(text=""))
            elif failed := next((each for each in failures if _is_another_try(each.command, row.command)), None):
                # A web page may have suggested the command, so then only a person can approve it.
                origin = Origin(transcript.name, row.id, hold="origin:may-be-from-outside" * has_been_outside)
                lessons = [Draft(f"`{row.command}` works where `{failed.command}` fails", ("command",), origin=origin)]
            if not row.failed and (lessons or any(each.command == row.command for each in failures)):
                failures.clear()
        yield from (lesson for lesson in lessons if lesson.content not in found)
        found.update(lesson.content for lesson in lessons)


def _is_worth_knowing(command: str) -> bool:
    return 0 < len(command) <= _LONGEST_COMMAND and not set(command) & set("\n`") and not _LOOKS_AROUND.match(command)


def _is_another_try(failed: str, worked: str) -> bool:
    """At the same thing, and not merely at a smaller part of it or at something else with the same program."""
    old, new = failed.split(), worked.split()
    is_another_program = old[0] != new[0] and len(old) > 1 and set(old[1:]) <= set(new)
    is_wrapped = set(old) < set(new) and (old[0] != new[0] or all(w.startswith("-") for w in set(new) - set(old)))
    is_respelled = (
        len(old) == len(new) > 2 and sum(a != b for a, b in zip(old, new, strict=True)) == 1 and old[-1] == new[-1]
    )
    return old != new and (is_another_program or is_wrapped or is_respelled)
