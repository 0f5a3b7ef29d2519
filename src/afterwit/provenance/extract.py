"""Proposing, with no model, what the user plainly stated as lasting."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from afterwit.config.workspace import Workspace
from afterwit.memory.model.draft import Draft
from afterwit.memory.model.entry import Entry
from afterwit.memory.model.origin import Origin, Source
from afterwit.memory.policy import Restricted
from afterwit.memory.service import Memory
from afterwit.provenance import past_sessions, transcript_files
from afterwit.provenance.lessons import lessons_in
from afterwit.system.errors import BadFile, BadInput
from afterwit.transcripts.rows import Role
from afterwit.transcripts.transcript import Transcript

MAX_LESSONS = 200


def extract(
    memory: Memory,
    session: str,
    file: Path | None,
    *,
    latest: bool,
    every: bool,
    auto_approve: bool,
) -> list[Entry]:
    """Propose the lessons of one session, for the project that it ran in; or of all of this project's."""
    if auto_approve:
        memory.require(Restricted.APPROVE)
    if every and (session or file or latest):
        raise BadInput("Ask either for all sessions or for one, not for both.")
    if session or file:
        transcripts = [_named(memory.settings.home, session, file)]
        memory = Memory(memory.settings, _project_of(transcripts[0], memory), memory.actor)
    elif every or latest:
        transcripts = [
            each.transcript
            for each in past_sessions.of_project(memory.settings.home, memory.project)
        ]
        transcripts = transcripts if every else [*islice(filter(_has_a_prompt, transcripts), 1)]
    else:
        raise BadInput("Name a session or a transcript, or ask for the latest session, or for all.")
    if latest and not transcripts:
        raise BadInput(
            "No transcript of a session in this project was found. If you have the file, name it."
        )
    return memory.propose(lessons_of(transcripts), MAX_LESSONS, approving=auto_approve)


def lessons_of(transcripts: Iterable[Transcript]) -> list[Draft]:
    """Each lesson once, from the first transcript that has it."""
    drafts: dict[str, Draft] = {}
    for transcript in transcripts:
        with suppress(OSError, BadFile):  # A host may delete a transcript at any time.
            for draft in islice(_drafts(transcript), MAX_LESSONS * 10):
                drafts.setdefault(draft.content, draft)
    return [*drafts.values()]


def _named(home: Path, session: str, file: Path | None) -> Transcript:
    if file and not file.is_file():
        raise BadInput(f"There is no file {file}.")
    found = transcript_files.by_name(home, session, file)
    if not found or not next(found.rows(), None):
        raise BadInput(
            f"No transcript of the session {session} was found. If you have the file, name it."
        )
    return found


def _project_of(transcript: Transcript, memory: Memory) -> Workspace | None:
    past = past_sessions.everywhere(memory.settings.home, memory.project)
    return (
        next((each.project for each in past if each.transcript.name == transcript.name), None)
        or memory.project
    )


def _has_a_prompt(transcript: Transcript) -> bool:
    return any(row.role is Role.USER for row in transcript.messages())


def _drafts(transcript: Transcript) -> Iterator[Draft]:
    for row in transcript.messages():
        origin = Origin(transcript.name, row.id, Source.USER)
        for lesson in lessons_in(row.text) if row.role is Role.USER else ():
            yield Draft(lesson.text, (lesson.kind,), is_global=lesson.is_global, origin=origin)
