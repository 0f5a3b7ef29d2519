"""Whether a Markdown text surely says what a note says.

A wrong yes hides a note, and a wrong no costs one line. So the words must be the same, and
whatever stands around them must be known to be harmless.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from afterwit.notes.blocks import Block, Kind, blocks_of

# A heading of these words alone neither reverses a rule, nor limits it to some of the project.
_NEUTRAL = frozenset(
    """a about agent agents ai all always and architecture assistant assistants basics behavior
    behaviour best branches branching build building checks claude code codebase codex coding
    command commands comments commit commits common communication configuration context
    contributing convention conventions core critical database dependencies deploy deploying
    deployment design dev developer development do docs documentation dos environment error errors
    essential facts file files follow following for formatting gemini general git global gotchas
    guidance guide guideline guidelines handling house how important in information instruction
    instructions key layout lint linting local logging management md memory misc must my naming
    note notes of organization our overview package personal practices preferences principles
    process project pr prs pull quality quick reference release releases releasing repo repository
    requests requirements review rule rules run running security setup stack standards structure
    style team tech test testing tests the these things this tips to tooling tools we with work
    workflow workflows working""".split()  # noqa: SIM905
)
# With one of these, a sentence may take back or limit the one beside it.
_QUALIFYING = frozenset(
    """above although anymore applied applies apply below but deprecated disregard earlier else
    example examples except exception exceptions false following formerly however if ignore legacy
    longer not obsolete old once only otherwise outdated previously that these those though unless
    until used was were when wrong abandoned dropped mistakes rejected stopped""".split()  # noqa: SIM905
)
_EMPHASIS = re.compile(r"(?<![\w*/])(\*{1,3}|_{1,3})([^\s*_][^*]{0,300}?)(?<!\s)\1(?![\w*/]|\.\w)")
_SENTENCE_END = re.compile(r"(?<=[^\W\d_]{2}[.!?])\s+(?=[A-Z])|(?<=[\d)][.!?])\s+(?=[A-Z])")
_WORD = re.compile(r"[\w'~]+")


class _Place(NamedTuple):
    """Where a statement stands."""

    blocks: Sequence[Block]
    position: int
    beside: Sequence[str]  # The other sentences of its block.


class Statements:
    """The bullets, paragraphs and sentences of some texts.

    `names` are harmless in a heading too, such as the project's own.
    """

    def __init__(self, texts: Iterable[str], names: Iterable[str] = ()) -> None:
        self._neutral = _NEUTRAL | _words(names)
        self._places: defaultdict[str, list[_Place]] = defaultdict(list)
        self.spellings: set[str] = set()  # Each statement, with its markup and without.
        for text in texts:
            blocks = blocks_of(text)
            for position, block in enumerate(blocks):
                if block.kind in (Kind.BULLET, Kind.PARAGRAPH):
                    self._add(blocks, position)

    def include(self, text: str, context: Sequence[str] = ()) -> bool:
        """Return whether they say what a note says under these headings of its own."""
        places = self._places.get(_key(_without_markup(text))) if self._places else None
        if not places:
            return False
        harmless = self._neutral | _words([text])
        conditions = _words(context) - harmless
        return any(
            _words(_parents(place)) - harmless == conditions
            and _words(_neighbours(place)).isdisjoint(_QUALIFYING)
            for place in places
        )

    def _add(self, blocks: Sequence[Block], position: int) -> None:
        written = blocks[position].text
        if "~~" in written:  # Some of it is struck out.
            return
        plain = _without_markup(written)
        self.spellings.update((written, plain))
        self._places[_key(plain)].append(_Place(blocks, position, ()))
        sentences = _SENTENCE_END.split(plain) if ". " in plain else []
        if len(sentences) < 2 or any("?" in each or '"' in each for each in sentences):
            return
        for number, sentence in enumerate(sentences):
            beside = sentences[:number] + sentences[number + 1 :]
            self.spellings.add(sentence)
            self._places[_key(sentence)].append(_Place(blocks, position, beside))


def _parents(place: _Place) -> Iterator[str]:
    for parent in place.blocks[place.position].parents:
        yield place.blocks[parent].text


def _neighbours(place: _Place) -> Iterator[str]:
    """Yield the texts that may qualify a statement.

    Those are its block's other sentences, its own sub-bullets, and its section's paragraphs.
    """
    yield from place.beside
    blocks = place.blocks
    parents = blocks[place.position].parents
    for step in (-1, 1):
        position = place.position + step
        while 0 <= position < len(blocks) and blocks[position].kind is not Kind.HEADING:
            block = blocks[position]
            is_a_remark = block.kind is Kind.PARAGRAPH and position not in parents
            if is_a_remark or place.position in block.parents:
                yield block.text
            position += step


def _without_markup(text: str) -> str:
    text = text.replace("`", "").replace("’", "'").removeprefix("> ")
    if "*" in text or "_" in text:
        text = _EMPHASIS.sub(r"\2", text)
    return text


def _key(plain: str) -> str:
    """Return a text without case, spacing or final stop. `-d` and `-D` stay different."""
    words = plain.rstrip(".! ").split()
    return " ".join([word if word[0] == "-" else word.casefold() for word in words])


def _words(texts: Iterable[str]) -> set[str]:
    return set(_WORD.findall(" ".join(texts).replace("_", " ").replace("’", "'").casefold()))
