"""What hooks do for checkouts.

They sync one when its turn ends, say how that went, and remove those that are no longer needed.
"""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from afterwit.config.settings import Settings
from afterwit.hosts import sessions
from afterwit.hosts.host import HookEvent, HookType, Reply
from afterwit.sharing.checkout import Checkout, Record
from afterwit.system.errors import AfterwitError, Busy, as_afterwit_error

_MAX_NOTICE_LENGTH = 1200
_NOTICE_TAIL_LENGTH = 297  # The end of a notice says what to do, so shortening keeps it.
_ELLIPSIS = " … "


def update_checkouts(settings: Settings, event: HookEvent, *, takes_context: bool) -> Reply:
    """Do what this event calls for in each checkout.

    `takes_context` is whether the host lets a prompt hook speak to the model.
    """
    context = ""
    warnings = []
    for checkout in Checkout.all(settings.home):
        record = checkout.record()
        if not record:
            continue
        if event.type is HookType.SESSION_START:
            if checkout.is_abandoned():
                _release(checkout)
        elif not _belongs_to(record, event.session):
            continue
        elif event.type is HookType.PROMPT:
            if takes_context and record.news and not context:
                context = f"afterwit, on syncing your checkout: {record.news}"
                _save_news(checkout, "")
        else:
            notice = _end_turn(settings, checkout, record, event)
            if notice:
                warnings.append(f"afterwit: {notice}")
    return Reply(context, " ".join(warnings))


def _belongs_to(record: Record, session: str) -> bool:
    return session in record.owners or sessions.is_named(session, record.session)


def _end_turn(settings: Settings, checkout: Checkout, record: Record, event: HookEvent) -> str:
    """Sync a checkout, and release it if the session is over. Return the sync's notice."""
    notice = ""
    if checkout.changed():
        notice = _shortened(_sync(settings, record))
    if notice:
        _save_news(checkout, notice)
    if event.type is HookType.SESSION_END:
        _release(checkout, ended_session=event.session)
    return notice


def _sync(settings: Settings, record: Record) -> str:
    """Sync a checkout, and return a notice of what did not reach the drive, if anything."""
    from afterwit.memory.model.actor import AGENT
    from afterwit.memory.service import Memory
    from afterwit.screen.masking import mask
    from afterwit.sharing.checkouts import sync

    try:
        memory = Memory(settings._replace(drive=Path(record.drive)), None, AGENT)
        return sync(memory, record.session).notice
    except (AfterwitError, OSError) as error:
        return mask(str(as_afterwit_error(error)))


def _shortened(notice: str) -> str:
    if len(notice) <= _MAX_NOTICE_LENGTH:
        return notice
    head_length = _MAX_NOTICE_LENGTH - len(_ELLIPSIS) - _NOTICE_TAIL_LENGTH
    return notice[:head_length] + _ELLIPSIS + notice[-_NOTICE_TAIL_LENGTH:]


def _save_news(checkout: Checkout, news: str) -> None:
    """Set what the agent is told at its next prompt, unless the checkout is busy."""
    with suppress(Busy), checkout.locked(timeout=1):
        record = checkout.record()
        if record:
            checkout.save(record._replace(news=news))


def _release(checkout: Checkout, ended_session: str = "") -> None:
    """Take a session off a checkout's owners, or without one, all of them.

    A checkout with no owner left is removed, unless it has work that the drive lacks.
    """
    with suppress(Busy), checkout.locked(timeout=1):
        record = checkout.record()
        if not record:
            return
        other_owners = [owner for owner in record.owners if owner != ended_session]
        if ended_session and other_owners:
            checkout.save(record._replace(owners=other_owners))
        elif not checkout.has_work():
            checkout.remove()
