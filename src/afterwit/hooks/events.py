"""What one hook event sets off. Each step loads only what it needs."""

from __future__ import annotations

import time
from pathlib import Path

from afterwit.checkpoints.paths import continue_deleted_store, has_snapshot
from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.dream.schedule import start_if_due
from afterwit.history.schedule import start_indexing
from afterwit.hooks import status_line
from afterwit.hosts.host import MAX_CONTEXT_BYTES, HookEvent, HookType, Host, Reply
from afterwit.hosts.sessions import Session
from afterwit.hosts.typed import typed_in
from afterwit.reminders.context import MAX_REMINDER_BYTES, Context, watchlist_file
from afterwit.sharing.schedule import sync_if_due
from afterwit.system import background
from afterwit.system.background import Job
from afterwit.system.errors import AfterwitError, as_afterwit_error


def handle(settings: Settings, host: Host, event: HookEvent) -> Reply:
    """Do all that an event calls for, and return the hook's reply."""
    try:
        before = Session.load(settings.home, event.session)
        if not Path(event.folder).is_absolute():
            # The hook's own folder says nothing: a host may start it among its settings.
            event = event._replace(folder=before.root)
        if event.type is HookType.TOOL:
            return _on_tool(settings, host, _placed(before, event), event)
        if event.type is HookType.SUBAGENT_START:
            return _on_subagent_start(settings, host, _placed(before, event), event)
        if event.type in (HookType.MOVED, HookType.SUBAGENT_END):
            return _in_mid_turn(settings, host, before, event)
        session = _session_after(before, event)
        # Saved first, since any later write to the memory is traced through it.
        session.save(settings.home)
    except OSError as error:
        return _without_a_home(settings, host, event, error)
    if before.root and before.root != session.root:
        from afterwit.hooks.checkpoint import leave_project

        leave_project(settings, before, event, new_root=session.root)
    if event.type is HookType.SESSION_START:
        return _on_session_start(settings, host, session, event)
    if event.type is HookType.PROMPT:
        return _on_prompt(settings, host, session, event)
    reply = _on_end(settings, host, session, event)
    if before.is_open and event.name not in host.silent_events:
        return _sum_up_turn(settings, host, session, began=before.seen).followed_by(reply)
    return reply


def _sum_up_turn(settings: Settings, host: Host, session: Session, began: float) -> Reply:
    """Tell the user what the turn did to the memory, and settle what they answered in it."""
    reply = Reply(status=status_line.saved_and_waiting(settings, host, session, since=began))
    if not session.to_settle:
        return reply
    from afterwit.hooks import typed_commands

    return reply.followed_by(typed_commands.finish(settings, host, session))


def _without_a_home(settings: Settings, host: Host, event: HookEvent, error: OSError) -> Reply:
    """Prime a session of which nothing can be recorded, and tell the user what that costs."""
    first_event = HookType.SESSION_START if host.primes_at_start else HookType.PROMPT
    if event.type is not first_event:
        raise error
    from afterwit.hooks import priming

    primed = priming.prime(settings, Session(event.session), event, MAX_CONTEXT_BYTES)
    warning = (
        f"afterwit cannot write to {settings.home} ({error.strerror}). The agent has your notes, "
        "but saves none, and its turns cannot be undone."
    )
    return Reply(primed.text, warning, primed.faults)


def _on_session_start(settings: Settings, host: Host, session: Session, event: HookEvent) -> Reply:
    faults = _recheck_late_writes(settings)
    if not event.is_resumed:
        watchlist_file(settings, session).unlink(missing_ok=True)
    if session.root:
        continue_deleted_store(settings.home, Path(session.root))
    _start_first_snapshot(settings, session)
    reply = _do_upkeep(settings, host, event).followed_by(Reply(faults=faults))
    if host.primes_at_start and session.is_primed:  # It is resumed, and has what it was told.
        from afterwit.hooks import prompt_lookup

        added = prompt_lookup.look_up(settings, session, event, time.monotonic())
        reply = _tell(settings, host, event, added).followed_by(reply)
    elif host.primes_at_start and not _primes_at_prompt(host, session):
        from afterwit.hooks import priming

        primed = priming.prime(settings, session, event, MAX_CONTEXT_BYTES)
        reply = _tell(settings, host, event, primed).followed_by(reply)
    start_indexing(settings, session.project)
    return reply


