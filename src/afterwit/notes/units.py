"""A notes file as a sequence of units, each of which can be added, removed or moved by itself.

A unit is a note, a heading, a code block or the like.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from afterwit.notes import markdown, table
from afterwit.notes.document import Document
from afterwit.notes.markdown import Passage
from afterwit.notes.note import Note
from afterwit.system.files import newline_of
from afterwit.system.patterns import deferred

_TOP_BULLET_LEVEL = 7  # The outline levels 1 to 6 are headings.
_MIN_SIMILARITY = 0.5
_MAX_PAIRS_COMPARED = 2500
_HEADING = deferred(r"(#{1,6}) ")
_LIST_ITEM = deferred(r"[ \t]*[-*+] ")
_TRAILING_METADATA = deferred(r"\s\[[^\[\]]*\](?=[\s|]*\Z)")
# Metadata that afterwit wrote, on a line that is no longer the last of its note.
_STRANDED_METADATA = deferred(r" \[(?=[^\[\]\n]*\bby: )[a-z]+: [^\[\]\n]*\](?=[ \t]*\r?\n.)")


class Key(NamedTuple):
    """What identifies a unit across the versions of a file.

    The parent is part of it, since a "yes" under one question is not the "yes" under another.
    """

    name: str
    parent_hash: int
    occurrence: int  # How many earlier units have the same name and parent.


class Unit(NamedTuple):
    text: str  # Whole lines.
    gap: str = ""  # The blank lines above.
    kind: str = "other"  # Or the kind of its passage.
    depth: int = 0
    note: Note | None = None
    parent: Key | None = None  # The bullet or heading that it stands under.
    header: tuple[str, ...] = ()  # Of a row's table.

    @property
    def name(self) -> str:
        """The id of its note, or else its text."""
        if self.note:
            return self.note.id_in("")
        return self.text.strip().replace("\r\n", "\n")

    @property
    def text_without_metadata(self) -> str:
        """The text without metadata, even any that a line added below has left in its middle."""
        text = self.text
        if self.note and self.note.metadata:
            text = _TRAILING_METADATA.sub("", text)
        return _STRANDED_METADATA.sub("", text)

    def with_metadata(self, metadata: Mapping[str, str]) -> Unit:
        """Return a copy that has this metadata in place of its own."""
        text = self.text_without_metadata
        trailing_characters = " \t\r\n|" if self.kind == "row" else None
        body = text.rstrip(trailing_characters)
        ending = text[len(body) :]
        bracket = Note("", metadata).render()
        content = self.note.content if self.note else ""
        changed = self._replace(text=body + bracket + ending, note=Note(content, metadata))
        return changed.reread()

    def placeholder(self) -> Unit:
        """Return a placeholder for this bullet, to keep its children from joining the one above."""
        marker = _indent_of(self.text) + self.text.split()[0]
        mark = markdown.removal_mark(self.note or Note(""))
        return self._replace(text=f"{marker} {mark}{newline_of(self.text)}", note=None)

    def with_note(self, note: Note) -> Unit:
        """Return a copy that holds another note, with the same indent, marker and line ending."""
        if self.note and note.content == self.note.content:
            return self.with_metadata(note.metadata)
        if self.kind == "row":
            return self._with_row(note)
        indent = _indent_of(self.text)
        marker = markdown.passages(self.text.lstrip())[0].marker
        ending = markdown.line_ending(self.text)
        return self._replace(text=f"{indent}{marker}{note.render()}{ending}", note=note)

    def _with_row(self, note: Note) -> Unit:
        ending = markdown.line_ending(self.text)
        row = table.row_for(self.header, note)
        return self._replace(text=f"{_indent_of(self.text)}{row}{ending}", note=note)

    def reread(self) -> Unit:
        """Return a copy whose note is parsed afresh from its text."""
        if not self.note or self.kind == "row":  # A row says nothing without its header.
            return self
        passages = markdown.passages(self.text.lstrip())
        if len(passages) != 1:
            return self
        return self._replace(note=passages[0].note)


def _indent_of(text: str) -> str:
    return text[: len(text) - len(text.lstrip())]


# From text to units


def split(body: str, like: Mapping[Key, Unit] = {}) -> dict[Key, Unit]:
    """Return the units of a document's body, in order.

    `like` is another version of the file. A unit that is in both gets the key that it has there,
    even if it has moved under another parent.
    """
    units = dict(_with_keys(_parse_units(body)))
    unmatched_by_name: dict[str, deque[Key]] = defaultdict(deque)
    for key in like:
        if key not in units:
            unmatched_by_name[key.name].append(key)
    old_keys = {}
    for key in units:
        if key not in like and unmatched_by_name[key.name]:
            old_keys[key] = unmatched_by_name[key.name].popleft()
    if not old_keys:
        return units

    rekeyed = {}
    for key, unit in units.items():
        parent = unit.parent
        if parent:
            parent = old_keys.get(parent, parent)
        rekeyed[old_keys.get(key, key)] = unit._replace(parent=parent)
    return rekeyed


def _parse_units(body: str) -> Iterator[Unit]:
    gap = ""
    for block in markdown.split_blocks(body):
        lines = markdown.split_lines(block)
        passages = {passage.start: passage for passage in markdown.passages(block)}
        cuts = {0, len(lines)}
        for passage in passages.values():
            cuts.update((passage.start, passage.end))
        if len(lines) > 1:
            cuts |= markdown.starts(block)

        for start, end in pairwise(sorted(cuts)):
            non_blank = [number for number in range(start, end) if lines[number].strip()]
            if not non_blank:
                gap += "".join(lines[start:end])
                continue
            text_start = non_blank[0]
            text_end = non_blank[-1] + 1
            gap += "".join(lines[start:text_start])
            yield _make_unit("".join(lines[text_start:text_end]), gap, passages.get(start))
            gap = "".join(lines[text_end:end])


def _make_unit(text: str, gap: str, passage: Passage | None) -> Unit:
    if passage:
        return Unit(text, gap, passage.kind, passage.depth, passage.note, header=passage.header)
    spaces = len(text) - len(text.lstrip(" "))
    kind = "bullet" if _LIST_ITEM.match(text) else "other"
    return Unit(text, gap, kind, depth=min(spaces, 8) // 2)


class _Ancestor(NamedTuple):
    level: int
    key: Key


def _with_keys(units: Iterable[Unit]) -> Iterator[tuple[Key, Unit]]:
    """Yield each unit with its key, and with its parent filled in."""
    seen: Counter[tuple[str, int]] = Counter()
    ancestors: list[_Ancestor] = []
    for unit in units:
        heading = _HEADING.match(unit.text)
        level = len(heading[1]) if heading else _TOP_BULLET_LEVEL + unit.depth
        is_title = level == 1 and not seen
        while ancestors and ancestors[-1].level >= level:
            ancestors.pop()
        parent = ancestors[-1].key if ancestors else None

        name = unit.name
        parent_hash = hash(parent)
        key = Key(name, parent_hash, seen[name, parent_hash])
        seen[name, parent_hash] += 1
        yield key, unit._replace(parent=parent)
        if (heading and not is_title) or unit.kind == "bullet":
            ancestors.append(_Ancestor(level, key))


# From units to text


def joined(units: Iterable[Unit], newline: str, neighbours: set[tuple[str, str]]) -> str:
    """Return the text of these units.

    `neighbours` names the pairs that stood together before, which keep their spacing. Other pairs
    get a blank line where one could run on into the other.
    """
    parts: list[str] = []
    previous = None
    for unit in units:
        gap = unit.gap
        if previous and (previous.name, unit.name) not in neighbours:
            gap = _gap_between(previous, unit, newline)
        if previous and not previous.text.endswith(("\n", "\r")):
            gap = newline + gap
        parts += [gap, unit.text]
        previous = unit
    return "".join(parts)


def _gap_between(previous: Unit, unit: Unit, newline: str) -> str:
    """Return the blank lines to put between two units that were not neighbours before."""
    is_one_list = previous.kind == unit.kind == "bullet"
    if is_one_list or unit.kind == "row":
        return ""
    if previous.text.startswith("#"):
        return unit.gap
    return unit.gap or newline


def neighbours(*versions: Mapping[Key, Unit]) -> set[tuple[str, str]]:
    """Return the names of each two units that follow one another in any of these versions."""
    return {(above.name, below.name) for version in versions for above, below in pairwise(version)}


def rewritten(document: Document, change: Callable[[Key, Unit], Unit | None]) -> str:
    """Return a document's text with each unit replaced by what `change` returns for it.

    None removes a unit. The blank lines above it then pass to the next.
    """
    original = split(document.body)
    kept = []
    inherited_gap = ""
    for key, unit in original.items():
        new = change(key, unit)
        if new:
            kept.append(new._replace(gap=new.gap or inherited_gap))
            inherited_gap = ""
        else:
            inherited_gap = inherited_gap or unit.gap
    if kept == list(original.values()):
        return document.text
    return document.head + joined(kept, newline_of(document.text), neighbours(original))


def without(document: Document, ids: Container[str]) -> str:
    """Return a document's text without the notes that have these ids."""

    def change(_: Key, unit: Unit) -> Unit | None:
        if unit.note and unit.note.id_in(document.workspace) in ids:
            return None
        return unit

    return rewritten(document, change)


