"""Asking the person at a terminal about one held entry."""

from __future__ import annotations

import os
from collections.abc import Iterator

import click

from afterwit.cli import output
from afterwit.memory import policy
from afterwit.memory.model.entry import Entry, Outcome
from afterwit.memory.model.revision import Place, Revision
from afterwit.memory.policy import Restricted
from afterwit.memory.service import Memory
from afterwit.provenance.verify import Verdict
from afterwit.system import programs
from afterwit.system.errors import BadInput, Changed, NoProject, NotAllowed, TooLarge

_QUESTION = "[a]ccept  [r]eject  [e]dit  [c]hange scope  [s]kip  [q]uit "
_KEYS = frozenset("arecsq")


def settle(memory: Memory, entry: Entry, origin: Verdict) -> bool:
    """Ask about an entry until it is settled or skipped. Returns whether to go on to the next."""
    revision = Revision()
    output.print_lines(_lines(entry, origin))
    while True:
        key = _pressed_key()
        if key in "sq":
            click.echo("skipped" if key == "s" else "")
            return key == "s"
        try:
            if key == "a":
                _report("accepted", memory.accept(entry.id, entry.state, revision))
                return True
            if key == "r":
                _report("rejected", memory.reject(entry.id, entry.state))
                return True
            click.echo()
            if key == "e":
                revision = revision._replace(content=_edited(memory, entry, revision))
            else:
                revision = revision._replace(place=_other_place(memory, entry, revision))
            output.print_lines(_preview(memory, entry, revision))
        except Changed as refusal:
            _refuse(refusal)
            present = memory.entries_by_id([entry.id]).get(entry.id)
            if not (present and present.is_held) or present.is_kept_hidden:
                return True
            entry = present
            output.print_lines(_lines(entry, origin))
            if revision != Revision():
                output.print_lines(_preview(memory, entry, revision))
        except (BadInput, NoProject, NotAllowed, TooLarge) as refusal:
            _refuse(refusal)


def _pressed_key() -> str:
    click.echo(_QUESTION, nl=False)
    while True:
        key = click.getchar().lower()
        if key in _KEYS:
            return key


def _report(done: str, outcome: Outcome) -> None:
    click.echo(done)
    if outcome.entry.is_held and not outcome.notice:
        output.notice(f"It is still held: {', '.join(outcome.entry.reasons)}.")
    if outcome.entry.is_active and outcome.entry.conflicts_with:
        output.notice("It contradicts another entry. See `afterwit conflicts`.")
    output.print_lines(output.remark(outcome.notice))


def _refuse(refusal: Exception) -> None:
    click.echo()
    output.notice(str(refusal))


def _lines(entry: Entry, origin: Verdict) -> Iterator[str]:
    """Yield an entry, why it is held, and the words that it came from."""
    yield from output.entry_lines(entry)
    yield from output.remark(f"For {entry.location.scope.name or 'every project'}.")
    if entry.replaces:
        yield from output.remark(f"It would replace: {entry.replaces}")
    for meaning in dict.fromkeys(map(policy.meaning_of, entry.reasons)):
        yield from output.remark(f"{meaning}.")
    session, _ = entry.note.source
    if origin.quote:
        yield from output.remark(f"{origin.speaker}: “{origin.quote}”")
    if session:
        yield output.MARGIN + output.dim(f"From {session}. {origin.meaning}")


def _preview(memory: Memory, entry: Entry, revision: Revision) -> Iterator[str]:
    """Yield what accepting would now store."""
    scope = entry.location.scope.name
    if revision.place:
        scope = memory.project.name if memory.project and not revision.place.is_global else ""
    yield f"If accepted, for {output.safe(scope or 'every project')}:"
    for line in (revision.content or entry.whole_text).splitlines():
        yield from output.remark(line)


def _edited(memory: Memory, entry: Entry, revision: Revision) -> str:
    """Return the text as the person has edited it: in their editor, or else as one typed line."""
    memory.require(Restricted.OPEN_AN_EDITOR)
    text = revision.content or entry.whole_text
    has_editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if has_editor or "\n" in text:
        try:
            with programs.keeping_to_path():
                edited = click.edit(text, extension=".md")
        except click.ClickException as error:
            raise BadInput(f"{error.message}. Check VISUAL and EDITOR.") from None
    else:
        edited = click.prompt("New text (Enter keeps it)", default="", show_default=False)
    return (edited or "").strip() or text


def _other_place(memory: Memory, entry: Entry, revision: Revision) -> Place | None:
    """Return the other scope, in the same drive. None leads back to the entry's own."""
    if revision.place:
        return None
    is_global = not entry.location.scope.workspace
    if is_global and not memory.project:
        raise NoProject("This folder is no project. Run `afterwit review` in the one it is for.")
    return Place(is_global=not is_global, to=entry.location.owner)
