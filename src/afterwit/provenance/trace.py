"""Finding the session that makes an agent's write, and the write's origin in its transcript."""

from __future__ import annotations

import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.history import transcript_files
from afterwit.hosts import sessions
from afterwit.hosts.sessions import Session
from afterwit.memory.model.origin import Origin, Source, Tracer
from afterwit.provenance.assent import is_a_write
from afterwit.provenance.claim import Claim
from afterwit.provenance.speaker import Conversation, is_afterwits
from afterwit.screen.masking import mask
from afterwit.system.errors import AfterwitError
from afterwit.transcripts.rows import Row

LONGEST_TURN = 12 * 3600
_WAIT = (
    1.0  # For the host to write down the call that is being answered, and the results before it.
)
_RECENTLY_ENDED = 3  # Sessions.
_SAME_TEXT = 0.9  # The share of a note's words that its own call has.
# Where several sessions may have made a write, the first of these sources counts.
_CAUTION = (
    Source.REPEATS_OUTSIDE,
    Source.FOLLOWS_OUTSIDE,
    Source.FOLLOWS_UNRECORDED,
    Source.USER,
    Source.AGENT,
    Source.UNKNOWN,
)


class _Reading(NamedTuple):
    session: Session
    conversation: Conversation


def trace(settings: Settings, text: str, root: str) -> Origin:
    """Return the origin of a text that an agent is writing to the project at `root`.

    A write does not say whose it is, so its call is looked for in each open session. It may also
    be in a turn that has ended, since another hook can make an agent go on.
    """
    claim = Claim(text)
    deadline = time.monotonic() + _WAIT
    known = list(filter(transcript_files.of_session, sessions.known(settings.home, LONGEST_TURN)))
    under_way = [session for session in known if session.is_open]
    ended = [session for session in known if not session.is_open and session.root == root]
    candidates = sorted(under_way + ended[:_RECENTLY_ENDED], key=lambda each: each.root != root)
    while True:
        readings = _read_until_the_call(settings, candidates, claim)
        is_time_up = time.monotonic() > deadline
        if readings and readings[-1].conversation.call:
            if is_time_up or not readings[-1].conversation.unanswered_outside_call():
                return _origin(claim, readings[-1], root)
        elif not under_way:
            return Origin()
        elif is_time_up:
            still_open = [reading for reading in readings if reading.session.is_open]
            names = tuple(reading.session.name for reading in still_open)
            return _most_cautious(claim, still_open, root)._replace(unsettled_in=names)
        time.sleep(0.1)


def trace_again(settings: Settings, text: str, root: str, names: Sequence[str]) -> Origin:
    """Return the origin of an earlier write, whose call these sessions did not show at the time."""
    claim = Claim(text)
    readings = []
    for name in names:
        session = Session.load(settings.home, name)
        rows = _rows(session)
        call = _call_with(claim, rows)
        if call:  # What the agent has read since had no part in it.
            earlier = Conversation(rows[: rows.index(call) + 1], settings, call)
            return _origin(claim, _Reading(session, earlier), root)
        readings.append(_Reading(session, Conversation(rows, settings)))
    return _most_cautious(claim, readings, root)


def tracer_for(settings: Settings, names: Sequence[str], root: str) -> Tracer:
    """Return a tracer for many texts that no call of ours wrote, such as those of a checkout.

    It looks in the named sessions and in those open at `root`, and reads each transcript once.
    """
    candidates = {name: Session.load(settings.home, name) for name in names}
    for session in sessions.known(settings.home, LONGEST_TURN):
        if session.is_open and session.root == root:
            candidates[session.name] = session

    @cache
    def readings() -> list[_Reading]:
        return [_Reading(each, Conversation(_rows(each), settings)) for each in candidates.values()]

    return lambda text: (
        _most_cautious(Claim(mask(text)), readings(), root) if readings() else Origin()
    )


def _read_until_the_call(
    settings: Settings, candidates: Sequence[Session], claim: Claim
) -> list[_Reading]:
    """Read the sessions, up to the one that has the write's call. That one comes last."""
    readings = []
    without_text: list[_Reading] = []
    for session in candidates:
        rows = _rows(session)
        # A call that has its result was an earlier write.
        finished = {row.call for row in rows if not row.is_call}
        call = _call_with(claim, [row for row in rows if row.call not in finished])
        readings.append(_Reading(session, Conversation(rows, settings, call)))
        if call:
            return readings
        pending = (row for row in rows if row.is_call and row.call not in finished)
        # A command may take its text from a file, or name only an id.
        commands = (row for row in pending if row.command and is_afterwits(row) and is_a_write(row))
        without_text += (_Reading(session, Conversation(rows, settings, row)) for row in commands)
    return readings + without_text[:1]


def _rows(session: Session) -> list[Row]:
    transcript = transcript_files.of_session(session)
    try:
        return list(transcript.recent_rows(session.offset, session.root)) if transcript else []
    except (OSError, AfterwitError):
        return []


def _call_with(claim: Claim, rows: Sequence[Row]) -> Row | None:
    """Return the latest call to afterwit that has the claim's text."""
    calls = (row for row in reversed(rows) if row.is_call and is_afterwits(row))
    return next((call for call in calls if claim.match(call.text).share > _SAME_TEXT), None)


def _origin(claim: Claim, reading: _Reading, root: str) -> Origin:
    source, row = reading.conversation.source_of(claim)
    if source is Source.UNKNOWN:
        return Origin()
    is_elsewhere = _are_different_projects(reading.session.root, root)
    return Origin(reading.session.name, row.id if row else "", source, is_elsewhere)


def _most_cautious(claim: Claim, readings: Sequence[_Reading], root: str) -> Origin:
    """Return the origin of a write whose call no transcript shows. Any session may give cause."""
    origins = [Origin()]
    for reading in readings:
        origin = _origin(claim, reading, root)
        if not origin.is_from_another_project or origin.source is Source.REPEATS_OUTSIDE:
            origins.append(origin)
    origin = min(origins, key=lambda each: (_CAUTION.index(each.source), not each.row))
    if not origin.row and len(readings) > 1:  # Nothing shows which of them it was.
        return origin._replace(session="")
    return origin


def _are_different_projects(one: str, other: str) -> bool:
    if not (one and other) or one == other:
        return False
    return Workspace(Path(one)).origin != Workspace(Path(other)).origin
