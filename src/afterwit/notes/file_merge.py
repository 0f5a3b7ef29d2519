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

_LIST_FIELDS = ("tags", "conflicts")

# Their new units, by the key of the unit that they follow. None is the top of the file.
_Insertions = Mapping[Key | None, list[Unit]]


class Clash(NamedTuple):
    """Their edit of something that we have changed too. `current` is empty if we removed it."""

    file: str
    current: str
    refused: str


class FileMerge:
    """The merge of two versions of a file. Call `text()`, then read `clashes`.

    Where both sides rewrote one thing, `is_live` decides. A live writer can be told, so their
    version is refused as a clash. If no one can be asked, both versions are kept.
    """

    def __init__(self, base: Document, ours: Document, theirs: Document, *, is_live: bool) -> None:
        self.clashes: list[Clash] = []
        self._is_live = is_live
        self._base_document = base
        self._our_document = ours
        self._their_document = theirs
        self._base = units.split(base.body)
        self._ours = units.split(ours.body, like=self._base)
        self._theirs = units.split(theirs.body, like=self._base)
        self._our_rewrites = units.replacements(self._base, self._ours, base.workspace)
        self._their_rewrites = units.replacements(self._base, self._theirs, base.workspace)
        self._newline = newline_of(ours.text or theirs.text)
        self._neighbours = units.neighbours(self._ours, self._theirs)

    def text(self) -> str:
        """Merge, and return the text of the merged file."""
        self._resolve_double_rewrites()
        moved_by_them = set(_moved_keys(self._base, self._theirs)) & self._ours.keys()
        kept = self._kept_in_place(moved_by_them)
        insertions = self._their_insertions(kept, moved_by_them)
        merged = self._with_lost_parents(self._interleave(kept, insertions))
        return self._merge_front_matter() + units.joined(merged, self._newline, self._neighbours)

    def _resolve_double_rewrites(self) -> None:
        """Deal with each unit that they rewrote, and that we rewrote differently or removed."""
        for base_key, their_key in self._their_rewrites.items():
            our_key = self._our_rewrites.get(base_key)
            if base_key in self._ours or their_key in self._ours or our_key in self._theirs:
                continue

            theirs = self._theirs[their_key]
            ours = Unit("")
            if our_key:
                ours = self._ours[our_key]
                combined = _merge_lines(self._base[base_key], ours, theirs)
                if combined:
                    self._ours[our_key] = combined
                    del self._theirs[their_key]
                    continue

            if self._is_live:
                self._record_clash(
                    ours.text_without_metadata.strip(), theirs.text_without_metadata.strip()
                )
                del self._theirs[their_key]
            elif ours.note and theirs.note:
                our_id = ours.note.id_in(self._our_document.workspace)
                conflicts = ", ".join([*theirs.note.conflicts, our_id])
                metadata = {**theirs.note.metadata, "conflicts": conflicts}
                self._theirs[their_key] = theirs.with_metadata(metadata)

    def _kept_in_place(self, moved_by_them: set[Key]) -> dict[Key, Unit]:
        """Return our units in our order, with their rewrites and removals applied."""
        kept = {}
        for key in self._ours:
            if key in moved_by_them:
                continue
            if key in self._theirs or key not in self._base:
                kept[key] = self._merge_unit(key)
                continue
            rewritten = self._their_rewrites.get(key)
            if rewritten and rewritten in self._theirs and rewritten not in self._ours:
                kept[rewritten] = self._with_our_newlines(self._theirs[rewritten])
        return kept

    def _their_insertions(self, kept: Mapping[Key, Unit], moved_by_them: set[Key]) -> _Insertions:
        """Return the units that they added or moved, by the kept unit that they follow."""
        insertions: dict[Key | None, list[Unit]] = defaultdict(list)
        anchor = None
        for key, unit in self._theirs.items():
            our_key = self._our_rewrites.get(key, key)
            if our_key in kept:
                anchor = our_key
            elif key in moved_by_them:
                insertions[anchor].append(self._with_our_newlines(self._merge_unit(key)))
            elif key not in self._base and not self._is_a_second_title(key):
                insertions[anchor].append(self._with_our_newlines(unit))
        return insertions

    def _is_a_second_title(self, key: Key) -> bool:
        """Return whether this is their title, in a file that both sides began with a title."""
        if self._base:
            return False
        our_first = _first_name(self._ours)
        their_first = _first_name(self._theirs)
        both_have_titles = our_first.startswith("# ") and their_first.startswith("# ")
        return both_have_titles and key.name == their_first

    def _merge_unit(self, key: Key) -> Unit:
        """Merge one of our units, whose spelling or metadata either side may have changed."""
        base = self._base.get(key)
        ours = self._ours[key]
        theirs = self._theirs.get(key)
        if not theirs or _has_same_text(theirs, base) or _has_same_text(theirs, ours):
            if base:  # Its parent may have gone, with both sides' consent.
                return ours._replace(parent=None)
            return ours
        if _has_same_text(ours, base):
            return self._with_our_newlines(theirs)._replace(parent=None)
        if not ours.note or not theirs.note:
            return ours
        base_metadata = base.note.metadata if base and base.note else {}
        metadata = _merge_fields(base_metadata, ours.note.metadata, theirs.note.metadata)
        return ours.with_metadata(metadata)

    def _interleave(self, kept: Mapping[Key, Unit], insertions: _Insertions) -> Iterator[Unit]:
        """Yield the kept units with their insertions in between.

        Theirs follow the items that we added in the same place, but stay out from under our new
        headings.
        """
        pending = insertions.get(None, [])
        for key, unit in kept.items():
            if pending and (key in insertions or not self._goes_first(key, unit, pending[0])):
                yield from pending
                pending = []
            yield unit
            pending = insertions.get(key, pending)
        yield from pending

    def _goes_first(self, key: Key, unit: Unit, inserted: Unit) -> bool:
        """Return whether `unit` is a new item of ours that their `inserted` unit may follow."""
        if key in self._theirs or unit.kind == "other":
            return False
        is_a_lead_in = unit.text_without_metadata.rstrip().endswith(":")
        return not is_a_lead_in and unit.depth >= inserted.depth

    def _with_lost_parents(self, merged: Iterable[Unit]) -> Iterator[Unit]:
        """Yield the units, each after any parent that it needs and that one side has removed.

        One side may have added something below what the other has removed. It must not become a
        child of the line above. So a heading comes back, and a note leaves a placeholder.
        """
        handled = {*self._our_rewrites, *self._their_rewrites}
        for key in self._base.keys() & self._ours.keys() & self._theirs.keys():
            # A heading was no part of a removal if what stood under it has stayed.
            parent = self._base[key].parent
            if parent and not self._base[parent].note:
                handled.add(parent)

        for unit in merged:
            lost_parents = []
            parent = unit.parent
            while parent and parent not in handled and self._is_missing_from_a_side(parent):
                handled.add(parent)
                lost_parents.append(self._base[parent])
                parent = self._base[parent].parent
            for lost in reversed(lost_parents):
                restored = lost.placeholder() if lost.note else lost
                yield self._with_our_newlines(restored)
            yield unit

    def _is_missing_from_a_side(self, key: Key) -> bool:
        return key in self._base and (key not in self._ours or key not in self._theirs)

    def _merge_front_matter(self) -> str:
        base = self._base_document
        ours = self._our_document
        theirs = self._their_document
        if ours.head == base.head:
            return theirs.head
        if theirs.head in (base.head, ours.head):
            return ours.head
        if not ours.fields:
            return theirs.head
        if not theirs.fields:
            return ours.head
        if base.fields:
            merged = line_merge.merged(
                base.head.removeprefix(BOM),
                ours.head.removeprefix(BOM),
                theirs.head.removeprefix(BOM),
            )
            if merged:
                return merged
        return self._merge_front_matter_by_field()

    def _merge_front_matter_by_field(self) -> str:
        base = self._base_document.fields
        ours = self._our_document.fields
        theirs = self._their_document.fields
        head = self._our_document.head
        for key, value in _merge_fields(base, ours, theirs).items():
            if ours.get(key) != value:
                head = front_matter.updated(head, key, value)
            their_value = theirs.get(key, value)
            is_their_change_lost = their_value not in (value, base.get(key))
            if self._is_live and is_their_change_lost and key not in _LIST_FIELDS:
                self._record_clash(f"{key}: {value}", f"{key}: {their_value}")
        return head

    def _record_clash(self, current: str, refused: str) -> None:
        self.clashes.append(Clash(self._our_document.name, current, refused))

    def _with_our_newlines(self, unit: Unit) -> Unit:
        return unit._replace(
            text=_with_newline(unit.text, self._newline),
            gap=_with_newline(unit.gap, self._newline),
        )


