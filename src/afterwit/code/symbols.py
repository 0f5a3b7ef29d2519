"""Looking a symbol up: each of its definitions, and then the code that uses it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import cached_property
from math import inf
from typing import NamedTuple

from afterwit.code import fields
from afterwit.code.hits import Hit, Role
from afterwit.code.kinds import Kind
from afterwit.code.lookup import IndexedFile, Lookup
from afterwit.code.open_file import SNIPPET_LINES, OpenFile
from afterwit.code.query import phrase
from afterwit.syntax.outline import Definition

_SYMBOL = re.compile(r"`?(?P<symbol>[\w$]+(?:(?:\.|::|#|->|[/\\])[\w$]+)*)[!?]?(?:\(\))?`?")
_MAX_SYMBOL_LENGTH = 300
# The line that begins an import, or one that only lists names.
_IMPORT = re.compile(r"\s*(?:(?:from|import|use|using|export \{)\s|(?:[\w$]+(?: as \w+)?,\s*)+$)")
_MAX_DEFINITIONS_IN_FULL = 10  # Of more than these, only the first line is shown.
_MIN_DEFINITIONS_COMPARED = 100  # So that a low limit does not change which come first.
_FILES_TRIED_FOR_A_FIELD = 10  # The index knows no name of a class's field.
_SPARE_FILES = 100  # That may turn out to have the word, but not the name.

# Returns a file by its id, unless it has changed or this pattern is not in it.
Opener = Callable[[int, IndexedFile, re.Pattern[str]], OpenFile | None]


class Symbol(NamedTuple):
    name: str
    qualifiers: tuple[str, ...]  # The modules and classes before it.

    @classmethod
    def parse(cls, text: str) -> Symbol | None:
        """Return the symbol that a query is, such as `total`, `Cart.total` or `cart::total`."""
        match = _SYMBOL.fullmatch(text) if len(text) <= _MAX_SYMBOL_LENGTH else None
        if not match:
            return None
        *qualifiers, name = re.findall(r"[\w$]+", match["symbol"])
        return cls(name, tuple(qualifiers))

    @property
    def is_a_plain_word(self) -> bool:
        return not self.qualifiers and self.name.isalpha() and self.name.islower()


class _Usage(IntEnum):
    """The ways to use a name, the most telling first."""

    CALL = 0
    REFERENCE = 1
    IMPORT = 2


class _Place(NamedTuple):
    order: tuple[int, ...]
    file: OpenFile
    line: int
    is_value: bool = False


class Found(NamedTuple):
    definitions: list[Hit]
    uses: list[Hit]
    has_more_definitions: bool


class SymbolSearch:
    """The index says which files to open, and their outlines say what is in them."""

    def __init__(self, lookup: Lookup, open_file: Opener, symbol: Symbol) -> None:
        self._lookup = lookup
        self._open_file = open_file
        self._symbol = symbol
        self._name = re.compile(
            rf"{re.escape(symbol.name)}(?![\w$])(?<![\w$].{{{len(symbol.name)}}})"
        )
        self._definitions: list[_Place] = []  # Those that fit the qualifiers best so far.
        self._least_misfit = inf
        self._uses: list[_Place] = []

    def run(self, max_definitions: int, max_uses: int) -> Found:
        """Return nothing at all if the project does not define the symbol."""
        defining = self._lookup.defining(self._symbol.name)
        if not defining and self._symbol.is_a_plain_word:
            return Found([], [], has_more_definitions=False)
        files = self._files_with_the_name(defining)
        enough = max(max_definitions, _MIN_DEFINITIONS_COMPARED)
        for file_id in filter(defining.__contains__, files):
            if len(self._definitions) <= enough or self._may_fit_better(file_id):
                self._scan(file_id, files[file_id])
        others = [file_id for file_id in files if file_id not in defining]
        for tried, file_id in enumerate(others[: max_uses + _SPARE_FILES]):
            may_have_the_field = tried < _FILES_TRIED_FOR_A_FIELD and self._may_fit_better(file_id)
            if not may_have_the_field and not self._needs_uses(max_uses, files[file_id]):
                break
            self._scan(file_id, files[file_id])
        return self._found(max_definitions, max_uses)

    @cached_property
    def _owning(self) -> set[int]:
        """The files that define the last qualifier, or have it in their paths."""
        if not self._symbol.qualifiers:
            return set()
        qualifier = self._symbol.qualifiers[-1]
        in_path = self._lookup.matching("path", _phrase_of(qualifier))
        return in_path | self._lookup.defining(qualifier)

    @cached_property
    def _qualified(self) -> set[int]:
        """The files that have the last qualifier anywhere."""
        if not self._symbol.qualifiers:
            return set()
        return self._lookup.matching("body", _phrase_of(self._symbol.qualifiers[-1]))

    def _may_fit_better(self, file_id: int) -> bool:
        """Return whether a file may have a definition that fits better than any found so far."""
        if not self._definitions:
            return True
        return self._least_misfit > 0 and file_id in self._qualified

    def _files_with_the_name(self, defining: set[int]) -> dict[int, IndexedFile]:
        """Return them in the order to open them: with the qualifier, source, and by path."""
        having = self._lookup.matching("body", _phrase_of(self._symbol.name))
        files = self._lookup.files(having | defining)

        def order(file_id: int) -> tuple[bool, bool, bool, bytes]:
            file = files[file_id]
            is_owning = file_id in self._owning
            is_qualified = file_id in self._qualified
            return (not is_owning, not file.is_source, not is_qualified, file.path)

        code = [key for key, file in files.items() if file.kind != Kind.DOCUMENT.value]
        return {file_id: files[file_id] for file_id in sorted(code, key=order)}

    def _needs_uses(self, wanted: int, next_file: IndexedFile) -> bool:
        """Return whether too few uses are known that the next file's are unlikely to outrank."""
        if not self._definitions:
            return False
        is_value = all(place.is_value for place in self._definitions)
        worst = (not next_file.is_source, _Usage.REFERENCE if is_value else _Usage.CALL)
        return sum(use.order <= worst for use in self._uses) < wanted

    def _scan(self, file_id: int, indexed: IndexedFile) -> None:
        file = self._open_file(file_id, indexed, self._name)
        if not file or not file.outline:
            return
        is_secondary = not indexed.is_source
        defining_lines = set()
        for definition in file.outline.definitions:
            if definition.name == self._symbol.name:
                order = (is_secondary, definition.is_value, len(definition.owners))
                place = _Place(order, file, definition.line, definition.is_value)
                self._add_definition(place, self._misfit(file.path, definition))
                defining_lines.add(definition.line)
        best_by_user: dict[Definition | None, tuple[_Usage, int]] = {}
        for usage, line in sorted(self._usages(file.lines, file.outline.code)):
            if line not in defining_lines:
                best_by_user.setdefault(file.outline.enclosing[line], (usage, line))
        for usage, line in best_by_user.values():
            is_late = is_secondary or usage is _Usage.IMPORT
            self._uses.append(_Place((is_late, usage), file, line))

    def _usages(self, lines: list[str], code: list[str]) -> Iterator[tuple[_Usage, int]]:
        call = re.compile(rf"{self._name.pattern}[!?]?(?:<[^()]{{0,80}}>)?\(")
        call_in_a_string = re.compile(rf"\{{[^{{}}]{{0,80}}{call.pattern}")
        for number, line in enumerate(lines):
            if self._symbol.name not in line:
                continue
            if call.search(code[number]) or (code[number] and call_in_a_string.search(line)):
                yield _Usage.CALL, number
            elif self._name.search(code[number]):
                yield _Usage.IMPORT if _IMPORT.match(code[number]) else _Usage.REFERENCE, number

    def _misfit(self, path: str, definition: Definition) -> int:
        """Return how far a definition is from what the qualifiers say. Lower is better."""
        qualifiers = self._symbol.qualifiers
        if not qualifiers:
            return 0
        around = {*re.findall(r"[\w$]+", path), *definition.owners}
        missing = sum(qualifier not in around for qualifier in qualifiers)
        # `cart.total` means the module's function, if there is one, and not its classes' methods.
        is_direct = definition.owners[-1:] == qualifiers[-1:] or (
            not definition.owners and qualifiers[-1] in around
        )
        return 2 * missing + (not is_direct)

    def _add_definition(self, place: _Place, misfit: int) -> None:
        """Keep those that fit best. If none fits, as with an inherited method, that is all."""
        if misfit < self._least_misfit:
            self._least_misfit = misfit
            self._definitions.clear()
        if misfit == self._least_misfit:
            self._definitions.append(place)

    def _found(self, max_definitions: int, max_uses: int) -> Found:
        definitions = sorted(self._definitions, key=lambda place: place.order)
        uses = sorted(self._uses, key=lambda place: place.order) if definitions else []
        shown = definitions[:max_definitions]
        count = SNIPPET_LINES if len(shown) <= _MAX_DEFINITIONS_IN_FULL else 1
        words = [self._symbol.name]
        return Found(
            [place.file.hit(place.line, Role.DEFINITION, words, count) for place in shown],
            [place.file.hit(place.line, Role.USE, words, 1) for place in uses[:max_uses]],
            has_more_definitions=len(definitions) > max_definitions,
        )


def _phrase_of(name: str) -> str:
    return phrase(fields.terms(name).split())
