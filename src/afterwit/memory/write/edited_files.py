"""What a session wrote in its checkout, put through all that a `retain` goes through."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.memory import policy
from afterwit.memory.model.actor import AGENT, Actor
from afterwit.memory.model.draft import Draft
from afterwit.memory.model.entry import MAX_CHARACTERS, MAX_SCREENED, Entry, Location
from afterwit.memory.model.note_context import NoteInContext
from afterwit.memory.model.origin import Origin, Tracer
from afterwit.memory.model.scope import GLOBAL, Scope, in_reach
from afterwit.memory.model.screening import path_reasons, screened
from afterwit.memory.policy import Way, Write
from afterwit.memory.storage import leaks
from afterwit.memory.write import conflicts
from afterwit.memory.write.admission import Admission
from afterwit.memory.write.writer import Writer
from afterwit.notes import outline, tree_merge, units
from afterwit.notes.document import Document, check_size
from afterwit.notes.note import LINK, OUR_KEYS, Note, is_notes_name, one_line
from afterwit.notes.units import Key, Unit
from afterwit.screen.gate import screen
from afterwit.system import files
from afterwit.system.errors import BadFile, BadInput, TooLarge

MAX_NEW = 2000
_COMPARED_FOR_CONFLICTS = 50
_HARMLESS_WORDS = 5  # As in a heading.
_NOT_THE_WRITERS_TO_SAY = frozenset(OUR_KEYS) - {"tags"}


class Versions(NamedTuple):
    base: dict[str, bytes]
    edited: dict[str, bytes]


class _File(NamedTuple):
    before: Document
    after: Document
    old: dict[Key, Unit]
    new: dict[Key, Unit]


class EditedFiles:
    """Making one refuses what cannot be held, and traces the rest. That takes no lock."""

    def __init__(
        self,
        settings: Settings,
        project: Workspace | None,
        actor: Actor,
        session: str,
        base: Mapping[str, bytes],
        edited: Mapping[str, bytes],
        trace: Tracer,
    ) -> None:
        self._settings = settings
        self._project = project
        self._actor = actor
        self._session = session
        self._trace = trace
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

    def admitted(self, writer: Writer, had_before: Collection[str]) -> Versions:
        """The edits with their new entries stamped, and without those that are held."""
        self._had_before = had_before
        self._admission = Admission(writer.view, self._actor)
        edited = {name: self._admitted(writer, file) for name, file in self._files.items()}
        documents = [Document(name, text) for name, text in edited.items()]
        standing = {
            note.id_in(each.workspace) for each in documents for note in each.notes()
        } | self._replaced
        if self._actor.is_agent:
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
                self._origins[text] = self._trace(text)

    def _require_harmless(self, name: str, whole: str, part: str, before: str = "") -> None:
        """Refuse a text that is no entry if the policy would hold it: only an entry can wait."""
        if len(part) > MAX_SCREENED:
            raise TooLarge(
                f"{name} is too long to be screened ({MAX_SCREENED:,} characters at most). "
                "Shorten it."
            )
        reasons = list(screen(one_line(part)).reasons)
        reasons += (f"secret:{kind}" for kind in leaks.kinds(part))
        known = set(before.splitlines())
        new = one_line(" ".join(line for line in part.splitlines() if line not in known))
        if len(LINK.sub("", new).split()) > _HARMLESS_WORDS:
            # Every project is given the files that are not Markdown, but none is told of them.
            is_global = is_notes_name(name) and not self._is_the_projects(Document(name, whole))
            for start in range(0, len(new), MAX_CHARACTERS):
                source = self._trace(new[start : start + MAX_CHARACTERS]).source
                write = Write(Way.SYNC, self._actor, source, leaves_the_project=is_global)
                reasons += policy.decide(write).reasons
        if reasons:
            why = ", ".join(dict.fromkeys(reasons))
            raise BadFile(
                f"{_place(name, whole, part)} does not pass the gate ({why}), and only a bullet "
                "can be held for review. Nothing was synced. Take it out, then sync."
            )

    def _is_the_projects(self, document: Document) -> bool:
        scope = Scope.read(document.fields)
        return scope != GLOBAL and scope in in_reach(self._project, [scope])

    def _admitted(self, writer: Writer, file: _File) -> str:
        location = Location(
            writer.view.settings.drive, file.after.name, Scope.read(file.after.fields)
        )
        replaced = {
            new: old
            for old, new in units.replacements(file.old, file.new, file.before.workspace).items()
        }
        around = {each.passage.note.content: each for each in _with_parents(file)}
        kept, parents = [], {unit.parent for unit in file.new.values()}
        for key, unit in file.new.items():
            old = file.old.get(replaced.get(key, key))
            if not unit.note or (old and unit.text == old.text):
                kept.append(unit)
            elif known := self._given.get(location.id_of(unit.note)):
                kept.append(self._amended(file, unit, known))
            elif new := self._new(writer, location, unit, old, around.get(unit.note.content)):
                kept.append(new)
            elif old:
                kept.append(old)
            elif key in parents:
                kept.append(unit.placeholder())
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
        self._require_harmless(
            file.after.name, file.after.text, unit.text, unit.text_without_metadata
        )
        return amended

    def _new(
        self,
        writer: Writer,
        location: Location,
        unit: Unit,
        old: Unit | None,
        around: outline.NoteWithParents | None,
    ) -> Unit | None:
        """Return a new entry's line, stamped with its origin. None if the entry is held."""
        replaced = old.note if old else None
        replacing = location.id_of(replaced) if replaced else ""
        entry = self._screened(location, unit, replaced, around)
        is_back = entry.id in self._had_before and bool(writer.lookup.retracted(entry.id))
        entry = self._admission.decided(
            writer.view.anchored(entry),
            Way.SYNC,
            self._origins[_content(unit)],
            replaces_the_users=bool(replaced and not replaced.is_an_agents),
            was_retracted_meanwhile=is_back,
        )
        if entry.is_held:
            self.held.append(writer.store_held(entry, replacing))
            return None
        if writer.lookup.hold(entry.id):  # The user has agreed to it since.
            writer.view.holds.drop(entry)
        twins = writer.view.copies(entry.id)
        if twins:  # Another session was first, or this one before it was killed.
            entry = entry._replace(note=twins[0].note)
        elif len(self.added) < _COMPARED_FOR_CONFLICTS:
            entry = conflicts.linked(writer.view, entry, ignoring=[replacing])
        self.added.append(entry)
        self._replaced.add(replacing)
        return unit.with_metadata(entry.note.metadata)

    def _screened(
        self,
        location: Location,
        unit: Unit,
        replaced: Note | None,
        around: outline.NoteWithParents | None,
    ) -> Entry:
        assert unit.note
        text = _content(unit)
        secret = NoteInContext.of(around).inside if around else ""
        draft = Draft(
            f"<masked:{secret}>" if secret else text,
            unit.note.tags,
            source_session=self._session,
            origin=self._origins[text],
        )
        if replaced:
            entry = draft.screened(location, AGENT.name, replaced.profile, location.id_of(replaced))
        else:
            entry = draft.screened(location, AGENT.name, self._settings.profile)
        free, reasons = screened(Note("", _free(unit.note)))
        if secret:
            reasons += (f"secret:{secret}",)
        is_under_a_heading = around and around.above not in ((), ("Index",))
        note = Note(entry.note.content, {**free.metadata, **entry.note.metadata})
        note = note.with_fields(context="outline" if is_under_a_heading else "")
        return entry._replace(note=note, reasons=entry.reasons + reasons)


def _with_parents(file: _File) -> Iterator[outline.NoteWithParents]:
    return outline.notes_with_parents(file.after.blocks, all_in_context=True)


def _content(unit: Unit) -> str:
    return (unit.with_metadata({}).note or Note("")).content


def _free(note: Note) -> dict[str, str]:
    return {
        key: value for key, value in note.metadata.items() if key not in _NOT_THE_WRITERS_TO_SAY
    }


def _place(name: str, whole: str, part: str) -> str:
    return f"{name}:{whole.count(chr(10), 0, max(whole.find(part), 0)) + 1}"
