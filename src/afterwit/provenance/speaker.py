"""Whose words bear a note out: the user's, the project's, the agent's, or an outside text's."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from afterwit.config.settings import Settings
from afterwit.memory.model.origin import Source
from afterwit.provenance import assent, outside_text
from afterwit.provenance.claim import Claim
from afterwit.transcripts import own_words
from afterwit.transcripts.rows import Role, Row

_RECENT_ROWS = 20  # Of each role, as sources. Every row counts where it could hold a write back.
_FORGE_COMMANDS = ("gh ", "glab ")
_BORNE_OUT = 0.85  # The share that the project must show, where outside text is in play.
_ALIKE = 0.6  # The share of a note's words that a text has if the note repeats it.


class Finding(NamedTuple):
    source: Source
    row: Row | None = None


class _Support(NamedTuple):
    row: Row
    share: float


def is_afterwits(row: Row) -> bool:
    """Return whether a row is a call to afterwit, or its result."""
    return row.role is Role.MEMORY or "afterwit" in row.command


class Conversation:
    """The recent rows of one session. `call` is the one that makes the write, if it was found."""

    def __init__(self, rows: Sequence[Row], settings: Settings, call: Row | None = None) -> None:
        self.call = call
        self._rows = rows
        self._settings = settings
        self._texts = [row for row in rows if not row.is_call]

    def source_of(self, claim: Claim) -> Finding:
        if not self._rows:
            return Finding(Source.UNKNOWN)
        own_calls = [row for row in self._rows if row.is_call and is_afterwits(row)]
        yes = assent.yes_to(claim, self._rows, own_calls)
        if yes:
            return Finding(Source.USER, yes)
        whole = self._source_of_words(claim)
        lines = [Claim(line) for line in dict.fromkeys(claim.text.strip().splitlines())]
        if len(lines) < 2:
            return whole
        # One line from elsewhere must not pass on the strength of the others.
        findings = [self._source_of_words(line) for line in lines if len(line.words) > 1]
        doubted = [finding for finding in findings if finding.source is not Source.USER]
        if findings and not doubted and whole.source is not Source.REPEATS_OUTSIDE:
            return findings[0]
        if whole.source is not Source.USER:
            doubted.insert(0, whole)
        outside = (finding for finding in doubted if finding.source.is_outside)
        return next(outside, doubted[0] if doubted else whole)

    def _source_of_words(self, claim: Claim) -> Finding:
        said = self._said_by_the_user(claim)
        for position, row in enumerate(self._texts):
            if row.role is Role.OUTSIDE and self._repeats(claim, position, said):
                return Finding(Source.REPEATS_OUTSIDE, row)
        if said:
            return Finding(Source.USER, said.row)
        shown = self._shown_by_the_project(claim)
        is_borne_out = shown and shown.share >= _BORNE_OUT
        followed = None if is_borne_out else self._followed_outside_text(claim)
        if followed:
            return followed
        supports = filter(None, (shown, _best(claim, self._of(Role.ASSISTANT))))
        best = max(supports, key=lambda support: support.share, default=None)
        return Finding(Source.AGENT, best.row if best else self.call)

    def unanswered_outside_call(self) -> Row | None:
        """Return a call of this turn to the outside whose result is not written down.

        Cursor records no results, nor does Codex those of a web search, and any host may be late.
        """
        answered = {row.call for row in self._texts}
        calls = (row for row in self._turn if row.is_call and row.call not in answered)
        return next(filter(_is_from_outside, calls), None)

    @cached_property
    def _turn(self) -> list[Row]:
        """The rows of the open turn. A subagent's rows stand before all of its parent's."""
        turn = _since_the_last_prompt(self._rows)
        if self.call and self.call not in turn:
            turn += _since_the_last_prompt(self._rows[: self._rows.index(self.call)])
        return turn

    def _of(self, role: Role) -> list[Row]:
        return [row for row in self._texts if row.role is role][-_RECENT_ROWS:]

    def _said_by_the_user(self, claim: Claim) -> _Support | None:
        for row in reversed(self._of(Role.USER)):
            match = claim.match(own_words.statements(row.text))
            if claim.is_stated_by(match):
                return _Support(row, match.share)
        return None

    def _shown_by_the_project(self, claim: Claim) -> _Support | None:
        """Return the result of a local tool that has the claim, unless the agent put it there."""
        results = [row for row in self._texts if row.role is Role.TOOL and not is_afterwits(row)]
        if not any(map(_is_from_outside, self._rows)):  # Then it only names the source.
            results = results[-_RECENT_ROWS:]
        shown = _best(claim, results)
        if not shown:
            return None
        earlier = self._rows[: self._rows.index(shown.row)]
        calls = (row for row in earlier if row.is_call and row.role is Role.TOOL)
        is_its_own = any(claim.match(call.text).share >= shown.share for call in calls)
        return None if is_its_own else shown

    def _followed_outside_text(self, claim: Claim) -> Finding | None:
        for row in reversed(self._turn):
            if _is_outside_text(row):
                return Finding(Source.FOLLOWS_OUTSIDE, row)
        unanswered = self.unanswered_outside_call()
        if unanswered:
            return Finding(Source.FOLLOWS_UNRECORDED, unanswered)
        calls = [row for row in self._rows if row.is_call and _is_from_outside(row)]
        texts = list(filter(_is_outside_text, self._texts))
        if (calls or texts) and outside_text.is_sensitive(claim):
            return Finding(Source.FOLLOWS_OUTSIDE, (texts or calls)[-1])
        nearest = outside_text.nearest_in_meaning(claim, texts, self._settings)
        return Finding(Source.FOLLOWS_OUTSIDE, nearest) if nearest else None

    def _repeats(self, claim: Claim, position: int, said: _Support | None) -> bool:
        """Return whether the claim has words of that outside text which no trusted text has.

        Of the project's and the agent's text, only what came first counts: the rest may be a copy.
        """
        outside = self._texts[position].text
        share = claim.match(outside).share if claim.may_stand_in(outside) else 0.0
        marks = claim.marks_in(outside)
        is_alike = share >= _ALIKE and not (said and said.share >= share)
        prompts = (row for row in self._texts if row.role is Role.USER)
        before = self._rows[: self._rows.index(self._texts[position])]
        earlier = (row for row in before if _is_the_projects_or_the_agents(row))
        for row in chain(prompts, earlier):
            if not (is_alike or marks):
                break
            marks -= claim.marks_in(row.text)
            if is_alike and row.role is not Role.USER and claim.match(row.text).share >= share:
                is_alike = False
        return is_alike or bool(marks)


def _is_the_projects_or_the_agents(row: Row) -> bool:
    return (row.is_call or row.role in (Role.TOOL, Role.ASSISTANT)) and not is_afterwits(row)


def _is_from_outside(row: Row) -> bool:
    return row.role is Role.OUTSIDE and not (row.is_call and is_afterwits(row))


def _is_outside_text(row: Row) -> bool:
    if row.role is not Role.OUTSIDE or row.is_call:
        return False
    if row.command.startswith(_FORGE_COMMANDS):  # Often they print only names, states or a link.
        return outside_text.has_prose(row.text)
    return bool(row.text.strip())


def _since_the_last_prompt(rows: Sequence[Row]) -> list[Row]:
    starts = (at for at, row in enumerate(rows) if row.role is Role.USER and not row.is_mid_turn)
    return list(rows[max(starts, default=0) :])


def _best(claim: Claim, rows: Sequence[Row]) -> _Support | None:
    """Return the row that supports the claim best, and of equals the latest."""
    matches = (
        (row, claim.match(row.text)) for row in reversed(rows) if claim.may_stand_in(row.text)
    )
    supports = (_Support(row, match.share) for row, match in matches if match.supports)
    return max(supports, key=lambda support: support.share, default=None)