# Telling a rewrite from a removal and an addition


def replacements(
    before: Mapping[Key, Unit], after: Mapping[Key, Unit], workspace: str
) -> dict[Key, Key]:
    """Map the key of each unit that was rewritten to the key of the unit that it became."""
    removed = _unshared_by_anchor(before, after)
    added = _unshared_by_anchor(after, before)

    # A note may say itself which one it replaces.
    removed_by_id = {note.id_in(workspace): key for key, note in _notes_among(removed, before)}
    found = {}
    for key, note in _notes_among(added, after):
        if note.supersedes in removed_by_id:
            found[removed_by_id[note.supersedes]] = key

    # The rest are paired with what was added in the same place.
    taken = set(found.values())
    for anchor in removed.keys() & added.keys():
        old = {key: before[key] for key in removed[anchor] if key not in found}
        new = {key: after[key] for key in added[anchor] if key not in taken}
        found |= _pair_by_words(old, new)
    return found


def _unshared_by_anchor(
    units: Mapping[Key, Unit], others: Mapping[Key, Unit]
) -> dict[Key | None, list[Key]]:
    """Group the keys that `others` lacks under the nearest earlier key that both have."""
    groups = defaultdict(list)
    anchor = None
    for key in units:
        if key in others:
            anchor = key
        else:
            groups[anchor].append(key)
    return groups


