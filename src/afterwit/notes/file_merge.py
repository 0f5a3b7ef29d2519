"""A three-way merge of one notes file, entry by entry. It never writes a conflict marker."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from afterwit.notes import front_matter, line_merge, units
from afterwit.notes.document import Document
from afterwit.notes.note import parse_tags
from afterwit.notes.units import Key, Unit
from afterwit.system.files import BOM, newline_of

_LISTS = ("tags", "conflicts")


class Clash(NamedTuple):
    """Their edit of what we have changed too. `current` is empty if we removed it."""

    file: str
    current: str
    refused: str


class FileMerge:
    """When both rewrote one thing, a live writer's version is refused. Where no one can be asked, both are kept."""

    def __init__(self, base: Document, ours: Document, theirs: Document, *, is_live: bool) -> None:
        self.clashes: list[Clash] = []
        self._documents, self._is_live = (base, ours, theirs), is_live
        self._base = units.split(base.body)
        self._ours, self._theirs = (
            units.split(each.body, like=self._base) for each in (ours, theirs)
        )
        self._by_us = units.replacements(self._base, self._ours, base.workspace)
        self._by_them = units.replacements(self._base, self._theirs, base.workspace)
        self._newline = newline_of(ours.text or theirs.text)
        self._neighbours = units.neighbours(self._ours, self._theirs)

    def text(self) -> str:
        self._settle()
        moved = set(_moved(self._base, self._theirs)) & self._ours.keys()
        kept = {}
        for key in (key for key in self._ours if key not in moved):
            if key in self._theirs or key not in self._base:
                kept[key] = self._both(key)
            elif (new := self._by_them.get(key)) in self._theirs and new and new not in self._ours:
                kept[new] = self._in_our_newlines(self._theirs[new])
        arriving: dict[Key | None, list[Unit]] = defaultdict(list)
        anchor = None
        for key, unit in self._theirs.items():
            if (ours := self._by_us.get(key, key)) in kept:
                anchor = ours
            elif key in moved or (key not in self._base and not self._is_a_second_title(key)):
                arriving[anchor].append(
                    self._in_our_newlines(self._both(key) if key in moved else unit)
                )
        woven = self._with_parents(self._woven(kept, arriving))
        return self._head() + units.joined(woven, self._newline, self._neighbours)

    def _is_a_second_title(self, key: Key) -> bool:
        firsts = [next(iter(side), ("",))[0] for side in (self._ours, self._theirs)]
        return (
            not self._base
            and key[0] == firsts[1]
            and all(first.startswith("# ") for first in firsts)
        )

    def _with_parents(self, woven: Iterable[Unit]) -> Iterator[Unit]:
        """One side has added something below what the other has removed. It must not fall to the line above."""
        stood_in = {*self._by_us, *self._by_them}
        # A heading was no part of a removal if what stood under it has stayed.
        stayed = (
            self._base[key] for key in self._base.keys() & self._ours.keys() & self._theirs.keys()
        )
        stood_in.update(
            unit.parent for unit in stayed if unit.parent and not self._base[unit.parent].note
        )
        for unit in woven:
            lost, parent = [], unit.parent
            while (
                parent in self._base
                and parent
                and parent not in stood_in
                and not (parent in self._ours and parent in self._theirs)
            ):
                stood_in.add(parent)
                lost.append(gone := self._base[parent])
                parent = gone.parent
            yield from (
                self._in_our_newlines(gone.stand_in() if gone.note else gone)
                for gone in reversed(lost)
            )
            yield unit

    def _settle(self) -> None:
        workspace = self._documents[1].workspace
        for old, new in self._by_them.items():
            rival, theirs = self._by_us.get(old), self._theirs[new]
            if old in self._ours or new in self._ours or rival in self._theirs:
                continue
            ours = self._ours[rival] if rival else Unit("")
            if rival and (text := line_merge.merged(self._base[old].bare, ours.bare, theirs.bare)):
                whole = ours._replace(text=text, note=ours.note and ours.note._replace(metadata={}))
                is_in_part_an_agents = ours.note and theirs.note and ours.note.by == "agent"
                note = ours.note if is_in_part_an_agents else theirs.note
                self._ours[rival] = whole.with_metadata(note.metadata) if note else whole
                del self._theirs[new]
            elif self._is_live:
                self.clashes.append(
                    Clash(self._documents[1].name, ours.bare.strip(), theirs.bare.strip())
                )
                del self._theirs[new]
            elif ours.note and theirs.note:
                rivals = ", ".join([*theirs.note.conflicts, ours.note.id_in(workspace)])
                self._theirs[new] = theirs.with_metadata(
                    {**theirs.note.metadata, "conflicts": rivals}
                )

    def _both(self, key: Key) -> Unit:
        """One entry, whose spelling or metadata either side may have changed."""
        ours, theirs, base = self._ours[key], self._theirs.get(key), self._base.get(key)
        if not theirs or _is_as(theirs, base) or _is_as(theirs, ours):
            return (
                ours._replace(parent=None) if base else ours
            )  # Its parent may have gone, with both sides' consent.
        if _is_as(ours, base):
            return self._in_our_newlines(theirs)._replace(parent=None)
        if not (ours.note and theirs.note):
            return ours
        old = base.note.metadata if base and base.note else {}
        return ours.with_metadata(_fields(old, ours.note.metadata, theirs.note.metadata))

    def _woven(
        self, kept: dict[Key, Unit], arriving: dict[Key | None, list[Unit]]
    ) -> Iterator[Unit]:
        """Theirs follow the items that we added in the same place, but stay out from under our new headings."""
        waiting = arriving.get(None, [])
        for key, unit in kept.items():
            is_ours_alone = (
                key not in self._theirs
                and unit.kind != "other"
                and not unit.bare.rstrip().endswith(":")
            )
            if waiting and (
                key in arriving or not (is_ours_alone and unit.depth >= waiting[0].depth)
            ):
                yield from waiting
                waiting = []
            yield unit
            waiting = arriving.get(key, waiting)
        yield from waiting

    def _head(self) -> str:
        base, ours, theirs = self._documents
        if ours.head == base.head or theirs.head in (base.head, ours.head):
            return theirs.head if ours.head == base.head else ours.head
        if not (ours.fields and theirs.fields):
            return ours.head if ours.fields else theirs.head
        if base.fields and (
            text := line_merge.merged(*(each.head.removeprefix(BOM) for each in self._documents))
        ):
            return text
        head = ours.head
        for key, value in _fields(base.fields, ours.fields, theirs.fields).items():
            head = head if ours.fields.get(key) == value else front_matter.updated(head, key, value)
            if (
                self._is_live
                and theirs.fields.get(key, value) not in (value, base.fields.get(key))
                and key not in _LISTS
            ):
                self.clashes.append(
                    Clash(ours.name, f"{key}: {value}", f"{key}: {theirs.fields[key]}")
                )
        return head

    def _in_our_newlines(self, unit: Unit) -> Unit:
        text, gap = (
            part.replace("\r\n", "\n").replace("\n", self._newline)
            for part in (unit.text, unit.gap)
        )
        return unit._replace(text=text, gap=gap)


