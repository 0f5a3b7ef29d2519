"""A file as a row of pieces that can each come, go or move by themselves: notes, headings, code blocks and the like."""

from __future__ import annotations

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from afterwit.notes import markdown
from afterwit.notes.document import Document
from afterwit.notes.note import Note
from afterwit.system.files import newline_of

Key = tuple[
    str, int, int
]  # What it says, a hash of what it stands under, and how many before it are like that.
_BELOW_HEADINGS = 7
_ALIKE = 0.5
_MOST_COMPARED = 2500
_OUR_STAMP = re.compile(r" \[(?=[^\[\]\n]*\bby: )[a-z]+: [^\[\]\n]*\](?=[ \t]*\r?\n.)")
_LIST_ITEM = re.compile(r"[ \t]*[-*+] ")


class Unit(NamedTuple):
    text: str  # Whole lines.
    gap: str = ""  # The blank lines above.
    kind: str = "other"  # Or that of its passage.
    depth: int = 0
    note: Note | None = None
    parent: Key | None = None  # The bullet or heading that it stands under.

    @property
    def name(self) -> str:
        return self.note.id_in("") if self.note else self.text.strip().replace("\r\n", "\n")

    @property
    def bare(self) -> str:
        """Without its metadata, nor that which a line added below has left in its middle."""
        text = self.text
        if self.note and self.note.metadata:
            text = re.sub(r"\s\[[^\[\]]*\](?=[\s|]*\Z)", "", text)
        return _OUR_STAMP.sub("", text)

    def with_metadata(self, metadata: Mapping[str, str]) -> Unit:
        body = (text := self.bare).rstrip(" \t\r\n|" if self.kind == "row" else None)
        note = Note(self.note.content if self.note else "", metadata)
        stamped = self._replace(
            text=body + Note("", metadata).render() + text[len(body) :], note=note
        )
        return stamped.reread()

    def stand_in(self) -> Unit:
        """For a bullet that has gone, so that what stood under it does not fall to the one above."""
        marker = self.text[: len(self.text) - len(self.text.lstrip())] + self.text.split()[0]
        return self._replace(text=f"{marker} <!-- removed -->{newline_of(self.text)}", note=None)

    def saying(self, note: Note) -> Unit:
        if self.note and note.content == self.note.content:
            return self.with_metadata(note.metadata)
        marker = markdown.passages(self.text.lstrip())[0].marker
        indent, ending = (
            self.text[: -len(self.text.lstrip())],
            self.text[len(self.text.rstrip("\r\n")) :],
        )
        return self._replace(text=f"{indent}{marker}{note.render()}{ending}", note=note)

    def reread(self) -> Unit:
        """With the note that its text now holds. A row says nothing without its header."""
        found = markdown.passages(self.text.lstrip()) if self.kind != "row" and self.note else []
        return self._replace(note=found[0].note) if len(found) == 1 else self


def split(body: str, like: Mapping[Key, Unit] = {}) -> dict[Key, Unit]:
    """A unit that the version `like` has too, wherever it stands there, gets the key that it has there."""
    own = dict(_placed(_units(body)))
    spare = defaultdict[str, deque[Key]](deque)
    for key in (key for key in like if key not in own):
        spare[key[0]].append(key)
    moved = {key: spare[key[0]].popleft() for key in own if key not in like and spare[key[0]]}
    if not moved:
        return own
    return {
        moved.get(key, key): unit._replace(
            parent=unit.parent and moved.get(unit.parent, unit.parent)
        )
        for key, unit in own.items()
    }


def _placed(units: Iterable[Unit]) -> Iterator[tuple[Key, Unit]]:
    """A "yes" under one question is not the "yes" under another."""
    seen: Counter[tuple[str, int]] = Counter()
    above: list[tuple[int, Key]] = []
    for unit in units:
        level = (
            len(heading[1])
            if (heading := re.match(r"(#{1,6}) ", unit.text))
            else _BELOW_HEADINGS + unit.depth
        )
        while above and above[-1][0] >= level:
            above.pop()
        parent, is_title = above[-1][1] if above else None, level == 1 and not seen
        place = unit.name, hash(parent)
        key = (*place, seen[place])
        seen[place] += 1
        yield key, unit._replace(parent=parent)
        if (heading and not is_title) or unit.kind == "bullet":
            above.append((level, key))


def joined(units: Iterable[Unit], newline: str, neighbours: set[tuple[str, str]]) -> str:
    """`neighbours` stood together before. Others get a blank line where one could run on into the other."""
    parts: list[str] = []
    previous = None
    for unit in units:
        gap = unit.gap
        if previous and (previous.name, unit.name) not in neighbours:
            is_one_list = previous.kind == unit.kind != "prose" and unit.kind != "other"
            gap = (
                ""
                if is_one_list or unit.kind == "row"
                else gap
                if previous.text[:1] == "#"
                else gap or newline
            )
        if previous and not previous.text.endswith(("\n", "\r")):
            gap = newline + gap
        parts += [gap, unit.text]
        previous = unit
    return "".join(parts)


