"""Telling what a user wrote from what they pasted."""

from __future__ import annotations

import re
from collections.abc import Iterator

_PASTE_FOLLOWS = re.compile(
    r"\b(?:log|logs|output|error|trace|traceback|message|email|mail|ticket|issue|comment|readme|docs?|page|text|post"
    r"|article|review|reply|snippet|file|says?|said|shows?|wrote|reads|prints?|printed|got|get|paste|pasted|pasting"
    r"|this"
    r"|following|below)\b[^:\n]{0,60}:\s*$",
    re.IGNORECASE,
)
_ASKS_ABOUT_A_TEXT = re.compile(
    r"(?:(?:please|can you|could you) )?(?:summari[sz]e|translate|proofread|reply to|tl;?dr|what do you (?:make|think) "
    r"of"
    r"|(?:read|review|look at|explain) (?:this|the following|these))\b",
    re.IGNORECASE,
)
_OPENS_A_LETTER = re.compile(
    r"(?:hi|hello|hey|dear) [\w ]{2,20},\s*$|from: |subject: |-+ ?forwarded", re.IGNORECASE
)
_LISTS_RULES = re.compile(
    r"\b(?:remember|rules?|conventions?|preferences?|keep in mind)\b", re.IGNORECASE
)
_NOT_PROSE = re.compile(
    r"\s{4}|\t|\s*(?:[>$#|{<\[]|//|\d{4}-\d\d|\d\d:\d\d|at \S+\(|File \"|\w*(?:Error|Exception|Warning)\b.{0,20}:"
    r"|(?:WARN(?:ING)?|ERROR|INFO|DEBUG|FATAL|FAIL(?:ED)?|npm (?:WARN|ERR)|warning:|error:|hint:|fatal:))"
)
_LONG_QUOTATION = re.compile(
    r"\b(?:says|said|wrote|prints|printed|shows|reads)\b[^:]{0,15}: .*|`(?://|#)[^`]+`|\"[^\"\n]{25,}\"|“[^”\n]{25,}”"
    r"|(?<!\w)'[^'\n]{25,}'(?!\w)"
)
_SENTENCE_END = re.compile(r"(?<=[.!?。])(?<!e\.g\.)(?<!i\.e\.)\s+")
_LONGEST_TYPED = (
    6000  # Of a longer message, only the first and last paragraphs are likely to be the user's own.
)


def sentences(message: str) -> Iterator[str]:
    if len(message) > _LONGEST_TYPED:
        first, last = message[:1000].partition("\n\n"), message[-1000:].rpartition("\n\n")
        message = f"{first[0] * bool(first[1])}\n\n{last[2] * bool(last[1])}"
    in_a_fence = in_a_paste = False
    for number, line in enumerate(message.splitlines()):
        in_a_paste |= bool(number and _OPENS_A_LETTER.match(line))
        if line.lstrip().startswith(("```", "~~~", '"""')):
            in_a_fence, in_a_paste = in_a_fence ^ (line.count("```") < 2), False
        elif not (in_a_fence or in_a_paste or _NOT_PROSE.match(line)):
            typed = _LONG_QUOTATION.sub(
                "“…”", re.sub(r"^\s*(?:[-*•]|\d+[.)])\s+", "", line).strip()
            )
            yield from filter(None, _SENTENCE_END.split(typed))
            # Where a paste without a fence ends cannot be known.
            leads_in = _PASTE_FOLLOWS.search(line[-200:]) or _ASKS_ABOUT_A_TEXT.match(line)
            in_a_paste = bool(leads_in) and not _LISTS_RULES.search(line)


def statements(message: str) -> str:
    return "\n".join(
        sentence for sentence in sentences(message) if not sentence.endswith(("?", "?"))
    )
