"""Remarks on how a task is going, which mean nothing the day after.

The whole sentence must have one of a few shapes. "Waiting for locks times out" only begins like one.
"""

from __future__ import annotations

import re

_WORK = (
    r"(?:build|ci|tests?|test suite|suite|pipeline|review|deploy(?:ment)?|job|run|checks?|pr|pull request|migration"
    r"|install(?:ation)?|linter|lint|logs?|fix|changes?|commit|branch|script|results?|output|reply|response|answer"
    r"|feedback|approval|confirmation|user|task|step|bug|issue|ticket|error|failure|refactor(?:ing)?|download|diff)"
)
_NAME = r"(?!(?:is|are|was|when|if|always|never|every|because|not)\b)[\w#./'-]+"
_THING = rf"(?:(?:the|this|that|a|my|our) )?(?:{_NAME} ){{0,2}}{_WORK}(?: #?\d+)?"
_THINGS = rf"{_THING}(?: (?:on|of|for|in|from) (?:{_THING}|staging|main))?"
_END = (
    r"(?: to (?:finish|complete|pass|run|end|start|reply|respond|confirm|come back|go green))?"
    r"(?: (?:right )?now| next| again| later)?"
)
_I_AM = r"(?:i am|i'm|we are|we're)"
_DOING = (
    r"(?:(?:re-?)?running|checking|looking (?:at|into)|working on|investigating|debugging|reading|fixing|retrying"
    r"|reviewing|updating|writing|finishing)"
)
_DO = r"(?:check|look (?:at|into)|(?:re-?)?run|retry|read|fix|start|continue|push|commit|open|review|update)"
_SHAPES = (
    rf"(?:{_I_AM} )?(?:(?:currently|still|now) )?(?:waiting (?:for|on)|awaiting) {_THINGS}{_END}",
    rf"(?:{_I_AM} (?:(?:currently|still|now) )?|(?:currently|still|now),? ){_DOING} {_THINGS}{_END}",
    rf"{_DOING} {_THINGS} (?:right now|now|again)|(?:re-?running|investigating|looking into|working on) {_THINGS}",
    rf"(?:(?:next|then|now),? )?(?:i will|i'll|will|let me|(?:{_I_AM} )?about to) (?:now )?{_DO} {_THINGS}{_END}",
    rf"(?:i )?just (?:(?:re-?)?ran|finished|started|pushed|kicked off|opened|committed|restarted) {_THINGS}",
    rf"{_THINGS} (?:(?:is|are) (?:(?:currently|still) (?:running|pending|queued)|running (?:right )?now))",
    r"(?:almost|nearly) (?:done|finished|there)|(?:task|step \d+) (?:is )?(?:complete|completed|done)|work in progress",
)
_REMARK = re.compile(rf"(?:(?:status|update|progress): )?(?:{'|'.join(_SHAPES)})", re.IGNORECASE)
_LONGEST = 150


def is_passing(text: str) -> bool:
    return len(text) <= _LONGEST and bool(_REMARK.fullmatch(text.replace("’", "'").rstrip(".!… ")))