def _is_as(unit: Unit, other: Unit | None) -> bool:
    return bool(
        other
        and unit.text.rstrip().replace("\r\n", "\n") == other.text.rstrip().replace("\r\n", "\n")
    )


def _fields(
    base: Mapping[str, str], ours: Mapping[str, str], theirs: Mapping[str, str]
) -> dict[str, str]:
    """Where both changed a value, ours stands. A list takes the changes of both."""
    result = {}
    for key in {**ours, **theirs}:
        old, our, their = (side.get(key, "") for side in (base, ours, theirs))
        if key in _LISTS and old not in (our, their) and our != their:
            dropped = set(parse_tags([old])) - (set(parse_tags([our])) & set(parse_tags([their])))
            result[key] = ", ".join(
                item for item in parse_tags([our, their]) if item not in dropped
            )
        else:
            result[key] = their if our == old else our
    return {key: value for key, value in result.items() if value}


def _moved(before: Mapping[Key, Unit], after: Mapping[Key, Unit]) -> Iterator[Key]:
    """All but the longest run that has kept its order."""
    place = {key: at for at, key in enumerate(before)}
    order = [key for key in after if key in place]
    ends: list[int] = []
    lengths = []
    for key in order:
        lengths.append(length := bisect_left(ends, place[key]))
        ends[length : length + 1] = [place[key]]
    wanted = len(ends) - 1
    for key, length in zip(reversed(order), reversed(lengths), strict=True):
        if length == wanted:
            wanted -= 1
        else:
            yield key
