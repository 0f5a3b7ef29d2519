"""Checking that the row which an entry names is there, and says what the entry says."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from afterwit.history import transcript_files
from afterwit.memory.model.entry import Entry
from afterwit.memory.model.event import Event
from afterwit.memory.model.use import Use
from afterwit.memory.service import Memory
from afterwit.provenance import assent
from afterwit.provenance.claim import Claim, Match
from afterwit.provenance.speaker import is_afterwits
from afterwit.screen.gate import screen
from afterwit.screen.masking import mask
from afterwit.transcripts.rows import Role, Row

VERIFIED = "verified"
CONCLUDED = "concluded"  # It stands nowhere but in the agent's own call.
UNSUPPORTED = "unsupported"
MISSING = "missing"
UNAVAILABLE = "unavailable"
UNSOURCED = "unsourced"
WITHHELD = "withheld"  # An agent asks about a held entry.
_QUOTE_LENGTH = 300
_SPEAKERS = {
    "user": "You said",
    "outside": "It came from outside",
    "assistant": "The agent said",
    "tool": "A tool showed",
}
_MEANINGS = {
    VERIFIED: "Its session's transcript bears it out.",
    CONCLUDED: "The agent concluded it. Nobody said it in the session.",
    UNSUPPORTED: "The row that it names does not bear it out.",
    MISSING: "The row that it names is not in the transcript.",
    UNAVAILABLE: "Its session's transcript is not on this machine.",
    UNSOURCED: "It names no session.",
    WITHHELD: "It is held, so an agent is not shown its origin.",
}


class Verdict(NamedTuple):
    id: str
    verdict: str
    role: str = ""
    quote: str = ""

    @property
    def speaker(self) -> str:
        """The words that lead in to the quote."""
        return _SPEAKERS.get(self.role, self.role)

    @property
    def meaning(self) -> str:
        """The verdict, as a sentence for a person."""
        return _MEANINGS[self.verdict]


class Explanation(NamedTuple):
    entry: Entry
    origin: Verdict
    history: Sequence[Event]
    use: Use

    def as_json(self) -> dict[str, object]:
        history = [event.as_json() for event in self.history]
        return {
            **self.entry.as_json(),
            "origin": self.origin._asdict(),
            "history": history,
            "use": self.use._asdict(),
        }


def why(memory: Memory, entry_id: str) -> Explanation:
    entry = memory.entry(entry_id)
    return Explanation(
        entry, verify(memory, [entry])[0], memory.log(entry.id), memory.use(entry.id)
    )


def verify(memory: Memory, entries: Sequence[Entry], database: Path | None = None) -> list[Verdict]:
    """Return a verdict on each entry. A transcript is read once, however many entries name it."""
    by_session = defaultdict(list)
    for entry in entries:
        session, _ = entry.note.source
        by_session[session].append(entry)
    verdicts = {
        entry.id: Verdict(entry.id, UNSOURCED if entry.note.content else WITHHELD)
        for entry in by_session.pop("", [])
    }
    for session, taught in by_session.items():
        transcript = transcript_files.by_name(memory.settings.home, session, database)
        found = _verdicts_from(memory, taught, transcript.rows()) if transcript else {}
        for entry in taught:
            absent = Verdict(entry.id, MISSING if transcript else UNAVAILABLE)
            verdicts[entry.id] = found.get(entry.id, absent)
    return [verdicts[entry.id] for entry in entries]


def _verdicts_from(memory: Memory, entries: list[Entry], rows: Iterable[Row]) -> dict[str, Verdict]:
    """Return, by id, the verdict of the best row for each entry whose row is among these."""
    by_row = defaultdict(list)
    for entry in entries:
        _, row_id = entry.note.source
        by_row[row_id].append((entry, Claim(entry.text or entry.note.content)))
    verdicts = {}
    best: dict[str, tuple[bool, bool, float]] = {}
    for row in rows:
        candidates = [each for key in (row.id, *row.copies) for each in by_row.get(key, [])]
        text = row.text
        if not row.is_call:  # An entry that names no row may be supported by any message or result.
            candidates = candidates + by_row[""]
            text = f"{row.command}\n{row.text}" if row.command else row.text
        for entry, claim in candidates:
            match = claim.match(text)
            supports = _supports(entry, claim, match, row)
            rank = (supports, row.role is Role.USER, match.share)
            if entry.id not in best or rank > best[entry.id]:
                best[entry.id] = rank
                verdicts[entry.id] = _verdict(memory, entry, row, match, supports=supports)
    return verdicts


def _supports(entry: Entry, claim: Claim, match: Match, row: Row) -> bool:
    """Return whether a row is evidence for an entry. The entry's own write is none."""
    if is_afterwits(row):
        return False
    if row.role is Role.USER:
        if entry.note.said:  # A dream's lesson, whose quote was checked when it was made.
            return claim.is_about(row.text)
        if entry.note.by == "user" and assent.is_a_yes(row.text):
            return True
    has_worked = bool(row.command) and not (row.is_call or row.failed)
    return match.supports or (has_worked and claim.text.startswith(f"`{row.command}` works"))


def _verdict(memory: Memory, entry: Entry, row: Row, match: Match, *, supports: bool) -> Verdict:
    role = Role.ASSISTANT if row.is_call else row.role
    whole = match.quote or row.command or row.text[:4000]
    quote = " ".join(mask(whole).split())[:_QUOTE_LENGTH]
    # A quotation would be a way around the gate, and around a hold.
    if memory.actor.is_agent and (
        role is Role.OUTSIDE or not entry.note.content or not screen(quote).ok
    ):
        quote = ""
    if row.is_call and is_afterwits(row) and match.supports:
        return Verdict(entry.id, CONCLUDED, role.value)
    return Verdict(entry.id, VERIFIED if supports else UNSUPPORTED, role.value, quote)