def rewritten(document: Document, change: Callable[[Key, Unit], Unit | None]) -> str:
    """With each unit as `change` gives it back. The blank lines above one that goes pass to the next."""
    every, kept, gap = split(document.body), [], ""
    for key, unit in every.items():
        if new := change(key, unit):
            kept.append(new._replace(gap=new.gap or gap))
        gap = "" if new else gap or unit.gap
    if kept == [*every.values()]:
        return document.text
    return document.head + joined(kept, newline_of(document.text), neighbours(every))


def without(document: Document, ids: Container[str]) -> str:
    return rewritten(
        document,
        lambda _, unit: None if unit.note and unit.note.id_in(document.workspace) in ids else unit,
    )


def neighbours(*versions: Mapping[Key, Unit]) -> set[tuple[str, str]]:
    return {(above[0], below[0]) for version in versions for above, below in pairwise(version)}


def replacements(
    before: Mapping[Key, Unit], after: Mapping[Key, Unit], workspace: str
) -> dict[Key, Key]:
    """For each unit that was rewritten, the one that it became."""
    gone, came = _by_place(before, after), _by_place(after, before)
    by_id = {
        unit.note.id_in(workspace): key
        for keys in gone.values()
        for key in keys
        if (unit := before[key]).note
    }
    found = {
        by_id[note.supersedes]: key
        for keys in came.values()
        for key in keys
        if (note := after[key].note) and note.supersedes in by_id
    }
    taken = set(found.values())
    for place in gone.keys() & came.keys():
        old = {key: before[key] for key in gone[place] if key not in found}
        new = {key: after[key] for key in came[place] if key not in taken}
        found |= _paired(old, new)
    return found


def _by_place(units: Mapping[Key, Unit], others: Mapping[Key, Unit]) -> dict[Key | None, list[Key]]:
    """Those that the others lack, under the last before them that both have."""
    places, last = defaultdict(list), None
    for key in units:
        if key in others:
            last = key
        else:
            places[last].append(key)
    return places


def _paired(old: dict[Key, Unit], new: dict[Key, Unit]) -> dict[Key, Key]:
    """By their words. One for one needs none, unless the new is dated: then it was only added where the other was."""
    if len(old) * len(new) > _MOST_COMPARED:
        openings = {tuple(unit.bare.split()[:5]): key for key, unit in new.items()}
        return {
            key: twin
            for key, unit in old.items()
            if (twin := openings.pop(tuple(unit.bare.split()[:5]), None))
        }
    pairs: dict[Key, Key] = {}
    likeness = {
        (a, b): _likeness(old[a], new[b])
        for a in old
        for b in new
        if bool(old[a].note) == bool(new[b].note)
    }
    for (a, b), ratio in sorted(likeness.items(), key=lambda each: -each[1]):
        was, now = old[a].note or Note(""), new[b].note or Note("")
        is_in_place = len(old) == len(new) == 1 and (now.supersedes or now.added in ("", was.added))
        if (ratio >= _ALIKE or is_in_place) and a not in pairs and b not in pairs.values():
            pairs[a] = b
    return pairs


def _likeness(one: Unit, other: Unit) -> float:
    words, others = (re.findall(r"\w+", unit.bare.lower())[:400] for unit in (one, other))
    return (
        1.0
        if words and others[: len(words)] == words
        else SequenceMatcher(None, words, others).ratio()
    )


def _units(body: str) -> Iterator[Unit]:
    gap = ""
    for block in markdown.split_blocks(body):
        lines, passages = (
            markdown.split_lines(block),
            {passage.start: passage for passage in markdown.passages(block)},
        )
        cuts = {0, len(lines), *passages, *(passage.end for passage in passages.values())}
        if len(lines) > 1:
            cuts |= markdown.starts(block)
        for start, end in pairwise(sorted(cuts)):
            filled = [at for at in range(start, end) if lines[at].strip()] or [end, end - 1]
            gap += "".join(lines[start : filled[0]])
            if text := "".join(lines[filled[0] : filled[-1] + 1]):
                if passage := passages.get(start):
                    yield Unit(text, gap, passage.kind, passage.depth, passage.note)
                else:
                    depth = min(len(text) - len(text.lstrip(" ")), 8) // 2
                    yield Unit(text, gap, "bullet" if _LIST_ITEM.match(text) else "other", depth)
                gap = "".join(lines[filled[-1] + 1 : end])