def _notes_among(
    groups: Mapping[Key | None, list[Key]], units: Mapping[Key, Unit]
) -> Iterator[tuple[Key, Note]]:
    for keys in groups.values():
        for key in keys:
            note = units[key].note
            if note:
                yield key, note


def _pair_by_words(old: dict[Key, Unit], new: dict[Key, Unit]) -> dict[Key, Key]:
    """Pair removed units with the added units that are most like them."""
    if len(old) * len(new) > _MAX_PAIRS_COMPARED:
        return _pair_by_opening_words(old, new)

    similarities = {}
    for old_key, old_unit in old.items():
        for new_key, new_unit in new.items():
            if bool(old_unit.note) == bool(new_unit.note):
                similarities[old_key, new_key] = _similarity(old_unit, new_unit)

    is_one_for_one = len(old) == len(new) == 1
    pairs: dict[Key, Key] = {}
    for old_key, new_key in sorted(similarities, key=lambda pair: -similarities[pair]):
        if old_key in pairs or new_key in pairs.values():
            continue
        is_similar = similarities[old_key, new_key] >= _MIN_SIMILARITY
        if is_similar or (is_one_for_one and _may_be_edited_in_place(old[old_key], new[new_key])):
            pairs[old_key] = new_key
    return pairs


def _may_be_edited_in_place(old: Unit, new: Unit) -> bool:
    """Return whether one unit in the place of another is a rewrite, even with no word in common.

    It is not if the new one has a date of its own: then it was only added where the other was.
    """
    old_note = old.note or Note("")
    new_note = new.note or Note("")
    return bool(new_note.supersedes) or new_note.added in ("", old_note.added)


def _pair_by_opening_words(old: dict[Key, Unit], new: dict[Key, Unit]) -> dict[Key, Key]:
    """Pair units in linear time, for when there are too many to compare each with each."""
    new_by_opening = {_opening_words(unit): key for key, unit in new.items()}
    pairs = {}
    for old_key, unit in old.items():
        new_key = new_by_opening.pop(_opening_words(unit), None)
        if new_key:
            pairs[old_key] = new_key
    return pairs


def _opening_words(unit: Unit) -> tuple[str, ...]:
    return tuple(unit.text_without_metadata.split()[:5])


def _similarity(old: Unit, new: Unit) -> float:
    """Return how alike two units' words are, from 0 to 1. One that only grew at its end has 1."""
    old_words = _words(old)
    new_words = _words(new)
    if old_words and new_words[: len(old_words)] == old_words:
        return 1.0
    return SequenceMatcher(None, old_words, new_words).ratio()


def _words(unit: Unit) -> list[str]:
    return re.findall(r"\w+", unit.text_without_metadata.lower())[:400]
