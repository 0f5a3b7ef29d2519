"""What hooks do for checkouts: sync one when its turn ends, say how that went, and clear those that are done with."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from afterwit.config.settings import Settings
from afterwit.hosts import sessions
from afterwit.hosts.host import HookEvent, HookType, Reply
from afterwit.sharing.checkout import Checkout, Record
from afterwit.system.errors import AfterwitError, Busy, as_afterwit_error

_NEWS_LENGTH = 1200


def tend(settings: Settings, event: HookEvent, *, hears: bool) -> Reply:
    news, warnings = list[str](), []
    for checkout, record in _checkouts(settings):
        is_ours = event.session in record.owners or sessions.is_named(event.session, record.session)
        if is_ours and event.type is HookType.PROMPT and hears and record.news and not news:
            news.append(f"afterwit, on syncing your checkout: {record.news}")
            _amend(checkout, news="")
        is_an_end = event.type not in (HookType.PROMPT, HookType.SESSION_START)
        if is_ours and is_an_end and checkout.changed() and (outcome := _synced(settings, record)):
            warnings.append(f"afterwit: {outcome}")
            _amend(checkout, news=outcome)
        if is_ours and event.type is HookType.SESSION_END:
            _clear(checkout, leaving=event.session)
        elif event.type is HookType.SESSION_START and checkout.is_abandoned():
            _clear(checkout)
    return Reply("".join(news), " ".join(warnings))


def _checkouts(settings: Settings) -> Iterator[tuple[Checkout, Record]]:
    return (
        (checkout, record)
        for checkout in Checkout.all(settings.home)
        if (record := checkout.record())
    )


def _synced(settings: Settings, record: Record) -> str:
    """Returns what did not land."""
    from afterwit.memory.model.actor import AGENT
    from afterwit.memory.service import Memory
    from afterwit.screen.masking import mask
    from afterwit.sharing.checkouts import sync

    try:
        outcome = sync(
            Memory(settings._replace(drive=Path(record.drive)), None, AGENT), record.session
        ).notice
    except (AfterwitError, OSError) as error:
        outcome = mask(str(as_afterwit_error(error)))
    return (
        outcome
        if len(outcome) <= _NEWS_LENGTH
        else f"{outcome[: _NEWS_LENGTH - 300]} … {outcome[-297:]}"
    )


def _amend(checkout: Checkout, news: str) -> None:
    with suppress(Busy), checkout.locked(timeout=1):
        if record := checkout.record():
            checkout.save(record._replace(news=news))


def _clear(checkout: Checkout, leaving: str = "") -> None:
    with suppress(Busy), checkout.locked(timeout=1):
        if not (record := checkout.record()):
            return
        others = [owner for owner in record.owners if leaving and owner != leaving]
        if others:
            checkout.save(record._replace(owners=others))
        elif not checkout.has_work():
            checkout.remove()
