"""Proposing, with no model, what the user plainly stated as lasting."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from afterwit.config.workspace import Workspace
from afterwit.history import past_sessions, transcript_files
from afterwit.memory.model.draft import Draft
from afterwit.memory.model.entry import Entry
from afterwit.memory.model.origin import Origin, Source
from afterwit.memory.policy import Restricted
from afterwit.memory.service import Memory
from afterwit.provenance.lessons import lessons_in
from afterwit.system.errors import BadFile, BadInput
from afterwit.transcripts.rows import Role
from afterwit.transcripts.transcript import Transcript

MAX_LESSONS = 200
_MAX_DRAFTS_PER_SESSION = 10 * MAX_LESSONS


def extract(
    memory: Memory,
    session: str,
    file: Path | None,
    *,
    latest: bool,
    every: bool,
    auto_approve: bool,
) -> list[Entry]:
    """Propose the lessons of one session, or with `every` of all of this project's sessions.

    Those of a named session are proposed for the project that it ran in.
    """
    if auto_approve:
        memory.require(Restricted.APPROVE)
    if every and (session or file or latest):
        raise BadInput("Ask either for all sessions or for one, not for both.")
    if session or file:
        transcript = _named_transcript(memory.settings.home, session, file)
        memory = Memory(memory.settings, _project_of(transcript, memory), memory.actor)
        transcripts = [transcript]
    elif every:
        transcripts = _project_transcripts(memory)
    elif latest:
        transcripts = [_latest_transcript(memory)]
    else:
        raise BadInput("Name a session or a transcript, or ask for the latest session, or for all.")
    return memory.propose(lessons_of(transcripts), MAX_LESSONS, approving=auto_approve)


def lessons_of(transcripts: Iterable[Transcript]) -> list[Draft]:
    """Return a draft of each lesson once, from the first transcript that has it."""
    drafts: dict[str, Draft] = {}
    for transcript in transcripts:
        with suppress(OSError, BadFile):  # A host may delete a transcript at any time.
            for draft in islice(_drafts(transcript), _MAX_DRAFTS_PER_SESSION):
                drafts.setdefault(draft.content, draft)
    return list(drafts.values())


def _named_transcript(home: Path, session: str, file: Path | None) -> Transcript:
    if file and not file.is_file():
        raise BadInput(f"There is no file {file}.")
    found = transcript_files.by_name(home, session, file)
    if not found or not next(found.rows(), None):
        raise BadInput(
            f"No transcript of the session {session} was found. If you have the file, name it."
        )
    return found


def _project_transcripts(memory: Memory) -> list[Transcript]:
    """Return the transcripts of this project's sessions, newest first."""
    sessions = past_sessions.of_project(memory.settings.home, memory.project)
    return [session.transcript for session in sessions]


def _latest_transcript(memory: Memory) -> Transcript:
    """Return this project's latest transcript in which the user said something."""
    for transcript in _project_transcripts(memory):
        if any(row.role is Role.USER for row in transcript.messages()):
            return transcript
    raise BadInput(
        "No transcript of a session in this project was found. If you have the file, name it."
    )


def _project_of(transcript: Transcript, memory: Memory) -> Workspace | None:
    """Return the project that a session ran in, or else the current one."""
    for session in past_sessions.find_all(memory.settings.home, memory.project):
        if session.transcript.name == transcript.name:
            return session.project or memory.project
    return memory.project


def _drafts(transcript: Transcript) -> Iterator[Draft]:
    for row in transcript.messages():
        if row.role is not Role.USER:
            continue
        origin = Origin(transcript.name, row.id, Source.USER)
        for lesson in lessons_in(row.text):
            yield Draft(lesson.text, (lesson.kind,), is_global=lesson.is_global, origin=origin)
