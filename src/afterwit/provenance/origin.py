"""Tracing an agent's write through the open turn's transcript, before it is stored."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from afterwit.hosts import sessions
from afterwit.hosts.sessions import Session
from afterwit.memory.model.draft import Origin
from afterwit.provenance import own_words, transcript_files
from afterwit.provenance.claim import Claim
from afterwit.screen.masking import mask
from afterwit.system.errors import AfterwitError
from afterwit.transcripts.rows import Role, Row

FROM_OUTSIDE = "origin:repeats-outside-text"
_UNREAD = "origin:follows-an-unrecorded-outside-result"
_WAIT = (
    1.0  # For the host to write down the call that is being answered, and the results before it.
)
LONGEST_TURN = 12 * 3600
_RECENTLY_ENDED = 3
_RECENT_ROWS = 20  # Of each role, as sources. Every row counts where it could hold a write back.
_THE_USERS_SHARE = 0.75


class _Reading(NamedTuple):
    session: Session
    rows: Sequence[Row]
    call: Row | None  # The one that makes this write.


def trace(home: Path, text: str, root: str) -> Origin | None:
    """None if there is no transcript to look in. A write does not say whose it is, so its call is looked for.

    That may be in a turn that has ended, since another hook can make an agent go on.
    """
    claim, deadline = Claim(text), time.monotonic() + _WAIT
    known = [
        each for each in sessions.known(home, LONGEST_TURN) if transcript_files.of_session(each)
    ]
    under_way = [each for each in known if each.is_open]
    candidates = [
        *under_way,
        *[each for each in known if not each.is_open and each.root == root][:_RECENTLY_ENDED],
    ]
    while True:
        readings, own = [], None
        for session in sorted(candidates, key=lambda each: each.root != root):
            readings.append(_read(session, claim))
            if readings[-1].call:
                own = readings[-1]
                break
        is_time_up = time.monotonic() > deadline
        if own and (is_time_up or not _unanswered_outside_call(own)):
            return _origin(claim, own)
        if not (own or under_way):
            return None
        if is_time_up:
            return _likeliest(claim, [each for each in readings if each.session.is_open], root)
        time.sleep(0.1)


def tracer_for(home: Path, names: Sequence[str], root: str) -> Callable[[str], Origin | None]:
    """For the many texts of a checkout, which were written by no call of ours. Each transcript is read once."""
    open_here = (
        each for each in sessions.known(home, LONGEST_TURN) if each.is_open and each.root == root
    )
    candidates = {
        each.name: each for each in (*(Session.load(home, name) for name in names), *open_here)
    }
    readings = cache(
        lambda: [
            _read(each, Claim(""))
            for each in candidates.values()
            if transcript_files.of_session(each)
        ]
    )
    return lambda text: (
        _likeliest(Claim(mask(text)), readings(), root)._replace(unsettled_in=())
        if readings()
        else None
    )


def trace_again(session: Session, text: str) -> Origin:
    claim = Claim(text)
    return _origin(claim, _read(session, claim))


def _read(session: Session, claim: Claim) -> _Reading:
    transcript = transcript_files.of_session(session)
    try:
        rows = list(transcript.recent_rows(session.offset)) if transcript else []
    except (OSError, AfterwitError):
        rows = []
    # Not just any call with this text: one that has its result was an earlier write.
    finished = {row.call for row in rows if not row.is_call}
    calls = (
        row
        for row in reversed(rows)
        if row.is_call and row.call not in finished and is_afterwits(row)
    )
    return _Reading(
        session, rows, next((row for row in calls if claim.match(row.text).share > 0.9), None)
    )


def is_afterwits(call: Row) -> bool:
    return call.role is Role.MEMORY or "afterwit" in call.command


def _likeliest(claim: Claim, readings: list[_Reading], root: str) -> Origin:
    """No transcript shows the call, so the write is held if any of them gives cause, and is looked at again later."""
    found = ((_origin(claim, reading), reading.session.root == root) for reading in readings)
    origins = [
        origin if is_here or origin.hold == FROM_OUTSIDE else Origin() for origin, is_here in found
    ]
    likeliest = max(
        origins,
        key=lambda origin: (origin.hold == FROM_OUTSIDE, bool(origin.row), bool(origin.hold)),
    )
    is_known = likeliest.row or likeliest.hold or (len(readings) == 1 and readings[0].rows)
    return (likeliest if is_known else Origin())._replace(
        unsettled_in=tuple(each.session.name for each in readings)
    )


def _origin(claim: Claim, reading: _Reading) -> Origin:
    name, rows = reading.session.name, [row for row in reading.rows if not row.is_call]
    prompts = [row for row in rows if row.role is Role.USER][-_RECENT_ROWS:]
    typed = [row._replace(text=own_words.statements(row.text)) for row in prompts]
    said, said_share = _best(claim, typed)
    for at, row in enumerate(rows):
        if row.role is Role.OUTSIDE and _repeats(claim, rows, at, said_share):
            return Origin(name, row.id, hold=FROM_OUTSIDE)
    if said and said_share >= _THE_USERS_SHARE:
        return Origin(name, said.id, by_user=True)
    seen, _ = _best(claim, [row for row in rows if row.role is Role.TOOL])
    if not seen and (unread := _unanswered_outside_call(reading)):
        return Origin(name, unread.id, hold=_UNREAD)
    source = (
        said
        or seen
        or _best(claim, [row for row in rows if row.role is Role.ASSISTANT])[0]
        or reading.call
    )
    return Origin(name, source.id if source else "")


def _repeats(claim: Claim, rows: Sequence[Row], at: int, users_share: float) -> bool:
    """Of the project's own text, only what came first clears a note: later, the agent may have written it there."""
    outside, earlier = rows[at], islice(rows, at)
    share, marks = claim.match(outside.text).share, claim.marks_in(outside.text)
    is_alike = share >= 0.6 and share > users_share
    trusted = chain(
        (row for row in rows if row.role is Role.USER),
        (row for row in earlier if row.role is Role.TOOL),
    )
    for row in trusted:
        if not (is_alike or marks):
            break
        marks -= claim.marks_in(row.text)
        is_alike = is_alike and not (row.role is Role.TOOL and claim.match(row.text).share >= share)
    return is_alike or bool(marks)


def _best(claim: Claim, rows: Sequence[Row]) -> tuple[Row | None, float]:
    """The row that supports the claim best, and of equals the latest."""
    matches = ((row, claim.match(row.text)) for row in reversed(rows[-_RECENT_ROWS:]))
    supporting = ((row, match.share) for row, match in matches if match.supports)
    return max(supporting, key=lambda each: each[1], default=(None, 0.0))


def _unanswered_outside_call(reading: _Reading) -> Row | None:
    """Cursor writes no results down, nor does Codex those of a web search, and any host may be late with one."""
    answered = {row.call for row in reading.rows if not row.is_call}
    for row in reversed(reading.rows):
        if row.role is Role.USER:
            break
        if (
            row.is_call
            and row.role is Role.OUTSIDE
            and row.call not in answered
            and not is_afterwits(row)
        ):
            return row
    return None
