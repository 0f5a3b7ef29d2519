"""What one hook event sets off. Each step loads only what it needs."""

from __future__ import annotations

from pathlib import Path

from afterwit.checkpoints.paths import has_snapshot
from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.dream.schedule import start_if_due
from afterwit.hooks import context
from afterwit.hooks.context import Told
from afterwit.hosts.host import MAX_CONTEXT_BYTES, HookEvent, HookType, Host, Reply
from afterwit.hosts.sessions import Session
from afterwit.sharing.schedule import sync_if_due
from afterwit.system import background
from afterwit.system.background import Job
from afterwit.system.errors import AfterwitError, as_afterwit_error


def handle(settings: Settings, host: Host, event: HookEvent) -> Reply:
    session = _updated(Session.load(settings.home, event.session), event)
    session.save(
        settings.home
    )  # First, since a write that is made from now on is traced through it.
    step = {HookType.SESSION_START: _start, HookType.PROMPT: _prompt}.get(event.type, _end)
    return step(settings, host, session, event)


def _start(settings: Settings, host: Host, session: Session, event: HookEvent) -> Reply:
    faults = _recheck_late_writes(settings)
    if (
        session.root
        and settings.checkpoints.mode != "off"
        and not has_snapshot(settings.home, Path(session.root))
    ):
        background.start(settings.home, Job.CHECKPOINT, session.root)
    reply = _keep_up(settings, host, event).followed_by(Reply(faults=faults))
    if host.primes_at_start:
        return _told(
            settings, event, context.primed(settings, session, event, MAX_CONTEXT_BYTES)
        ).followed_by(reply)
    return reply


def _prompt(settings: Settings, host: Host, session: Session, event: HookEvent) -> Reply:
    faults = _recheck_late_writes(settings)
    listening = (
        context.listening(settings, session, event) if host.takes_context_at_prompt else None
    )
    reply = _edge(settings, host, session, event).followed_by(_keep_up(settings, host, event))
    reply = reply.followed_by(Reply(faults=[*faults, *_start_code_index(settings, session)]))
    if listening:
        return _told(settings, event, listening()).followed_by(reply)
    if not (host.primes_at_start or session.is_primed):
        room = MAX_CONTEXT_BYTES - len(reply.context.encode()) - 1
        return _told(settings, event, context.primed(settings, session, event, room)).followed_by(
            reply
        )
    return reply


def _end(settings: Settings, host: Host, session: Session, event: HookEvent) -> Reply:
    reply = _edge(settings, host, session, event).followed_by(
        Reply(faults=_recheck_late_writes(settings))
    )
    return reply.followed_by(_keep_up(settings, host, event))


def _edge(settings: Settings, host: Host, session: Session, event: HookEvent) -> Reply:
    from afterwit.hooks.checkpoint import pass_edge

    turn = f"turn {session.turns}" if host.repeats_prompt and session.is_open else event.turn
    return pass_edge(
        settings, session, event._replace(turn=turn), hears=host.takes_context_at_prompt
    )


def _told(settings: Settings, event: HookEvent, told: Told) -> Reply:
    if told.heard_until:
        told.noted_in(Session.load(settings.home, event.session)).save(settings.home)
    return Reply(told.text, told.for_the_user, told.faults)


def _keep_up(settings: Settings, host: Host, event: HookEvent) -> Reply:
    reply = Reply()
    try:
        if (settings.home / "checkouts").is_dir():
            from afterwit.hooks.checkout_sync import tend

            reply = tend(settings, event, hears=host.takes_context_at_prompt)
        sync_if_due(settings)
        if event.type is not HookType.PROMPT:
            start_if_due(settings)
    except (AfterwitError, OSError) as error:
        return reply.followed_by(Reply(faults=[str(as_afterwit_error(error))]))
    return reply


def _start_code_index(settings: Settings, session: Session) -> list[str]:
    """At a session's first prompt, after the snapshot, which it would slow down."""
    if settings.indexes_code and session.root and not session.turns:
        from afterwit.code.first_build import start_first_build

        try:
            start_first_build(settings.home, settings.drive, Path(session.root))
        except OSError as error:
            return [str(as_afterwit_error(error))]
    return []


def _updated(session: Session, event: HookEvent) -> Session:
    session = session._replace(transcript=event.transcript or session.transcript)
    is_an_end = event.type not in (HookType.SESSION_START, HookType.PROMPT)
    # A compaction in the middle of a turn must not move that turn to another folder.
    if not (
        session.root and (is_an_end or (session.is_open and event.type is HookType.SESSION_START))
    ):
        session = session._replace(root=str(session.root_for(Workspace.find(event.folder)) or ""))
    if is_an_end:
        return session._replace(is_open=False, turns=session.turns + session.is_open)
    if event.type is HookType.SESSION_START:
        return (
            session
            if event.is_resumed
            else session._replace(is_primed=False, has_more_to_hear=False, shown=())
        )
    transcript = Path(session.transcript)
    return session._replace(
        is_open=True, offset=transcript.stat().st_size if transcript.is_file() else 0
    )


def _recheck_late_writes(settings: Settings) -> list[str]:
    if not any((settings.home / "sessions").glob("*.unsettled")):
        return []
    from afterwit.provenance.recheck import recheck

    return recheck(settings)