def _on_tool(settings: Settings, host: Host, session: Session, event: HookEvent) -> Reply:
    from afterwit.hooks import mid_turn

    return _tell(settings, host, event, mid_turn.at_tool(settings, session, event))


def _on_subagent_start(settings: Settings, host: Host, session: Session, event: HookEvent) -> Reply:
    from afterwit.hooks import mid_turn

    moved = Reply()
    if host.moves_subagents and session.seen:
        moved = _in_mid_turn(settings, host, session, event._replace(type=HookType.MOVED))
    primed = mid_turn.prime_subagent(settings, session, event)
    return _tell(settings, host, event, primed).followed_by(moved)


def _on_prompt(settings: Settings, host: Host, session: Session, event: HookEvent) -> Reply:
    from afterwit.hooks import prompt_lookup

    began = time.monotonic()
    faults = _recheck_late_writes(settings)
    wait_for_lookup = None
    is_to_prime = _primes_at_prompt(host, session)
    typed = typed_in(event.prompt) if host.takes_context_at_prompt else None
    if typed:
        event = event._replace(prompt=f"{host.command_prefix}{typed.name} {' '.join(typed.words)}")
    elif host.takes_context_at_prompt and not is_to_prime:
        wait_for_lookup = prompt_lookup.start(settings, session, event, began)

    reply = _checkpoint(settings, host, session, event)
    if typed:  # After the checkpoint, which has closed any turn that the user interrupted.
        from afterwit.hooks import typed_commands

        reply = reply.followed_by(typed_commands.carry_out(settings, host, session, typed))
    reply = reply.followed_by(_do_upkeep(settings, host, event))
    faults = faults + _start_code_index(settings, session)
    reply = reply.followed_by(Reply(faults=faults))

    if wait_for_lookup:
        return _tell(settings, host, event, wait_for_lookup()).followed_by(reply)
    if is_to_prime:
        bytes_left = MAX_CONTEXT_BYTES - len(reply.context.encode()) - len("\n")
        primed = _on_first_prompt(settings, host, session, event, bytes_left, began)
        return primed.followed_by(reply)
    return reply


def _primes_at_prompt(host: Host, session: Session) -> bool:
    """Return whether the session has to get the memory from its next prompt's hook."""
    if not host.keeps_context:
        return True
    if session.is_primed:
        return False
    if session.is_compacted and not host.takes_context_at_compaction:
        return True
    return not host.primes_at_start


def _on_first_prompt(
    settings: Settings, host: Host, session: Session, event: HookEvent, max_bytes: int, began: float
) -> Reply:
    """Prime a session whose host takes no context at its start, or has dropped it."""
    from afterwit.hooks import priming, prompt_lookup

    if not host.takes_context_at_prompt:
        return _tell(settings, host, event, priming.prime(settings, session, event, max_bytes))
    primed = priming.prime(settings, session, event, max_bytes - MAX_REMINDER_BYTES)
    reply = _tell(settings, host, event, primed)
    about_the_prompt = prompt_lookup.look_up(settings, primed.recorded_in(session), event, began)
    if not (session.is_compacted or session.is_primed):
        start_indexing(settings, session.project)  # Some of these hosts announce no start.
    return reply.followed_by(_tell(settings, host, event, about_the_prompt))


def _in_mid_turn(settings: Settings, host: Host, session: Session, event: HookEvent) -> Reply:
    """Handle an event that neither begins nor ends a turn."""
    if not session.root:
        return Reply()
    # Claude Code moves the transcript along when the agent enters a worktree.
    if event.type is HookType.MOVED and event.transcript not in ("", session.transcript):
        session = session._replace(transcript=event.transcript)
        session.save(settings.home)
    return _checkpoint(settings, host, session, event._replace(transcript=session.transcript))


