"""Telling when a user has said yes to a note. A yes to anything else must not count."""

from __future__ import annotations

import re
from collections.abc import Sequence

from afterwit.provenance.claim import Claim
from afterwit.transcripts.rows import Role, Row

_YES = re.compile(
    r"\W*(?:please\W+)?(?:y|yes|yeah|yep|yup|ok|okay|sure|correct|right|agreed|approved?|confirm(?:ed)?"
    r"|that['’]?s (?:right|correct)|go ahead|do it|(?:save|remember|keep) (?:it|that|them|both)"
    r"|ja|oui|s[ií]|sim|да)\b|はい|是的?|好的?|네|👍",
    re.IGNORECASE,
)
_RESERVATION = re.compile(
    r"\b(?:no|not|never|nope|but|except|only|unless|wait|later|skip|dont|instead)\b|n['’]t\b|\?",
    re.IGNORECASE,
)
_SAVING = re.compile(
    r"\b(?:sav(?:e|ing)|remember|retain|memory|note|approv(?:e|al)|keep (?:it|that|this|them))\b",
    re.IGNORECASE,
)
_SAVE_IT = re.compile(
    r"\b(?:save|remember|retain|keep) (?:it|that|th(?:e|is|at) note)\b", re.IGNORECASE
)
_QUESTION = re.compile(r"(?:[^.!?\n]|\.(?=\S)){1,400}\?")
_SHOWN = 0.9  # The share of the note's words that the user must have had before them.
_END_OF_A_REPLY = 2000  # Characters. Nobody says yes to the middle of a long report.


def yes_to(claim: Claim, rows: Sequence[Row], own_calls: Sequence[Row]) -> Row | None:
    """Return the user's latest message, if it agrees to saving this note.

    Either the reply before it showed the note and asked about saving it; or the user says to save
    it, and it was the one note that the agent had tried to save in that turn.
    """
    prompts = [at for at, row in enumerate(rows) if row.role is Role.USER]
    if not prompts:
        return None
    answer = rows[prompts[-1]]
    if not is_a_yes(answer.text):
        return None
    turn = rows[prompts[-2] if len(prompts) > 1 else 0 : prompts[-1]]
    replies = [row.text for row in turn if row.role is Role.ASSISTANT and not row.is_call]
    reply = replies[-1][-_END_OF_A_REPLY:] if replies else ""
    says_to_save = bool(_SAVE_IT.search(answer.text))
    if _shows(reply, claim) and (says_to_save or _asks_about_saving(reply)):
        return answer
    writes = [call for call in own_calls if call in turn and _is_a_write(call)]
    is_the_only_one = bool(writes) and all(_shows(call.text, claim) for call in writes)
    return answer if says_to_save and is_the_only_one else None


def is_a_yes(message: str) -> bool:
    """Return whether a message begins with a yes, and does not take it back."""
    first_sentence = re.split(r"(?<=[.!?])\s|\n", message.strip(), maxsplit=1)[0]
    answer = message if len(message) < 80 else first_sentence  # A long one goes on to other things.
    return bool(_YES.match(first_sentence)) and not _RESERVATION.search(answer)


def _shows(text: str, claim: Claim) -> bool:
    match = claim.match(text)
    return match.agrees and match.share >= _SHOWN


def _asks_about_saving(reply: str) -> bool:
    questions = _QUESTION.findall(reply)
    last_sentence = re.split(r"(?<=[.!])\s+|\n", reply.strip())[-1]
    return bool(_SAVING.search(questions[-1] if questions else last_sentence))


def _is_a_write(call: Row) -> bool:
    return bool(re.search("retain|supersede", f"{call.tool} {call.command}"))
