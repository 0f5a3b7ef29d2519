"""Which stores must hear of a host's event, when a turn may reach several work trees."""

from pathlib import Path
from typing import NamedTuple

from afterwit.checkpoints import linked_worktrees
from afterwit.checkpoints.ledger import ENDED, Ledger, Turn
from afterwit.checkpoints.linked_worktrees import LinkedWorktree
from afterwit.checkpoints.recorder import BEGIN, END, END_AGAIN, MOVED, SESSION_END, Event
from afterwit.checkpoints.store import Store

_CLOCK_TICK = 0.01  # File times come from a coarser clock than ours.
_PERHAPS_NOT_THE_AGENTS = "this worktree was made during the turn, but perhaps by you"
_REACHED_UNSEEN = "it moved here unseen, so what you had not committed may be among its changes"


class Delivery(NamedTuple):
    store: Store
    event: Event


def route(store: Store, event: Event, folder: str) -> list[Delivery]:
    """Return what to record where, in order, for an event that came from `folder`.

    `store` is that of the session's project. It comes last, so that it can see the others' turns.
    """
    siblings = linked_worktrees.siblings(store.root)
    turn = Ledger(store).turn_of(event.session) if siblings else None
    if not turn:
        return [] if event.kind == MOVED else [Delivery(store, event)]
    by_name = {linked_worktrees.name_from(store.root, each.root): each for each in siblings}
    reached = [name for name in turn.elsewhere if name in by_name]
    current = _worktree_around(Path(folder).resolve(), store.root, by_name)

    def store_at(name: str) -> Store:
        return Store(store.settings, by_name[name].root)

    if event.kind == MOVED:
        if not current or current in reached or turn.phase == ENDED:
            return []
        begin = _same_turn(turn, event)
        moved = event._replace(elsewhere=[current])
        return [Delivery(store, moved), Delivery(store_at(current), begin)]

    for_others = event
    if event.kind == BEGIN and turn.has_background:
        for_others = event._replace(subject=event.subject or turn.subject)
    elif event.kind == BEGIN:
        for_others = event._replace(kind=SESSION_END)
    deliveries = [Delivery(store_at(name), for_others) for name in reached]

    if event.kind in (END, END_AGAIN, SESSION_END) and turn.phase != ENDED:
        for name in by_name.keys() - reached:
            is_new = by_name[name].created > turn.started - _CLOCK_TICK
            if name == current or (is_new and not store_at(name).folder.is_dir()):
                event = event._replace(elsewhere=[*event.elsewhere, name])
                doubt = _doubt(is_new=is_new, is_current=name == current)
                deliveries += _whole_turn(store_at(name), turn, for_others, doubt)
    return [*deliveries, Delivery(store, event)]


def _worktree_around(folder: Path, own_root: Path, by_name: dict[str, LinkedWorktree]) -> str:
    """Return the name of the other work tree that a folder is in, or "" if it is in none."""
    names = {worktree.root: name for name, worktree in by_name.items()}
    names[own_root] = ""
    return next((names[place] for place in (folder, *folder.parents) if place in names), "")


def _same_turn(turn: Turn, event: Event) -> Event:
    """Return the event that begins this turn in another work tree."""
    return event._replace(
        kind=BEGIN,
        key=turn.key,
        subject=turn.subject,
        offset=turn.offset,
        has_background=turn.has_background,
    )


def _whole_turn(store: Store, turn: Turn, end: Event, doubt: str) -> list[Delivery]:
    """Return both ends of a turn, for a work tree that it reached with no hook to tell of it."""
    if not end.has_background and linked_worktrees.is_untouched(store.root, turn.started):
        return []
    begin = _same_turn(turn, end)._replace(time=turn.started, is_backdated=True, doubt=doubt)
    return [Delivery(store, begin), Delivery(store, end)]


def _doubt(*, is_new: bool, is_current: bool) -> str:
    if not is_new:
        return _REACHED_UNSEEN
    return "" if is_current else _PERHAPS_NOT_THE_AGENTS
