"""Telling when a user has said yes to a note. A yes to anything else must not count."""

from __future__ import annotations

import re
from collections.abc import Sequence

from afterwit.provenance.claim import Claim
from afterwit.transcripts.rows import Role, Row

_THE_NOTE = r"(?:it|that|this|them|both|th(?:e|is|at|ese) notes?)"
_SAVE_IT = rf"(?:save|remember|retain|keep|approve) {_THE_NOTE}"
_YES = (
    r"y|yes|yeah|yep|yup|ok|okay|sure|correct|right|agreed|approved?|confirm(?:ed)?|lgtm|exactly"
    r"|(?:that['’]?s|that is) (?:right|correct|fine)|(?:sounds|looks) (?:good|right)|go ahead"
    rf"|(?:please )?do(?: it)?|why not|no problem|of course|{_SAVE_IT}"
    r"|ja|oui|s[ií]|sim|да|はい|是的?|好的?|네|👍"
)
_COURTESY = r"please|thanks|thank you|and|don['’]?t ask again"
# The whole clause must be assent: "ok, forget it" and "sure, if you can check it" are none.
_ONLY_YES = re.compile(rf"\W*(?:please\W+)?(?:{_YES})(?:\W+(?:{_YES}|{_COURTESY}))*\W*", re.I)
_NEXT_REQUEST = re.compile(r"(?<=[.!])\s|\n|,? (?:and )?then |, and ", re.I)
_SECOND_THOUGHTS = re.compile(
    r"\b(?:no|wait|actually|wrong|sav\w+|remember\w*|notes?|memory"
    rf"|(?:forget|drop|delete|discard|skip|ignore) {_THE_NOTE})\b",
    re.I,
)
_OFFERS_TO_SAVE = re.compile(
    r"\b(?:save|remember|retain|keep|store|record|approve)"
    rf"(?: {_THE_NOTE}(?= (?:as|to|in|for|globally)\b|\W*$|[:?,])"
    r"| (?:a|the following) note|:| [\"“'`])"
    rf"|\bremember that\b|\b(?:to|in) (?:\w+ )?memory\W*$|\b{_THE_NOTE} (?:saved|remembered)\b",
    re.I,
)
_ALTERNATIVE = re.compile(r"\b(?:or|instead|rather)\b", re.I)
_QUESTION = re.compile(r"(?:[^.!?\n]|\.(?=\S)){1,400}\?")
_SHOWN = 0.9  # The share of the note's words that the user must have had before them.
_END_OF_A_REPLY = 2000  # Characters. Nobody says yes to the middle of a long report.


def yes_to(claim: Claim, rows: Sequence[Row], own_calls: Sequence[Row]) -> Row | None:
    """Return the user's latest message, if it agrees to saving this note.

    Either the reply before it showed the note and asked about saving it; or the user says to save
    it, and it was the one note that the agent had tried to save in that turn.
    """
    prompts = [position for position, row in enumerate(rows) if row.role is Role.USER]
    if not (prompts and is_a_yes(rows[prompts[-1]].text)):
        return None
    answer = rows[prompts[-1]]
    turn = rows[prompts[-2] if len(prompts) > 1 else 0 : prompts[-1]]
    replies = [row.text for row in turn if row.role is Role.ASSISTANT and not row.is_call]
    reply = replies[-1][-_END_OF_A_REPLY:] if replies else ""
    says_to_save = bool(re.search(_SAVE_IT, answer.text, re.I))
    if _shows(reply, claim) and (says_to_save or _offers_to_save(reply, claim)):
        return answer
    writes = [call for call in own_calls if call in turn and is_a_write(call)]
    is_the_only_one = bool(writes) and all(_shows(call.text, claim) for call in writes)
    return answer if says_to_save and is_the_only_one else None


def is_a_yes(message: str) -> bool:
    """Return whether a message opens with a plain yes, and does not go back to the matter."""
    answer, *rest = _NEXT_REQUEST.split(message.strip())
    if len(answer) > 100 or "?" in answer or not _ONLY_YES.fullmatch(answer):
        return False
    doubts = (part for part in rest if _SECOND_THOUGHTS.search(part))
    return all(len(part) <= 100 and _ONLY_YES.fullmatch(part) for part in doubts)


def is_a_write(call: Row) -> bool:
    """Return whether a call to afterwit stores a note."""
    return bool(re.search(r"(?:\b|_)(?:retain|supersede|restore)\b", f"{call.tool} {call.command}"))


def _shows(text: str, claim: Claim) -> bool:
    match = claim.match(text)
    return match.agrees and match.share >= _SHOWN


def _offers_to_save(reply: str, claim: Claim) -> bool:
    """Return whether the reply's last question, or else its last sentence, is that offer."""
    reply = reply.replace(claim.text, "…")  # The note's own words must not make the offer.
    questions = _QUESTION.findall(reply)
    last = questions[-1] if questions else re.split(r"(?<=[.!])\s+|\n", reply.strip())[-1]
    return bool(_OFFERS_TO_SAVE.search(last)) and not _ALTERNATIVE.search(last)