def _with_newline(text: str, newline: str) -> str:
    return text.replace("\r\n", "\n").replace("\n", newline)


def _first_name(side: Mapping[Key, Unit]) -> str:
    for key in side:
        return key.name
    return ""


def _has_same_text(unit: Unit, other: Unit | None) -> bool:
    """Compare two units, but not their line endings or trailing space."""
    if not other:
        return False
    text = unit.text.rstrip().replace("\r\n", "\n")
    other_text = other.text.rstrip().replace("\r\n", "\n")
    return text == other_text


def _merge_lines(base: Unit, ours: Unit, theirs: Unit) -> Unit | None:
    """Merge two rewrites of one unit line by line. Return None if that cannot be done."""
    text = line_merge.merged(
        base.text_without_metadata, ours.text_without_metadata, theirs.text_without_metadata
    )
    if not text:
        return None
    merged = ours._replace(text=text)
    if ours.note:
        merged = merged._replace(note=ours.note._replace(metadata={}))
    if not theirs.note:
        return merged
    if ours.note and ours.note.by == "agent":  # The result is in part an agent's, and must say so.
        return merged.with_metadata(ours.note.metadata)
    return merged.with_metadata(theirs.note.metadata)


def _merge_fields(
    base: Mapping[str, str], ours: Mapping[str, str], theirs: Mapping[str, str]
) -> dict[str, str]:
    """Merge metadata or front matter.

    Where both sides changed a value, ours stands. A list takes the changes of both.
    """
    merged = {}
    for key in {**ours, **theirs}:
        base_value = base.get(key, "")
        our_value = ours.get(key, "")
        their_value = theirs.get(key, "")
        if our_value == base_value:
            value = their_value
        elif key in _LIST_FIELDS and their_value not in (base_value, our_value):
            value = _merge_lists(base_value, our_value, their_value)
        else:
            value = our_value
        if value:
            merged[key] = value
    return merged


