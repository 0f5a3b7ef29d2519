"""A project's instruction files, as a task shows them.

Anyone may have written them, since they come with a clone. So they are masked and screened.
"""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from afterwit.config.workspace import Workspace
from afterwit.dream.task import file_json, json_size
from afterwit.hosts import instruction_files
from afterwit.memory.model.entry import Entry
from afterwit.notes.blocks import Block, blocks_of
from afterwit.notes.statements import Statements
from afterwit.screen.gate import screen
from afterwit.screen.masking import mask
from afterwit.screen.withholding import WITHHELD, passes
from afterwit.search.terms import content_words

_MAX_LINE_LENGTH = 2000


class ProjectFiles:
    """The instruction files of one project, as they are now. Each is read when first needed."""

    def __init__(self, project: Workspace | None) -> None:
        self._project = project

    @cached_property
    def stamp(self) -> str:
        """A hash that changes with their text, or "" if there are none."""
        if not self._blocks:
            return ""
        return hashlib.sha256(json.dumps(self._texts).encode()).hexdigest()[:12]

    @cached_property
    def size(self) -> int:
        """The bytes that a task needs for all of them."""
        return sum(
            _overhead(name) + sum(map(_size_of, blocks)) for name, blocks in self._blocks.items()
        )

    @cached_property
    def words(self) -> set[str]:
        return set(content_words("\n".join(self._texts.values())))

    def excerpts(self, max_bytes: int, topics: Iterable[str]) -> dict[str, list[str]]:
        """Return the screened lines of each file: all, or else those nearest to the topics.

        A line comes with the headings above it, without which it may mean the opposite.
        """
        chosen: dict[str, set[int]] = {name: set() for name in self._blocks}
        left = max_bytes
        for name, index in self._ranked(topics):
            blocks = self._blocks[name]
            new = {*blocks[index].parents, index} - chosen[name]
            cost = sum(_size_of(blocks[each]) for each in new)
            if not chosen[name]:
                cost += _overhead(name)
            if cost <= left:
                left -= cost
                chosen[name] |= new
        return {
            name: [_screened(self._blocks[name][index]) for index in sorted(indexes)]
            for name, indexes in chosen.items()
            if indexes
        }

    def still_have(self, lines_by_file: Mapping[str, Sequence[str]]) -> bool:
        """Return whether these lines of a task still stand in their files."""
        for name, lines in lines_by_file.items():
            present = {block.line for block in self._blocks.get(name, ())}
            if not present.issuperset(set(lines) - {WITHHELD}):
                return False
        return True

    def state(self, entry: Entry) -> bool:
        """Return whether they say what an entry says, in its own words."""
        return self._statements.include(entry.note.content, entry.context)

    @cached_property
    def _texts(self) -> dict[str, str]:
        """The masked texts by path. Of files that are copies of each other, only the first."""
        if not self._project:
            return {}
        texts: dict[str, str] = {}
        for name, text in instruction_files.of_project(self._project.root).items():
            masked = mask(text)  # Whole, since a key may span many lines.
            if masked not in texts.values() and name.isprintable() and screen(name).ok:
                texts[name] = masked
        return texts

    @cached_property
    def _blocks(self) -> dict[str, list[Block]]:
        by_name = {name: blocks_of(text) for name, text in self._texts.items()}
        return {name: blocks for name, blocks in by_name.items() if blocks}

    @cached_property
    def _statements(self) -> Statements:
        return Statements(self._texts.values(), [self._project.root.name] if self._project else [])

    def _ranked(self, topics: Iterable[str]) -> list[tuple[str, int]]:
        """Return each block's file and index, first those that share rare words with the topics."""
        wanted = set(content_words("\n".join(topics)))
        shared = {
            (name, index): wanted.intersection(content_words(block.text))
            for name, blocks in self._blocks.items()
            for index, block in enumerate(blocks)
        }
        counts = Counter(word for words in shared.values() for word in words)
        return sorted(shared, key=lambda place: -sum(1 / counts[word] for word in shared[place]))


def _screened(block: Block) -> str:
    # Joining a wrapped line may have made a secret whole, which the gate does not look for here.
    line = block.line
    if len(line) <= _MAX_LINE_LENGTH and mask(line) == line and passes(line):
        return line
    return WITHHELD


def _size_of(block: Block) -> int:
    """Return the most bytes that a block takes, whether it is shown or withheld."""
    shown = json_size(block.line) if len(block.line) <= _MAX_LINE_LENGTH else 0
    return max(shown, json_size(WITHHELD)) - len('""')


def _overhead(name: str) -> int:
    return json_size(file_json(name, ()))
