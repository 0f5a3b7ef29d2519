"""What one hook event sets off. Each step loads only what it needs."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path

from afterwit import background
from afterwit.checkpoints.places import has_a_snapshot
from afterwit.hosts.host import MAX_CONTEXT_BYTES, HookEvent, Host, Moment, Reply
from afterwit.sessions import Session
from afterwit.settings import Settings
from afterwit.workspace import Workspace

_PATIENCE = 0.5


def handle(settings: Settings, host: Host, event: HookEvent) -> Reply:
    session = _updated(Session.load(settings.home, event.session), event)
    session.save(settings.home)  # First, since a write that is made from now on is traced through it.
    if event.moment is Moment.SESSION_START:
        reply, is_time = Reply(), host.primes_at_start
        if (
            session.root
            and settings.checkpoints.mode != "off"
            and not has_a_snapshot(settings.home, Path(session.root))
        ):
            background.start(settings.home, "afterwit.turns.worker", session.root)
    else:
        from afterwit.turns.edges import pass_edge

        turn = f"turn {session.turns}" if host.repeats_prompt and session.is_open else event.turn
        reply = pass_edge(settings, session, event._replace(turn=turn), hears=host.hears_at_prompt)
        is_time = event.moment is Moment.PROMPT and not host.primes_at_start and not session.is_primed
    if event.moment is not Moment.PROMPT or is_time:
        reply = reply._replace(faults=[*reply.faults, *_recheck_late_writes(settings)])
    if not is_time:
        return reply
    primed = _primed(settings, event, MAX_CONTEXT_BYTES - len(reply.context.encode()) - 1)
    if not host.primes_at_start:
        Session.load(settings.home, event.session)._replace(is_primed=True).save(settings.home)
    return Reply(f"{primed.context}\n{reply.context}".strip(), reply.warning, [*reply.faults, *primed.faults])


def _updated(session: Session, event: HookEvent) -> Session:
    session = session._replace(transcript=event.transcript or session.transcript)
    is_an_end = event.moment not in (Moment.SESSION_START, Moment.PROMPT)
    # A compaction in the middle of a turn must not move that turn to another folder.
    if not (session.root and (is_an_end or (session.is_open and event.moment is Moment.SESSION_START))):
        session = session._replace(root=str(session.root_for(Workspace.find(event.folder)) or ""))
    if is_an_end:
        return session._replace(is_open=False, turns=session.turns + session.is_open)
    if event.moment is Moment.SESSION_START:
        return session._replace(is_primed=session.is_primed and event.is_resumed)
    transcript = Path(session.transcript)
    return session._replace(is_open=True, offset=transcript.stat().st_size if transcript.is_file() else 0)


def _recheck_late_writes(settings: Settings) -> list[str]:
    if not any((settings.home / "sessions").glob("*.unsettled")):
        return []
    from afterwit.provenance.recheck import recheck

    return recheck(settings)


def _primed(settings: Settings, event: HookEvent, room: int) -> Reply:
    from afterwit.memory.prime import BYTES_PER_TOKEN, prime
    from afterwit.memory.view import View

    with closing(View(settings, Workspace.find(event.folder), _PATIENCE)) as view:
        return Reply(prime(view, min(settings.prime_tokens * BYTES_PER_TOKEN, room)), faults=view.notices)