def _on_end(settings: Settings, host: Host, session: Session, event: HookEvent) -> Reply:
    """Handle the end of a turn or of the session."""
    if event.type is HookType.TURN_END and session.root:
        continue_deleted_store(settings.home, Path(session.root), since=session.seen)
    reply = _checkpoint(settings, host, session, event)
    reply = reply.followed_by(Reply(faults=_recheck_late_writes(settings)))
    if session.turns:
        start_indexing(settings, session.project)
    return reply.followed_by(_do_upkeep(settings, host, event))


def _checkpoint(settings: Settings, host: Host, session: Session, event: HookEvent) -> Reply:
    from afterwit.hooks.checkpoint import record_turn

    if host.repeats_prompt and session.is_open:
        # With one id for all the prompt events of a turn, they begin that turn only once.
        event = event._replace(turn=f"turn {session.turns}")
    return record_turn(settings, host, session, event)


def _tell(settings: Settings, host: Host, event: HookEvent, told: Context) -> Reply:
    """Return a context as a reply, and record that the session has been told it."""
    if told.heard_until:
        session = Session.load(settings.home, event.session)
        told.recorded_in(session).save(settings.home)
    return Reply(told.text, told.for_the_user, told.faults, status_line.of_context(host, told))


def _do_upkeep(settings: Settings, host: Host, event: HookEvent) -> Reply:
    """Update the checkouts, and start a sync or a dream if one is due."""
    reply = Reply()
    try:
        if (settings.home / "checkouts").is_dir():
            from afterwit.hooks.checkout_sync import update_checkouts

            reply = update_checkouts(settings, event, takes_context=host.takes_context_at_prompt)
        sync_if_due(settings)
        if event.type is not HookType.PROMPT:
            start_if_due(settings)
    except (AfterwitError, OSError) as error:
        return reply.followed_by(Reply(faults=[str(as_afterwit_error(error))]))
    return reply


def _start_first_snapshot(settings: Settings, session: Session) -> None:
    """Have a worker take a project's first snapshot, which is the slow one."""
    if not session.root or settings.checkpoints.mode == "off":
        return
    if not has_snapshot(settings.home, Path(session.root)):
        background.start(settings.home, Job.CHECKPOINT, session.root)


def _start_code_index(settings: Settings, session: Session) -> list[str]:
    """Start building the code index at a session's first prompt, and return any faults.

    Call it after the snapshot, which it would slow down.
    """
    if settings.indexes_code and session.root and not session.turns:
        from afterwit.code.first_build import start_first_build

        try:
            start_first_build(settings.home, settings.drive, Path(session.root))
        except OSError as error:
            return [str(as_afterwit_error(error))]
    return []


def _session_after(session: Session, event: HookEvent) -> Session:
    """Return the session as this event leaves it."""
    if event.transcript:
        session = session._replace(transcript=event.transcript)
    if event.folder and not _keeps_its_root(session, event):
        session = session.moved_to(session.root_for(Workspace.find(event.folder)))

    if event.type is HookType.SESSION_START:
        if event.is_resumed:
            return session
        return session._replace(
            is_primed=False, has_more_to_hear=False, shown=(), is_compacted=event.is_compacted
        )
    if event.type is HookType.PROMPT:
        transcript = Path(session.transcript)
        offset = transcript.stat().st_size if transcript.is_file() else 0
        return session._replace(is_open=True, offset=offset, to_settle=())
    if session.is_open:
        return session._replace(is_open=False, turns=session.turns + 1)
    return session


def _placed(session: Session, event: HookEvent) -> Session:
    """Return the session, with a project even if this is the first that hooks see of it."""
    return session if session.seen else _session_after(session, event)


def _keeps_its_root(session: Session, event: HookEvent) -> bool:
    """Return whether the session stays in its project, whatever folder the event names."""
    if not session.root or event.type is HookType.PROMPT:
        return False
    if event.type is HookType.SESSION_START:
        # A compaction in the middle of a turn must not move that turn to another folder.
        return session.is_open
    return True


def _recheck_late_writes(settings: Settings) -> list[str]:
    """Trace again the writes that came before their transcript rows. Return any faults."""
    if not any((settings.home / "sessions").glob("*.unsettled")):
        return []
    from afterwit.provenance.recheck import recheck

    return recheck(settings)
