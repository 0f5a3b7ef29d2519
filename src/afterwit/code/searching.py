"""One search of an index that is up to date. Every result is read from its file."""

from __future__ import annotations

import os
import re
import sqlite3
from collections.abc import Container, Iterator
from pathlib import Path

from afterwit.code import snippets
from afterwit.code.hits import Hit, Role
from afterwit.code.locations import Location
from afterwit.code.lookup import IndexedFile, Lookup
from afterwit.code.open_file import OpenFile
from afterwit.code.query import Query
from afterwit.code.ranking import Ranking
from afterwit.code.reading import Reader
from afterwit.code.symbols import Symbol, SymbolSearch

_DEFAULT_LIMIT = 10
_DEFAULT_MAX_DEFINITIONS = 100


class Search:
    """Finds results, and notes the `stale` files: those that differ from what was indexed."""

    def __init__(self, database: sqlite3.Connection, root: Path, listed: Container[bytes]) -> None:
        self._lookup = Lookup(database)
        self._reader = Reader(root)
        self._listed = listed
        self.stale: set[bytes] = set()
        self.notices: list[str] = []

    def run(self, query: Query, limit: int | None) -> list[Hit]:
        """Return a symbol's definitions and uses, and then the best lines of the best files."""
        ranking = Ranking(self._lookup, query)
        symbol = Symbol.parse(query.text)
        hits = []
        if symbol and not self._is_a_file(query.text, ranking):
            hits = self._symbol_hits(symbol, limit)
        room = (limit or _DEFAULT_LIMIT) - len(hits)
        if room > 0:
            hits += self._matches(query, ranking, room, shown={hit.path for hit in hits})
        return hits

    def _is_a_file(self, text: str, ranking: Ranking) -> bool:
        """Return whether `config.json` is the name of a file, and not a function `json`."""
        named = self._lookup.files(ranking.locations).values()
        return any(file.path.endswith(text.encode()) for file in named)

    def _symbol_hits(self, symbol: Symbol, limit: int | None) -> list[Hit]:
        search = SymbolSearch(self._lookup, self._open, symbol)
        found = search.run(limit or _DEFAULT_MAX_DEFINITIONS, limit or _DEFAULT_LIMIT)
        if found.has_more_definitions:
            self.notices.append(
                "There are more definitions. Name the class or the module, or raise the limit."
            )
        return [*found.definitions, *found.uses][:limit]

    def _matches(self, query: Query, ranking: Ranking, room: int, shown: set[str]) -> Iterator[Hit]:
        best = ranking.best_files(room + len(shown)).items()
        unshown = [(key, file) for key, file in best if _readable(file.path) not in shown]
        weights = ranking.phrase_weights()
        words = [phrase.strip('"') for phrase in weights]
        for file_id, indexed in unshown[:room]:
            file = self._open(file_id, indexed)
            if file:
                line = _line_pointed_at(file, query, ranking.locations.get(file_id))
                if line is None:
                    line = snippets.best_line(file, weights)
                yield file.hit(line, Role.MATCH, words)

    def _open(
        self, file_id: int, file: IndexedFile, needed: re.Pattern[str] | None = None
    ) -> OpenFile | None:
        contents = self._reader.read(os.fsdecode(file.path)) if file.path in self._listed else None
        if not contents or contents.digest != self._lookup.digest(file_id):
            self.stale.add(file.path)
            return None
        if needed and not needed.search(contents.text):
            return None
        return OpenFile(_readable(file.path), contents)


def _line_pointed_at(file: OpenFile, query: Query, location: Location | None) -> int | None:
    """Return the line, from 0, that a frame gives, unless it seems to be of another version."""
    if not location or not location.line or location.line > len(file.lines):
        return None
    line = location.line - 1
    around = file.outline.enclosing[line] if file.outline else None
    if query.is_report and not (around and _has_name(query.text, around.name)):
        return None
    return line


def _has_name(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text, re.ASCII))


def _readable(path: bytes) -> str:
    return path.decode(errors="replace")
