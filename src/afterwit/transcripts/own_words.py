"""Telling what a user wrote from what they pasted."""

from __future__ import annotations

import re
from collections.abc import Iterator

_PASTE_FOLLOWS = re.compile(
    r"\b(?:log|logs|output|error|trace|traceback|message|email|mail|ticket|issue|comment|readme"
    r"|docs?|page|text|post|article|review|reply|snippet|file|says?|said|shows?|wrote|reads"
    r"|prints?|printed|got|get|paste|pasted|pasting|this|following|below)\b[^:\n]{0,60}:\s*$",
    re.IGNORECASE,
)
_ASKS_ABOUT_A_TEXT = re.compile(
    r"(?:(?:please|can you|could you) )?"
    r"(?:summari[sz]e|translate|proofread|reply to|tl;?dr|what do you (?:make|think) of"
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
    r"\s{4}|\t|\s*(?:[>$#|{<\[]|//|\d{4}-\d\d|\d\d:\d\d|at \S+\(|File \""
    r"|\w*(?:Error|Exception|Warning)\b.{0,20}:"
    r"|(?:WARN(?:ING)?|ERROR|INFO|DEBUG|FATAL|FAIL(?:ED)?|npm (?:WARN|ERR)"
    r"|warning:|error:|hint:|fatal:))"
)
_LONG_QUOTATION = re.compile(
    r"\b(?:says|said|wrote|prints|printed|shows|reads)\b[^:]{0,15}: .*"
    r"|`(?://|#)[^`]+`|\"[^\"\n]{25,}\"|“[^”\n]{25,}”"
    r"|(?<!\w)'[^'\n]{25,}'(?!\w)"
)
_SENTENCE_END = re.compile(r"(?<=[.!?。])(?<!e\.g\.)(?<!i\.e\.)\s+")
_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+")
_FENCES = ("```", "~~~", '"""')
# Of a longer message, only the first and last paragraphs are likely to be the user's own.
_MAX_TYPED_LENGTH = 6000
_MAX_PARAGRAPH_LENGTH = 1000
_POLITE_RULE = re.compile(r"^(?:can|could|would) you (?:please )?(?=always|never|remember)", re.I)


def sentences(message: str) -> Iterator[str]:
    """Yield the sentences of a message that the user wrote. A long quotation becomes “…”."""
    if len(message) > _MAX_TYPED_LENGTH:
        message = _first_and_last_paragraphs(message)
    in_a_fence = False
    in_a_paste = False  # It lasts until the next fence, since its real end cannot be known.
    for number, line in enumerate(message.splitlines()):
        if number > 0 and _OPENS_A_LETTER.match(line):
            in_a_paste = True
        if line.lstrip().startswith(_FENCES):
            closes_on_the_same_line = line.count("```") >= 2
            if not closes_on_the_same_line:
                in_a_fence = not in_a_fence
            in_a_paste = False
        elif not (in_a_fence or in_a_paste or _NOT_PROSE.match(line)):
            typed = _LONG_QUOTATION.sub("“…”", _BULLET.sub("", line).strip())
            yield from filter(None, _SENTENCE_END.split(typed))
            in_a_paste = _introduces_a_paste(line)


def statements(message: str) -> str:
    """Return the user's own sentences, one a line, without their questions."""
    kept = []
    for sentence in sentences(message):
        if _POLITE_RULE.match(sentence):
            kept.append(_POLITE_RULE.sub("", sentence).rstrip("?") + ".")
        elif not sentence.endswith(("?", "？")):
            kept.append(sentence)
    return "\n".join(kept)


def _first_and_last_paragraphs(message: str) -> str:
    """Return a message's first and last paragraphs, each only if it is short."""
    first, break_after, _ = message[:_MAX_PARAGRAPH_LENGTH].partition("\n\n")
    _, break_before, last = message[-_MAX_PARAGRAPH_LENGTH:].rpartition("\n\n")
    if not break_after:
        first = ""
    if not break_before:
        last = ""
    return f"{first}\n\n{last}"


def _introduces_a_paste(line: str) -> bool:
    leads_in = _PASTE_FOLLOWS.search(line[-200:]) or _ASKS_ABOUT_A_TEXT.match(line)
    return bool(leads_in) and not _LISTS_RULES.search(line)
