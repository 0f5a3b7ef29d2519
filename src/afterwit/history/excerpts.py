"""Choosing the words to quote from a record."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import accumulate, groupby, islice, takewhile

from afterwit.history.keywords import shared_weight
from afterwit.history.passages import Passage
from afterwit.history.record import Message, Record, Speaker, shortened
from afterwit.screen import withholding
from afterwit.screen.withholding import passes, without_held_sentences
from afterwit.search.terms import content_words

_SEARCH_LENGTH = 550
_OUTCOME_LENGTH = 220
_MESSAGE_LENGTH = 750
_SHORTEST_WORTH_QUOTING = 120
_MERE_ASSENT = 40  # Characters.
_TURNS_AHEAD = 10
_TURNS_ASIDE = 3
_SHARE_OF_THE_FIRST_TURN = 0.15  # Of the topic, for a later turn to be on it.
_WEIGHED_LENGTH = 1000  # Or a long message would be on every topic.


def screened(message: Message) -> Message:
    return message._replace(
        text=without_held_sentences(message.text, is_a_prompt=message.is_a_prompt)
    )


def of_passage(passage: Passage, outcome: Message | None, query: str, *, screens: bool) -> str:
    """Return a search's excerpt: where a passage has most of the query, and how its turn ended.

    Without an `outcome`, the turn ends within the passage.
    """
    weights = dict.fromkeys(content_words(query), 1.0)
    best = max(passage.pieces, key=lambda piece: _worth(weights, piece.text))
    ending = outcome or passage.pieces[-1]
    opening = passage.pieces[0]
    if best is not ending:
        room = _SEARCH_LENGTH - min(len(ending.text), _OUTCOME_LENGTH)
        shown = [_best_stretch(best, weights, room)]
        shown.append(_best_stretch(ending, {}, _SEARCH_LENGTH - len(shown[0].text)))
    elif opening is not best and opening.is_a_prompt:
        shown = [_best_stretch(opening, weights, _OUTCOME_LENGTH)]
        shown.append(_best_stretch(best, weights, _SEARCH_LENGTH - len(shown[0].text)))
    else:
        shown = [_best_stretch(best, weights, _SEARCH_LENGTH)]
    return "\n".join(message.line for message in (map(screened, shown) if screens else shown))


def of_commands(record: Record, query: str, *, screens: bool) -> str:
    """Return those of a record's commands and files that have a word of the query."""
    weights = dict.fromkeys(content_words(query), 1.0)
    lines = [f"ran: {command}" for command in reversed(record.commands)]
    lines += (f"changed: {path}" for path in record.source.files)
    lines.append(f"branch: {record.source.branch}")
    scores = {line: shared_weight(weights, line.partition(": ")[2]) for line in lines}
    best = sorted(filter(scores.get, lines), key=scores.__getitem__, reverse=True)[:3]
    return "\n".join(line for line in best if not screens or passes(line))


def of_decision(
    record: Record, position: int, topic: Mapping[str, float], room: int
) -> list[Message]:
    """Return what was settled from a message on, in `room` bytes, fit to be offered unasked.

    That is the agent's last word on the topic, and the user's words before it, the latest first.
    """
    said = [each for turn in _turns_on_topic(record, position, topic) for each in turn][::-1]
    replies = [each for each in said if not each.is_a_prompt]
    prompts = [each for each in said if each.is_a_prompt]
    chosen: dict[Message, Message] = {}
    for message in [*replies[:1], *prompts, *replies[1:]]:
        if room < _SHORTEST_WORTH_QUOTING:
            break
        if message.speaker.may_be_offered and passes(message.text, is_a_prompt=message.is_a_prompt):
            longest = room if message.speaker is Speaker.AUTHOR else _MESSAGE_LENGTH
            chosen[message] = _within_bytes(message, topic, min(room, longest))
            room -= size_in_a_list(chosen[message].line)
    return [chosen[message] for message in reversed(said) if message in chosen]


def size_in_a_list(line: str) -> int:
    return len(f"  {line}\n".encode())


def _turns_on_topic(
    record: Record, position: int, topic: Mapping[str, float]
) -> Iterator[list[Message]]:
    """Yield the turn of a message, and those after it until the session has moved on.

    Each comes as its prompt, the message with most of the topic, and the agent's closing words.
    """
    first = next((message.turn for message in record.messages[position:]), 0)
    ahead = (each for each in record.messages if first <= each.turn <= first + _TURNS_AHEAD)
    bar = 0.0
    off_topic = 0
    for _, grouped in groupby(ahead, key=lambda message: message.turn):
        turn = list(grouped)
        weights = {each: shared_weight(topic, each.text[:_WEIGHED_LENGTH]) for each in turn}
        best = max(turn, key=weights.__getitem__)
        bar = bar or _SHARE_OF_THE_FIRST_TURN * weights[best]
        if weights[best] >= bar:
            off_topic = 0
            wanted = (turn[0], best, turn[-1])
            yield [each for each in turn if each in wanted and len(each.text) > _MERE_ASSENT]
        else:
            off_topic += 1
            if off_topic > _TURNS_ASIDE:
                return


def _within_bytes(message: Message, weights: Mapping[str, float], room: int) -> Message:
    length = room
    while True:
        shown = _best_stretch(message, weights, length)
        size = size_in_a_list(shown.line)
        if size <= room:
            return shown
        length = min(length, len(shown.text)) * room // size - 1


def _worth(weights: Mapping[str, float], text: str) -> float:
    """Return roughly the weight of the stems that a text has, without splitting it into words."""
    lowered = text.casefold()
    return sum(weight for stem, weight in weights.items() if stem in lowered)


def _best_stretch(message: Message, weights: Mapping[str, float], length: int) -> Message:
    """Return a message cut to `length` characters, from the sentence where that is worth most."""
    if len(message.text) <= length:
        return message
    sentences = withholding.sentences(message.text)
    worth = [_worth(weights, sentence) for sentence in sentences]

    def worth_from(start: int) -> float:
        ends = accumulate(len(sentence) + 1 for sentence in islice(sentences, start, None))
        fitting = sum(1 for _ in takewhile(lambda end: end <= length, ends))
        return sum(worth[start : start + max(fitting, 1)])

    start = max(range(len(sentences)), key=worth_from)
    text = ("…" if start else "") + " ".join(sentences[start:])
    return message._replace(text=shortened(text, length))
