"""Remarks on how a task is going, which mean nothing the day after."""

from __future__ import annotations

import re

_NOW = r"(?:currently|still|now|right now|at the moment)"
_DOING = (
    r"(?:running|re-?running|checking|looking\ (?:at|into)|working\ on|investigating|debugging|testing|reading|fixing"
    r"|building|installing|editing|updating|trying|retrying|reviewing|refactoring|writing|deploying|going\ to)"
)
_DO = r"(?:now\ )?(?:check|look|run|re-?run|try|retry|read|fix|start|continue|see|test|come\ back|get\ back|update)"
_REPORT = re.compile(
    rf"""^(?:(?:status|update|progress|note):\s*)?(?:
        (?:(?:i\ am|i'm|we\ are|we're)\ )?(?:{_NOW}\ )?(?:waiting\ (?:for|on)|awaiting|about\ to|in\ the\ middle\ of)\b
      | (?:(?:i\ am|i'm)\ (?:{_NOW}\ )?|(?:(?:we\ are|we're)\ )?{_NOW},?\ ){_DOING}\b
      | (?:next,?\ |then\ |now\ )?(?:i\ will|i'll|let\ me)\ {_DO}\b
      | (?:i\ )?just\ (?:ran|re-?ran|finished|started|pushed|kicked\ off|opened|committed|restarted)\b
      | (?:will\ (?:check|retry|look|continue|resume|report)|in\ progress|wip|work\ in\ progress)\b
      | (?:working\ on|looking\ into|investigating|started\ (?:working|looking))\b
    )
    | \b(?:is|are)\ (?:(?:currently|still)\ (?:running|building|pending|queued|in\ progress|deploying)|in\ progress)\W*$
    | \b(?:is|are)\ \w+ing\ (?:right\ now|at\ the\ moment)\W*$""",
    re.IGNORECASE | re.VERBOSE,
)
# A reason or a rule outlasts the task. So does a sentence of which the opening words are only the subject.
_LASTING = re.compile(
    r"\b(?:because|since|cause[sd]?|always|never|whenever|when|if|unless|must|should|needs?|requires?|means?|takes?|makes?"
    r"|breaks?|blocks?|hangs?|fails?|failed|wastes?|fix(?:es|ed)|prefers?|instead|decided|found|turns out|every|usually"
    r"|using|uses?|avoids?|showed|shows|due to|do not|don't|no longer|can|allergic)\b",
    re.IGNORECASE,
)
_PREDICATE = re.compile(
    r"^(?:waiting|awaiting|working|looking|investigating)\b.*\b(?:is|are|was|were)\b", re.IGNORECASE
)
_MOST_WORDS = 25


def is_passing(text: str) -> bool:
    text = text.replace("’", "'")
    is_one_short_sentence = len(text.split()) <= _MOST_WORDS and not re.search(r"[.!?] [A-Z]", text)
    return bool(
        is_one_short_sentence and _REPORT.search(text) and not (_LASTING.search(text) or _PREDICATE.match(text))
    )
