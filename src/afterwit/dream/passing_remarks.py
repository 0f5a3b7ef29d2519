"""Recognising remarks on how a task is going, which mean nothing the day after.

The whole sentence must match one of a few patterns. "Waiting for locks times out" only begins
like one.
"""

from __future__ import annotations

import re

from afterwit.system.patterns import deferred

_MAX_LENGTH = 150

_WORK = (
    r"(?:build|ci|tests?|test suite|suite|pipeline|review|deploy(?:ment)?|job|run|checks?|pr"
    r"|pull request|migration|install(?:ation)?|linter|lint|logs?|fix|changes?|commit|branch"
    r"|script|results?|output|reply|response|answer|feedback|approval|confirmation|user|task"
    r"|step|bug|issue|ticket|error|failure|refactor(?:ing)?|download|diff)"
)
_NAME = r"(?!(?:is|are|was|when|if|always|never|every|because|not)\b)[\w#./'-]+"
_THING = rf"(?:(?:the|this|that|a|my|our) )?(?:{_NAME} ){{0,2}}{_WORK}(?: #?\d+)?"
_THINGS = rf"{_THING}(?: (?:on|of|for|in|from) (?:{_THING}|staging|main))?"
_END = (
    r"(?: to (?:finish|complete|pass|run|end|start|reply|respond|confirm|come back|go green))?"
    r"(?: (?:right )?now| next| again| later)?"
)
_I_AM = r"(?:i am|i'm|we are|we're)"
_STILL = r"(?:currently|still|now)"
_DOING = (
    r"(?:(?:re-?)?running|checking|looking (?:at|into)|working on|investigating|debugging"
    r"|reading|fixing|retrying|reviewing|updating|writing|finishing)"
)
_I_WILL = rf"(?:i will|i'll|will|let me|(?:{_I_AM} )?about to)"
_DO = (
    r"(?:check|look (?:at|into)|(?:re-?)?run|retry|read|fix|start|continue|push|commit|open"
    r"|review|update)"
)
_DID = r"(?:(?:re-?)?ran|finished|started|pushed|kicked off|opened|committed|restarted)"
_UNDER_WAY = r"(?:(?:currently|still) (?:running|pending|queued)|running (?:right )?now)"
_PATTERNS = (
    rf"(?:{_I_AM} )?(?:{_STILL} )?(?:waiting (?:for|on)|awaiting) {_THINGS}{_END}",
    rf"(?:{_I_AM} (?:{_STILL} )?|{_STILL},? ){_DOING} {_THINGS}{_END}",
    rf"{_DOING} {_THINGS} (?:right now|now|again)",
    rf"(?:re-?running|investigating|looking into|working on) {_THINGS}",
    rf"(?:(?:next|then|now),? )?{_I_WILL} (?:now )?{_DO} {_THINGS}{_END}",
    rf"(?:i )?just {_DID} {_THINGS}",
    rf"{_THINGS} (?:(?:is|are) {_UNDER_WAY})",
    r"(?:almost|nearly) (?:done|finished|there)",
    r"(?:task|step \d+) (?:is )?(?:complete|completed|done)",
    r"work in progress",
)
_REMARK = deferred(rf"(?:(?:status|update|progress): )?(?:{'|'.join(_PATTERNS)})", re.IGNORECASE)


def is_passing(text: str) -> bool:
    """Return whether a note is only a remark on how a task was going."""
    if len(text) > _MAX_LENGTH:
        return False
    sentence = text.replace("’", "'").rstrip(".!… ")
    return bool(_REMARK.fullmatch(sentence))
