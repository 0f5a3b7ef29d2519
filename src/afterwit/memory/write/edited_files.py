"""What a session wrote in its checkout, put through all that a `retain` goes through."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from afterwit.memory.model.actor import AGENT
from afterwit.memory.model.draft import Draft, Origin
from afterwit.memory.model.entry import MAX_CHARACTERS, MAX_SCREENED, Entry, Location, Status
from afterwit.memory.model.note_context import NoteInContext
from afterwit.memory.model.scope import Scope
from afterwit.memory.model.screening import path_reasons, screened
from afterwit.memory.service import Memory, Tracer
from afterwit.memory.storage import leaks
from afterwit.memory.write import conflicts
from afterwit.memory.write.writer import REPLACES_THE_USERS, Writer
from afterwit.notes import outline, tree_merge, units
from afterwit.notes.document import Document, check_size
from afterwit.notes.note import OUR_KEYS, Note, is_notes_name, one_line
from afterwit.notes.units import Key, Unit
from afterwit.screen.gate import screen
from afterwit.system import files
from afterwit.system.errors import BadFile, BadInput, TooLarge

MAX_NEW = 2000
_COMPARED_FOR_CONFLICTS = 50
_NOT_THE_WRITERS_TO_SAY = frozenset(OUR_KEYS) - {"tags"}


class Versions(NamedTuple):
    base: dict[str, bytes]
    edited: dict[str, bytes]


class _File(NamedTuple):
    before: Document
    after: Document
    old: dict[Key, Unit]
    new: dict[Key, Unit]


class Admission:
    """Making one refuses what cannot be held, and traces the rest. That takes no lock."""

    def __init__(
        self,
        memory: Memory,
        session: str,
        base: Mapping[str, bytes],
        edited: Mapping[str, bytes],
        trace: Tracer,
    ) -> None:
        self._memory, self._session, self._trace = memory, session, trace
        self._base, self._edited = base, edited
        self.kept: list[str] = []  # The user's entries that an agent deleted.
        self._replaced: set[str] = set()
        self.held: list[Entry] = []
        self.added: list[Entry] = []
        was_called = {new: old for old, new in tree_merge.renames(base, edited).items()}
        self._files: dict[str, _File] = {}
        for name, data in edited.items():
            check_size(name, len(data))
            before = base.get(was_called.get(name, name), b"").decode()
            if reasons := path_reasons(name):
                raise BadInput(
                    f"A file's name does not pass the gate ({', '.join(reasons)}). Rename it, then sync."
                )
            if is_notes_name(name):
                documents = Document(name, before), Document(name, files.decode(data, name))
                self._files[name] = _File(
                    *documents,
                    old := units.split(documents[0].body),
                    units.split(documents[1].body, old),
                )
            elif (text := files.decode(data, name)) != before:
                self._require_harmless(name, text, text, before)
        given = (
            Document(name, data.decode()) for name, data in base.items() if is_notes_name(name)
        )
        self._given = {
            note.id_in(document.workspace): note for document in given for note in document.notes()
        }
        self._origins: dict[str, Origin] = {}
        for file in self._files.values():
            self._examine(file)

    @property
    def new_ids(self) -> list[str]:
        notes = (
            (unit.note, file.after.workspace)
            for file in self._files.values()
            for unit in file.new.values()
        )
        return [
            each
            for note, workspace in notes
            if note and (each := note.id_in(workspace)) not in self._given
        ]

    def admitted(self, write: Writer, had_before: Collection[str]) -> Versions:
        """The edits with their new entries stamped, and without those that are held."""
        self._had_before = had_before
        edited = {name: self._admitted(write, file) for name, file in self._files.items()}
        documents = [Document(name, text) for name, text in edited.items()]
        standing = {
            note.id_in(each.workspace) for each in documents for note in each.notes()
        } | self._replaced
        if self._memory.actor.is_agent:
            self.kept = [
                each
                for each, note in self._given.items()
                if each not in standing and not note.is_an_agents
            ]
        base = {name: self._without_the_kept(name, data) for name, data in self._base.items()}
        return Versions(
            base, {**self._edited, **{name: text.encode() for name, text in edited.items()}}
        )

    def _without_the_kept(self, name: str, data: bytes) -> bytes:
        """What the base lacks, the session cannot have deleted. `retract` can, since the host asks the user first."""
        if not (self.kept and is_notes_name(name)):
            return data
        return units.without(Document(name, data.decode()), set(self.kept)).encode()

    def _examine(self, file: _File) -> None:
        before, after = file.before, file.after
        if before.text and Scope.read(before.fields) != Scope.read(after.fields):
            raise BadInput(
                f"{after.name}: the front matter says whose notes these are. Put it back, then sync."
            )
        if after.head != before.head:
            self._require_harmless(after.name, after.text, after.head.strip(files.BOM), before.head)
        for key, unit in file.new.items():
            if not unit.note and key not in file.old:
                self._require_harmless(after.name, after.text, unit.text)
            elif unit.note and unit.note.id_in(after.workspace) not in self._given:
                if len(self._origins) >= MAX_NEW:
                    raise TooLarge(
                        f"One sync takes {MAX_NEW:,} new entries at most. Use `afterwit import` for more."
                    )
                if len(text := _content(unit)) > MAX_CHARACTERS:
                    place = _place(after.name, after.text, unit.text)
                    raise TooLarge(
                        f"{place}: an entry may have {MAX_CHARACTERS:,} characters at most. Split it."
                    )
                self._origins[text] = self._trace(text) or Origin()

    def _require_harmless(self, name: str, whole: str, part: str, before: str = "") -> None:
        """Only an entry can be held for review."""
        if len(part) > MAX_SCREENED:
            raise TooLarge(
                f"{name} is too long to be screened ({MAX_SCREENED:,} characters at most). Shorten it."
            )
        reasons = [
            *screen(one_line(part)).reasons,
            *(f"secret:{kind}" for kind in leaks.kinds(part)),
        ]
        known = set(before.splitlines())
        new = one_line(" ".join(line for line in part.splitlines() if line not in known))
        if len(new.split()) > 3:
            passages = (
                new[start : start + MAX_CHARACTERS] for start in range(0, len(new), MAX_CHARACTERS)
            )
            reasons += (
                origin.hold
                for passage in passages
                if (origin := self._trace(passage)) and origin.hold
            )
        if reasons:
            place, why = _place(name, whole, part), ", ".join(dict.fromkeys(reasons))
            raise BadFile(
                f"{place} does not pass the gate ({why}), so nothing was synced. Take it out, then sync."
            )

    def _admitted(self, write: Writer, file: _File) -> str:
        location = Location(
            write.view.settings.drive, file.after.name, Scope.read(file.after.fields)
        )
        replaced = {
            new: old
            for old, new in units.replacements(file.old, file.new, file.before.workspace).items()
        }
        around = {each.passage.note.content: each for each in _situated(file)}
        kept, parents = [], {unit.parent for unit in file.new.values()}
        for key, unit in file.new.items():
            old = file.old.get(replaced.get(key, key))
            if not unit.note or (old and unit.text == old.text):
                kept.append(unit)
            elif known := self._given.get(location.id_of(unit.note)):
                kept.append(self._amended(file, unit, known))
            elif new := self._new(write, location, unit, old, around.get(unit.note.content)):
                kept.append(new)
            elif old:
                kept.append(old)
            elif key in parents:
                kept.append(unit.stand_in())
        if kept == [*file.new.values()]:
            return file.after.text
        return file.after.head + units.joined(
            kept, files.newline_of(file.after.text), units.neighbours(file.new)
        )

    def _amended(self, file: _File, unit: Unit, known: Note) -> Unit:
        """An entry that was there already, and may have been moved or given other tags."""
        assert unit.note
        if unit.note == known:
            return unit
        fixed = {
            key: value for key, value in known.metadata.items() if key in _NOT_THE_WRITERS_TO_SAY
        }
        amended = unit.with_metadata(fixed | _free(unit.note))
        self._require_harmless(file.after.name, file.after.text, unit.text, unit.bare)
        return amended

    def _new(
        self,
        write: Writer,
        location: Location,
        unit: Unit,
        old: Unit | None,
        around: outline.Situated | None,
    ) -> Unit | None:
        """None if it is held."""
        assert unit.note
        text, was = _content(unit), old.note if old else None
        inside = NoteInContext.of(around).inside if around else ""
        draft = Draft(
            text, unit.note.tags, source_session=self._session, origin=self._origins[text]
        )
        replacing = location.id_of(was) if was else ""
        profile = was.profile if was else self._memory.settings.profile
        entry = draft._replace(content=f"<masked:{inside}>" if inside else text).entry(
            location, AGENT.name, profile, replacing
        )
        free, reasons = screened(Note("", _free(unit.note)))
        note = Note(entry.note.content, {**free.metadata, **entry.note.metadata})
        entry = entry._replace(
            note=note.with_fields(
                context="outline" if around and around.above not in ((), ("Index",)) else ""
            )
        )
        if reasons := (*reasons, *([f"secret:{inside}"] if inside else [])):
            entry = entry._replace(status=Status.QUARANTINED, reasons=(*entry.reasons, *reasons))
        is_the_users = was and not was.is_an_agents and not draft.origin.by_user
        if entry.is_active and is_the_users and self._memory.actor.is_agent:
            entry = entry._replace(status=Status.PROPOSED, reasons=(REPLACES_THE_USERS,))
        elif entry.is_active and entry.id in self._had_before and write.lookup.retracted(entry.id):
            entry = entry._replace(
                status=Status.PROPOSED, reasons=("origin:was-retracted-meanwhile",)
            )
        if (entry := write.weigh(write.view.anchored(entry), replacing)).is_held:
            self.held.append(entry)
            return None
        if there := write.view.copies(
            entry.id
        ):  # Another session was first, or this one before it was killed.
            entry = entry._replace(note=there[0].note)
        elif len(self.added) < _COMPARED_FOR_CONFLICTS:
            entry = conflicts.linked(write.view, entry, ignoring=[replacing])
        self.added.append(entry)
        self._replaced.add(replacing)
        return unit.with_metadata(entry.note.metadata)


def _situated(file: _File) -> Iterator[outline.Situated]:
    return outline.situated(file.after.blocks, all_in_context=True)


def _content(unit: Unit) -> str:
    return (unit.with_metadata({}).note or Note("")).content


def _free(note: Note) -> dict[str, str]:
    return {
        key: value for key, value in note.metadata.items() if key not in _NOT_THE_WRITERS_TO_SAY
    }


def _place(name: str, whole: str, part: str) -> str:
    return f"{name}:{whole.count(chr(10), 0, max(whole.find(part), 0)) + 1}"