def _merge_lists(base: str, ours: str, theirs: str) -> str:
    """Merge comma-separated lists: what either side added is in, and what either removed is out."""
    kept_by_both = set(parse_tags([ours])) & set(parse_tags([theirs]))
    removed = set(parse_tags([base])) - kept_by_both
    return ", ".join(item for item in parse_tags([ours, theirs]) if item not in removed)


def _moved_keys(before: Mapping[Key, Unit], after: Mapping[Key, Unit]) -> Iterator[Key]:
    """Yield the keys that have moved: all but the longest subsequence that has kept its order."""
    old_position = {key: position for position, key in enumerate(before)}
    shared = [key for key in after if key in old_position]

    # Patience sorting. A key's rank is how many keys can precede it in such a subsequence.
    lowest_position_by_rank: list[int] = []
    ranks = []
    for key in shared:
        rank = bisect_left(lowest_position_by_rank, old_position[key])
        if rank == len(lowest_position_by_rank):
            lowest_position_by_rank.append(old_position[key])
        else:
            lowest_position_by_rank[rank] = old_position[key]
        ranks.append(rank)

    wanted_rank = len(lowest_position_by_rank) - 1
    for key, rank in zip(reversed(shared), reversed(ranks), strict=True):
        if rank == wanted_rank:
            wanted_rank -= 1
        else:
            yield key
