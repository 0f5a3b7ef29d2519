"""Showing the user the proposed notes inside the agent, and settling them at their word.

The agent must not be able to do this alone, though it can have a prompt sent to itself. So an
answer counts only at the turn's end, when the transcript shows that the user typed it. Hosts keep
what a hook has shown, so a quarantined note is not shown here at all.
"""

from __future__ import annotations

import secrets
from collections.abc import Iterator, Sequence

from afterwit.config.settings import Settings
from afterwit.history import transcript_files
from afterwit.hosts.host import Host, Reply
from afterwit.hosts.sessions import Session
from afterwit.hosts.typed import Typed, typed_in
from afterwit.memory.model.actor import USER
from afterwit.memory.model.entry import Entry, Status
from afterwit.memory.policy import meaning_of
from afterwit.memory.service import Memory
from afterwit.provenance.verify import Verdict, verify
from afterwit.system.errors import AfterwitError, BadInput, NotAllowed
from afterwit.transcripts.rows import Role

_SHOWN_AT_ONCE = 5
_MOST_CHARACTERS = 600  # A longer note is not for a glance.
_CODE_LETTERS = "abcdefghjkmnpqrstuvwxyz"
_CODE_LENGTH = 4
_VERBS = ("accept", "reject")


def carry_out(settings: Settings, host: Host, session: Session, words: Sequence[str]) -> Reply:
    """Show what waits; or take the user's answer, which `settle` carries out."""
    session = Session.load(settings.home, session.name)
    if words:
        count = len(_answers(session, words))
        session._replace(to_settle=words).save(settings.home)
        return Reply(
            f"The user has answered on {count} note(s). That takes effect after your reply."
        )
    memory = Memory(settings, session.project, USER)
    waiting = memory.waiting()
    fit_to_show = [
        entry
        for entry in waiting
        if entry.status is Status.PROPOSED and len(entry.whole_text) <= _MOST_CHARACTERS
    ]
    shown = {_new_code(): entry for entry in fit_to_show[:_SHOWN_AT_ONCE]}
    offered = {code: [entry.id, entry.state] for code, entry in shown.items()}
    session._replace(offered=offered).save(settings.home)

    summary = f"Notes that wait: {len(waiting) or 'none'}."
    lines = [summary]
    for (code, entry), origin in zip(shown.items(), verify(memory, [*shown.values()]), strict=True):
        lines += _entry_lines(code, entry, origin)
    if shown:
        lines.append(f"Type {host.command_prefix}review accept CODE…, or reject CODE….")
    if waiting:
        lines.append("To edit one, or to see all, quarantined ones too, run `afterwit review`.")
    return Reply(f"{summary} The user has been shown the list.", "\n".join(lines))


def settle(settings: Settings, _: Host, session: Session, words: Sequence[str]) -> Reply:
    """Accept and reject notes as this turn's prompt said, if that was the user's."""
    Session.load(settings.home, session.name)._replace(to_settle=()).save(settings.home)
    transcript = transcript_files.of_session(session)
    rows = (
        transcript.recent_rows(session.offset) if transcript and transcript.path.is_file() else ()
    )
    commands = (typed_in(row.text) for row in rows if row.role is Role.USER)
    if Typed("review", list(words)) not in commands:
        raise NotAllowed("Nothing was settled: the transcript does not show that you typed that.")
    memory = Memory(settings, session.project, USER)
    results = []
    for code, verb in _answers(session, words).items():
        try:
            action = memory.accept if verb == "accept" else memory.reject
            entry_id, state = session.offered[code]
            action(entry_id, state)
            results.append(f"{code} is {verb}ed.")
        except AfterwitError as error:
            results.append(f"{code}: {error}")
    return Reply(warning=" ".join(results))


def _answers(session: Session, words: Sequence[str]) -> dict[str, str]:
    """Return the verb for each code, in words such as `accept kqzt reject wmpa`."""
    answers = {}
    verb = ""
    for word in filter(None, (each.strip(",.") for each in words)):
        if word in _VERBS:
            verb = word
        elif verb and word in session.offered:
            answers[word] = verb
        else:
            raise BadInput(f"Type accept or reject, then codes of the last list; not {word!r}.")
    if not answers:
        raise BadInput("Name the notes by their codes in the last list.")
    return answers


def _new_code() -> str:
    return "".join(secrets.choice(_CODE_LETTERS) for _ in range(_CODE_LENGTH))


def _entry_lines(code: str, entry: Entry, origin: Verdict) -> Iterator[str]:
    """Yield a note and why it waits. Its text is indented, so that it cannot pass for our lines."""
    place = entry.location.scope.name or "every project"
    reasons = "; ".join(dict.fromkeys(map(meaning_of, entry.reasons)))
    yield f"[{code}] For {place}. {reasons}".rstrip()
    for line in [*entry.context, *entry.whole_text.splitlines()]:
        yield f"    “{line}”"
    if entry.replaces:
        yield f"    It replaces: “{entry.replaces}”"
    if origin.quote:
        yield f"    {origin.speaker}: “{' '.join(origin.quote.split())}”"
