"""What one hook event sets off. Each step loads only what it needs."""

from __future__ import annotations

from pathlib import Path

from afterwit import background
from afterwit.checkpoints.places import has_a_snapshot
from afterwit.errors import explained
from afterwit.hosts.host import MAX_CONTEXT_BYTES, HookEvent, Host, Moment, Reply
from afterwit.sessions import Session
from afterwit.settings import Settings
from afterwit.turns import telling
from afterwit.turns.telling import Told
from afterwit.workspace import Workspace


def handle(settings: Settings, host: Host, event: HookEvent) -> Reply:
    session = _updated(Session.load(settings.home, event.session), event)
    session.save(settings.home)  # First, since a write that is made from now on is traced through it.
    is_prompt, reply, told = event.moment is Moment.PROMPT, Reply(), Told()
    primes_now = event.moment is Moment.SESSION_START if host.primes_at_start else is_prompt and not session.is_primed
    faults = _recheck_late_writes(settings) if not is_prompt or primes_now or session.has_more_to_hear else []
    if event.moment is Moment.SESSION_START:
        _prepare(settings, session)
    else:
        from afterwit.turns.edges import pass_edge

        reminder = telling.reminding(settings, session, event) if is_prompt and host.hears_at_prompt else Told
        turn = f"turn {session.turns}" if host.repeats_prompt and session.is_open else event.turn
        reply = pass_edge(settings, session, event._replace(turn=turn), hears=host.hears_at_prompt)
        told = reminder()
        faults += _start_code_index(settings, session) if is_prompt else []
    if primes_now:
        told = telling.primed(settings, session, event, MAX_CONTEXT_BYTES - len(reply.context.encode()) - 1)
    if told.text:
        session = Session.load(settings.home, event.session)
        shown = [*dict.fromkeys([*session.shown, *told.shown])]
        session._replace(is_primed=True, has_more_to_hear=not told.is_whole, shown=shown).save(settings.home)
    return Reply(f"{told.text}\n{reply.context}".strip(), reply.warning, [*reply.faults, *faults, *told.faults])


def _prepare(settings: Settings, session: Session) -> None:
    if session.root and settings.checkpoints.mode != "off" and not has_a_snapshot(settings.home, Path(session.root)):
        background.start(settings.home, "afterwit.turns.worker", session.root)


def _start_code_index(settings: Settings, session: Session) -> list[str]:
    """At a session's first prompt, after the snapshot, which it would slow down."""
    if settings.indexes_code and session.root and not session.turns:
        from afterwit.code.first_build import start_first_build

        try:
            start_first_build(settings.home, settings.drive, Path(session.root))
        except OSError as error:
            return [str(explained(error))]
    return []


def _updated(session: Session, event: HookEvent) -> Session:
    session = session._replace(transcript=event.transcript or session.transcript)
    is_an_end = event.moment not in (Moment.SESSION_START, Moment.PROMPT)
    # A compaction in the middle of a turn must not move that turn to another folder.
    if not (session.root and (is_an_end or (session.is_open and event.moment is Moment.SESSION_START))):
        session = session._replace(root=str(session.root_for(Workspace.find(event.folder)) or ""))
    if is_an_end:
        return session._replace(is_open=False, turns=session.turns + session.is_open)
    if event.moment is Moment.SESSION_START:
        return session if event.is_resumed else session._replace(is_primed=False, has_more_to_hear=False, shown=())
    transcript = Path(session.transcript)
    return session._replace(is_open=True, offset=transcript.stat().st_size if transcript.is_file() else 0)


def _recheck_late_writes(settings: Settings) -> list[str]:
    if not any((settings.home / "sessions").glob("*.unsettled")):
        return []
    from afterwit.provenance.recheck import recheck

    return recheck(settings)
