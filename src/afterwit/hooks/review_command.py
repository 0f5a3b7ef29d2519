"""Showing the user what waits, inside the agent, and settling it at their word.

The agent must not be able to do this alone, and it can have a prompt sent to itself. So each note
is shown with a new code, in a message that the host gives only to the user, and is settled by that.
"""

from __future__ import annotations

import secrets
from collections.abc import Iterator, Sequence

from afterwit.config.settings import Settings
from afterwit.hosts.host import Host, Reply
from afterwit.hosts.sessions import Session
from afterwit.memory.model.actor import USER
from afterwit.memory.model.entry import Entry
from afterwit.memory.policy import EXPLANATIONS
from afterwit.memory.service import Memory
from afterwit.provenance.verify import Verdict, verify
from afterwit.system.errors import AfterwitError
from afterwit.system.escape import escape_unsafe

_SHOWN_AT_ONCE = 5
_MOST_CHARACTERS = 600  # A longer note is not for a glance.
_CODE_LETTERS = "abcdefghjkmnpqrstuvwxyz"
_CODE_LENGTH = 4
_SPEAKERS = {"user": "You said", "outside": "From outside", "assistant": "The agent said"}
_FOR_THE_AGENT = "afterwit: {} The user has been shown the details, which are not for you."


def carry_out(settings: Settings, host: Host, session: Session, words: Sequence[str]) -> Reply:
    """Settle the notes whose codes are given, and show what still waits."""
    memory = Memory(settings, session.project, USER)
    settled = list(_settle(memory, session, words))
    waiting = memory.waiting()
    short = [entry for entry in waiting if len(entry.whole_text) <= _MOST_CHARACTERS]
    shown = {_new_code(): entry for entry in short[:_SHOWN_AT_ONCE]}
    offered = {code: [entry.id, entry.state] for code, entry in shown.items()}
    session = Session.load(settings.home, session.name)
    session._replace(offered=offered, waiting=len(waiting)).save(settings.home)

    summary = f"Notes that wait: {len(waiting) or 'none'}."
    lines = [f"afterwit: {' '.join([*settled, summary])}"]
    for (code, entry), origin in zip(shown.items(), verify(memory, [*shown.values()]), strict=True):
        lines += _entry_lines(code, entry, origin)
    if shown:
        lines.append(f"Type {host.command_prefix}review accept CODE…, or reject CODE….")
    if waiting:
        lines.append("To edit one, or to see them all, run `afterwit review` in a terminal.")
    return Reply(_FOR_THE_AGENT.format(summary), escape_unsafe("\n".join(lines)))


def _settle(memory: Memory, session: Session, words: Sequence[str]) -> Iterator[str]:
    """Follow words such as `accept kqzt reject wmpa`, and say what became of each note."""
    verb = ""
    for word in filter(None, (each.strip(",.") for each in words)):
        if word in ("accept", "reject"):
            verb = word
        elif not verb or word not in session.offered:
            yield f"{word!r} is no code of the last list, or lacks accept or reject."
            return
        else:
            try:
                yield f"{word}: {_settle_one(memory, verb, *session.offered[word])}."
            except AfterwitError as error:
                yield f"{word}: {error}"


def _settle_one(memory: Memory, verb: str, entry_id: str, state: str) -> str:
    if verb == "accept":
        memory.accept(entry_id, state)
    else:
        memory.reject(entry_id, state)
    return f"{verb}ed"


def _new_code() -> str:
    return "".join(secrets.choice(_CODE_LETTERS) for _ in range(_CODE_LENGTH))


def _entry_lines(code: str, entry: Entry, origin: Verdict) -> Iterator[str]:
    """Yield a note and why it waits. Its text is indented, so that it cannot pass for our lines."""
    place = entry.location.scope.name or "every project"
    reasons = "; ".join(EXPLANATIONS.get(reason, reason) for reason in entry.reasons)
    yield f"[{code}] For {place}, {entry.status.value}. {reasons}".rstrip()
    for line in [*entry.context, *entry.whole_text.splitlines()]:
        yield f"    “{line}”"
    if entry.replaces:
        yield f"    It replaces: “{entry.replaces}”"
    if origin.quote:
        speaker = _SPEAKERS.get(origin.role, "A tool showed")
        yield f"    {speaker}: “{' '.join(origin.quote.split())}”"
