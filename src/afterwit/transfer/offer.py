"""Importing all the stores that were found, or counting what is new in them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from afterwit.memory.model.entry import Status
from afterwit.memory.model.imports import Record
from afterwit.memory.service import Memory
from afterwit.system.errors import AfterwitError, BadInput, TooLarge
from afterwit.transfer import discovery
from afterwit.transfer.store import Store, Tool


class Offer:
    """What other tools remember of the user and of some projects. One bad store stops no other."""

    def __init__(self, memory: Memory, roots: Sequence[Path]) -> None:
        self.bad_stores: list[Store] = []
        self._memory = memory
        self._records: dict[Store, list[Record]] = {}
        for store in discovery.find(roots):
            try:
                self._records[store] = discovery.read(store)
            except (AfterwitError, OSError):
                self.bad_stores.append(store)

    def count_new(self) -> dict[Tool, int]:
        """Return how many entries each tool has that the memory never had, if it has any."""
        counts = {tool: self._import(tool, dry_run=True).total() for tool in Tool}
        return {tool: count for tool, count in counts.items() if count}

    def accept(self) -> Mapping[Status, int]:
        """Import what is new. Return how many entries got each status."""
        return sum((self._import(tool, dry_run=False) for tool in Tool), Counter())

    def _import(self, tool: Tool, *, dry_run: bool) -> Counter[Status]:
        stores = [store for store in self._records if store.tool is tool]
        return self._import_stores(stores, dry_run=dry_run)

    def _import_stores(self, stores: Sequence[Store], *, dry_run: bool) -> Counter[Status]:
        """Import stores in one commit, or in halves if a record of one is refused."""
        records = [record for store in stores for record in self._records[store]]
        if not records:
            return Counter()
        try:
            return self._memory.import_records(records, dry_run=dry_run).new
        except (BadInput, TooLarge):
            if len(stores) == 1:
                self.bad_stores += stores
                del self._records[stores[0]]
                return Counter()
        middle = len(stores) // 2
        first_half = self._import_stores(stores[:middle], dry_run=dry_run)
        return first_half + self._import_stores(stores[middle:], dry_run=dry_run)
