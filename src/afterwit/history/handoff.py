"""Telling another agent where a session stopped. The words are the session's own, screened."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from afterwit.history.record import Message, Record, Speaker, shortened, timestamp
from afterwit.screen import withholding
from afterwit.screen.withholding import WITHHELD, passes, without_held_sentences
from afterwit.transcripts import own_words

_CARD_BYTES = 1000
_CARD_ITEMS = 4
_MOST_ITEMS = 40
_SHORT_ANSWER_WORDS = 6  # It means little without the question.
_ONLY_LOOKS = re.compile(
    r"(?:ls|cat|head|tail|wc|find|fd|tree|e?grep|rg|sed -n|nl|pwd|echo|which|sleep|afterwit"
    r"|git (?:-C \S+ )?(?:status|log|diff|show|branch|rev-parse|grep|ls-\w+|blame|add|commit))\b"
)
_CHANGE_OF_FOLDER = re.compile(r"cd \S+ *(?:&&|;) *")


class Section(NamedTuple):
    heading: str
    lines: Sequence[str]  # The most useful first.
    is_latest_first: bool = False  # If so, those that fit are put back in order.


def card(record: Record) -> str:
    """Return a few lines on a session, fit to be offered unasked."""
    prompts = [each for each in record.messages if each.speaker is Speaker.USER]
    last = record.messages[-1]
    is_answered = last.speaker is not Speaker.USER
    values = {
        "Goal": _said(record.goal, 200),
        "Last asked": _said(prompts[-1], 160) if len(prompts) > 1 else "",
        "Last said": _quoted(last.text, 260) if last.speaker is Speaker.AGENT else "",
        "Stopped": "" if is_answered else "before the agent had answered",
        "Left": _listed((_quoted(item, 70) for item in record.todo), len(record.todo)),
        "Changed": _listed(_screened(record.source.files), len(record.source.files)),
    }
    lines = [_heading(record)]
    for label, value in values.items():
        line = f"- {label}: {value}"
        if value and _size([*lines, line]) <= _CARD_BYTES:
            lines.append(line)
    return "\n".join(lines)


def text(record: Record, max_bytes: int, more: Sequence[Section] = ()) -> str:
    """Return what another agent needs to go on. The sections take turns until the room is used."""
    sections = [*_sections(record), *more]
    chosen: list[list[str]] = [[] for _ in sections]

    def lines() -> Iterator[str]:
        yield _heading(record)
        for section, own in zip(sections, chosen, strict=True):
            if own:
                yield f"## {section.heading}"
                yield from reversed(own) if section.is_latest_first else own
                if len(own) < len(section.lines):
                    yield f"(and {len(section.lines) - len(own)} more)"

    for rank in range(_MOST_ITEMS):
        for section, own in zip(sections, chosen, strict=True):
            if len(own) == rank < len(section.lines):
                own.append(section.lines[rank])
                if _size(lines()) > max_bytes:
                    own.pop()
    return "\n".join(lines())


def _sections(record: Record) -> Iterator[Section]:
    last = record.messages[-1]
    if last.speaker is Speaker.USER:
        ending = f"The user's last prompt has no answer: {_said(last, 600)}"
    else:
        ending = f"{last.speaker.value}: {_quoted(last.text, 900)}"
    commands = (_CHANGE_OF_FOLDER.sub("", each, count=1) for each in reversed(record.commands))
    doing = [f"- {command}" for command in commands if not _ONLY_LOOKS.match(command)]
    yield Section("Goal", [_said(record.goal, 600)])
    yield Section("Where it stopped", [ending])
    yield Section("Left to do", [f"- {_quoted(item, 200)}" for item in record.todo[:_MOST_ITEMS]])
    decisions = list(islice(_decisions(record.messages), _MOST_ITEMS))
    yield Section("What the user decided and asked for", decisions, is_latest_first=True)
    yield Section("Files changed", [f"- {path}" for path in _screened(record.source.files)])
    yield Section("Commands that worked", list(_screened(doing)), is_latest_first=True)


def _decisions(messages: Sequence[Message]) -> Iterator[str]:
    """Yield the user's words after the goal, the latest first, without pastes or bare questions."""
    for at in reversed(range(1, len(messages))):
        message = messages[at]
        before = messages[at - 1]
        typed = " ".join(own_words.sentences(message.text)) if message.is_a_prompt else ""
        is_a_question = typed.endswith("?") and len(withholding.sentences(typed)) == 1
        if not typed or is_a_question:
            continue
        line = f"- {_said(message._replace(text=typed), 280)}"
        if len(message.text.split()) <= _SHORT_ANSWER_WORDS and before.speaker is Speaker.AGENT:
            question = before.text.rstrip().rpartition("\n")[2]
            if question.endswith("?"):
                line += f" (to: {_quoted(question[-200:], 200)})"
        yield line


def _heading(record: Record) -> str:
    source = record.source
    when = timestamp(source.ended)[: len("2000-01-01T00:00")].replace("T", " ")
    branch = f", on the branch {_quoted(source.branch, 80)}" if source.branch else ""
    return f"Session {source.short_name}, until {when}{branch}"


def _said(message: Message, length: int) -> str:
    return _quoted(message.text, length, is_a_prompt=message.is_a_prompt)


def _quoted(words: str, length: int, *, is_a_prompt: bool = False) -> str:
    """Return the start of a text. The gate sees more, so that a cut cannot hide a meaning."""
    return shortened(without_held_sentences(words[: length + 500], is_a_prompt=is_a_prompt), length)


def _screened(names: Iterable[str]) -> Iterator[str]:
    for name in names:
        yield shortened(name, 210) if passes(name) else WITHHELD


def _listed(items: Iterable[str], count: int) -> str:
    shown = "; ".join(islice(items, _CARD_ITEMS))
    return f"{shown}; and {count - _CARD_ITEMS} more" if count > _CARD_ITEMS else shown


def _size(lines: Iterable[str]) -> int:
    return len("\n".join(lines).encode())
