"""What a session wrote in its checkout, put through all that a `retain` goes through."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import NamedTuple

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.memory import policy
from afterwit.memory.model import file_faults
from afterwit.memory.model.actor import AGENT, Actor
from afterwit.memory.model.draft import Draft
from afterwit.memory.model.entry import MAX_CHARACTERS, MAX_SCREENED, Entry
from afterwit.memory.model.location import Location
from afterwit.memory.model.note_context import NoteInContext
from afterwit.memory.model.origin import Origin, Tracer
from afterwit.memory.model.scope import Scope
from afterwit.memory.model.screening import path_reasons, screened
from afterwit.memory.policy import Way, WriteFacts
from afterwit.memory.storage import leaks
from afterwit.memory.storage.membership import Membership
from afterwit.memory.write import conflicts
from afterwit.memory.write.admission import Admission
from afterwit.memory.write.writer import Writer
from afterwit.notes import outline, procedure, tree_merge, units
from afterwit.notes.document import Document, check_size
from afterwit.notes.folder import is_notes_name
from afterwit.notes.note import LINK, OUR_KEYS, Note, one_line
from afterwit.notes.units import Key, Unit
from afterwit.screen.gate import screen
from afterwit.system import files
from afterwit.system.errors import BadFile, BadInput, TooLarge

MAX_NEW = 2000
_COMPARED_FOR_CONFLICTS = 50  # Only so many new entries of one sync are checked for conflicts.
_MAX_UNTRACED_WORDS = 5  # A text this short, such as a heading, is not traced.
_PROTECTED_KEYS = frozenset(OUR_KEYS) - {"tags"}  # The metadata that a session may not set.


class Versions(NamedTuple):
    """The contents of some files by name, before and after a session's edits."""

    base: dict[str, bytes]
    edited: dict[str, bytes]


class _NotesFile(NamedTuple):
    """A Markdown file before and after a session's edits."""

    before: Document
    after: Document
    old_units: dict[Key, Unit]
    new_units: dict[Key, Unit]

    @classmethod
    def of(cls, before: Document, after: Document) -> _NotesFile:
        old_units = units.split(before.body)
        return cls(before, after, old_units, units.split(after.body, old_units))


class EditedFiles:
    """The files that a session has edited.

    Making one traces the origin of each new entry, and refuses any bad text that cannot be held
    for review. That takes no lock. `admitted` then applies the policy, under the lock.
    """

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
        # The file of a text goes with its entry, and not by being deleted in a checkout.
        self._base = {
            name: data
            for name, data in base.items()
            if name in edited or not procedure.is_file_name(name)
        }
        self._edited = edited
        self.added: list[Entry] = []
        self.held: list[Entry] = []
        self.kept: list[str] = []  # The ids of the user's entries that an agent deleted.
        self._replaced_ids: set[str] = set()
        self._origin_by_text: dict[str, Origin] = {}
        self._notes_files = self._parse_edited_files()
        self._base_notes = _notes_by_id(
            [Document(name, data.decode()) for name, data in base.items() if is_notes_name(name)]
        )
        for file in self._notes_files.values():
            self._check_and_trace(file)

    @property
    def new_ids(self) -> list[str]:
        """The ids of the entries that the session has written."""
        ids = []
        for file in self._notes_files.values():
            notes = [unit.note for unit in file.new_units.values() if unit.note]
            ids += [note.id_in(file.after.workspace) for note in notes]
        return [entry_id for entry_id in ids if entry_id not in self._base_notes]

    def admitted(self, writer: Writer, had_before: Collection[str]) -> Versions:
        """Return the edits with their new entries stamped, and without those that are held.

        `had_before` are the ids of the entries that the session once had. This also fills
        `added`, `held` and `kept`.
        """
        self._had_before = had_before
        self._admission = Admission(writer.view, self._actor)
        texts = {name: self._admit_file(writer, file) for name, file in self._notes_files.items()}
        if self._actor.is_agent:
            self.kept = self._users_entries_missing_from(texts)
        base = {name: self._without_kept_entries(name, data) for name, data in self._base.items()}
        edited = dict(self._edited)
        edited.update((name, text.encode()) for name, text in texts.items())
        return Versions(base, edited)

    # Before the lock

    def _parse_edited_files(self) -> dict[str, _NotesFile]:
        """Check each file's size and name, and return those that are Markdown.

        Any other file is checked whole, since it has no entries.
        """
        old_names = {new: old for old, new in tree_merge.renames(self._base, self._edited).items()}
        notes_files = {}
        for name, data in self._edited.items():
            check_size(name, len(data))
            before = self._base.get(old_names.get(name, name), b"").decode()
            reasons = path_reasons(name)
            if reasons:
                raise BadInput(
                    f"A file's name does not pass the gate ({', '.join(reasons)}). "
                    "Rename it, then sync."
                )
            after = files.decode(data, name)
            if is_notes_name(name):
                notes_files[name] = _NotesFile.of(Document(name, before), Document(name, after))
            elif procedure.is_file_name(name) and after != before:
                raise BadInput(
                    f"{name} is the text of an entry, which only `retain` and `supersede` write. "
                    "Put it back, then sync."
                )
            elif after != before:
                self._require_harmless(name, whole=after, part=after, before=before)
        return notes_files

    def _check_and_trace(self, file: _NotesFile) -> None:
        """Check the new text of a file that is no entry, and trace each new entry."""
        before = file.before
        after = file.after
        if before.text and Scope.read(before.fields) != Scope.read(after.fields):
            raise BadInput(
                f"{after.name}: the front matter says whose notes these are. "
                "Put it back, then sync."
            )
        problem = file_faults.why_skipped(after.name, after)
        if not before.text and file_faults.is_unclaimed(after.name, after):
            problem = file_faults.why_unclaimed(after)
        if problem:
            raise BadInput(f"{problem} Nothing was synced.")
        if after.head != before.head:
            self._require_harmless(after.name, after.text, after.head.strip(files.BOM), before.head)
        for key, unit in file.new_units.items():
            if not unit.note and key not in file.old_units:
                self._require_harmless(after.name, after.text, unit.text)
            elif unit.note and unit.note.id_in(after.workspace) not in self._base_notes:
                self._trace_new_entry(after, unit)

    def _trace_new_entry(self, document: Document, unit: Unit) -> None:
        if len(self._origin_by_text) >= MAX_NEW:
            raise TooLarge(
                f"One sync takes {MAX_NEW:,} new entries at most. Use `afterwit import` for more."
            )
        text = _content(unit)
        if len(text) > MAX_CHARACTERS:
            place = _file_and_line(document.name, document.text, unit.text)
            raise TooLarge(
                f"{place}: an entry may have {MAX_CHARACTERS:,} characters at most. Split it."
            )
        self._origin_by_text[text] = self._trace(text)

    def _require_harmless(self, name: str, whole: str, part: str, before: str = "") -> None:
        """Refuse a text that is no entry if the policy would hold it: only an entry can wait.

        `part` is that text, `whole` is its file, and lines that are in `before` are not traced.
        """
        if len(part) > MAX_SCREENED:
            raise TooLarge(
                f"{name} is too long to be screened ({MAX_SCREENED:,} characters at most). "
                "Shorten it."
            )
        reasons = list(screen(one_line(part)).reasons)
        reasons += (f"secret:{kind}" for kind in leaks.kinds(part))
        old_lines = set(before.splitlines())
        new_text = one_line(" ".join(line for line in part.splitlines() if line not in old_lines))
        if len(LINK.sub("", new_text).split()) > _MAX_UNTRACED_WORDS:
            # Every project is given the files that are not Markdown, but none is told of them.
            is_global = is_notes_name(name) and not self._is_of_the_project(Document(name, whole))
            reasons += self._reasons_from_origin(new_text, is_global)
        if reasons:
            why = ", ".join(dict.fromkeys(reasons))
            raise BadFile(
                f"{_file_and_line(name, whole, part)} does not pass the gate ({why}), and only a "
                "bullet can be held for review. Nothing was synced. Take it out, then sync."
            )

    def _reasons_from_origin(self, text: str, is_global: bool) -> list[str]:
        """Trace a text in pieces of an entry's size, and return why the policy would hold them."""
        reasons: list[str] = []
        for start in range(0, len(text), MAX_CHARACTERS):
            source = self._trace(text[start : start + MAX_CHARACTERS]).source
            write = WriteFacts(Way.SYNC, self._actor, source, leaves_the_project=is_global)
            reasons += policy.decide(write).reasons
        return reasons

    def _is_of_the_project(self, document: Document) -> bool:
        scope = Scope.read(document.fields)
        return bool(
            self._project and Membership(self._settings.home, self._project).in_reach([scope])
        )

    # Under the lock

    def _admit_file(self, writer: Writer, file: _NotesFile) -> str:
        """Return a file's text with its new entries stamped, and without those that are held."""
        after = file.after
        location = Location(writer.view.settings.drive, after.name, Scope.read(after.fields))
        replacements = units.replacements(file.old_units, file.new_units, file.before.workspace)
        old_keys = {new: old for old, new in replacements.items()}
        parsed_notes = outline.notes_with_parents(after.blocks, all_in_context=True)
        parsed_by_content = {parsed.passage.note.content: parsed for parsed in parsed_notes}
        parent_keys = {unit.parent for unit in file.new_units.values()}

        result = []
        for key, unit in file.new_units.items():
            old = file.old_units.get(old_keys.get(key, key))
            if not unit.note or (old and unit.text == old.text):
                result.append(unit)
                continue
            base_note = self._base_notes.get(location.id_of(unit.note))
            if base_note:
                result.append(self._admit_known_entry(file, unit, base_note))
                continue
            parsed = parsed_by_content.get(unit.note.content)
            stamped = self._admit_new_entry(writer, location, unit, old, parsed)
            if stamped:
                result.append(stamped)
            elif old:  # It stays while its replacement is held.
                result.append(old)
            elif key in parent_keys:  # Its children must not seem to be under the line above.
                result.append(unit.placeholder())

        if result == list(file.new_units.values()):
            return after.text
        newline = files.newline_of(after.text)
        return after.head + units.joined(result, newline, units.neighbours(file.new_units))

    def _admit_known_entry(self, file: _NotesFile, unit: Unit, base_note: Note) -> Unit:
        """Return the line of an entry that was there already, with its protected metadata intact.

        The session may have moved it, or given it other tags.
        """
        assert unit.note
        if unit.note == base_note:
            return unit
        amended = unit.with_metadata(_protected_fields(base_note) | _free_fields(unit.note))
        after = file.after
        self._require_harmless(after.name, after.text, unit.text, unit.text_without_metadata)
        return amended

    def _admit_new_entry(
        self,
        writer: Writer,
        location: Location,
        unit: Unit,
        old: Unit | None,
        parsed: outline.NoteWithParents | None,
    ) -> Unit | None:
        """Return a new entry's line, stamped with its origin. None if the entry is held."""
        replaced = old.note if old else None
        replaced_id = location.id_of(replaced) if replaced else ""
        entry = self._screened(location, unit, replaced, parsed)
        was_retracted = entry.id in self._had_before and bool(writer.lookup.retracted(entry.id))
        entry = self._admission.decided(
            writer.view.anchored(entry),
            Way.SYNC,
            self._origin_by_text[_content(unit)],
            replaces_the_users=bool(replaced and not replaced.is_an_agents),
            was_retracted_meanwhile=was_retracted,
        )
        if entry.is_held and writer.view.with_ids([entry.id], everywhere=True):
            return None  # It is active already, and a hold with its id would hide it.
        if entry.is_held:
            self.held.append(writer.store_held(entry, replaced_id))
            return None
        if writer.lookup.hold(entry.id):  # The user has agreed to it since.
            writer.view.holds.drop(entry)
        copies = writer.view.lines_with_id(entry.id)
        if copies:  # Another session was first, or this one before it was killed.
            entry = entry._replace(note=copies[0].note)
        elif len(self.added) < _COMPARED_FOR_CONFLICTS:
            entry = conflicts.linked(writer.view, entry, ignoring=[replaced_id])
        self.added.append(entry)
        self._replaced_ids.add(replaced_id)
        return unit.with_metadata(entry.note.metadata)

    def _screened(
        self,
        location: Location,
        unit: Unit,
        replaced: Note | None,
        parsed: outline.NoteWithParents | None,
    ) -> Entry:
        """Return a new line as an entry, with what the gate finds in it and around it."""
        assert unit.note
        text = _content(unit)
        origin = self._origin_by_text[text]
        free, reasons = screened(Note("", _free_fields(unit.note)))
        secret_kind = NoteInContext.of(parsed).inside if parsed else ""
        if secret_kind:
            text = f"<masked:{secret_kind}>"
            reasons += (f"secret:{secret_kind}",)
        draft = Draft(text, unit.note.tags, source_session=self._session, origin=origin)
        if replaced:
            entry = draft.screened(location, AGENT.name, replaced.profile, location.id_of(replaced))
        else:
            entry = draft.screened(location, AGENT.name, self._settings.profile)
        is_under_a_heading = parsed and parsed.above not in ((), ("Index",))
        note = Note(entry.note.content, {**free.metadata, **entry.note.metadata})
        note = note.with_fields(context="outline" if is_under_a_heading else "")
        if parsed and is_under_a_heading:  # If it is held, it may be let in somewhere else.
            entry = entry._replace(context=tuple(NoteInContext.of(parsed).context()))
        return entry._replace(note=note, reasons=entry.reasons + reasons)

    def _users_entries_missing_from(self, texts: dict[str, str]) -> list[str]:
        """Return the ids of the user's entries that these files neither have nor replace."""
        present = _notes_by_id([Document(name, text) for name, text in texts.items()])
        accounted_for = present.keys() | self._replaced_ids
        return [
            entry_id
            for entry_id, note in self._base_notes.items()
            if entry_id not in accounted_for and not note.is_an_agents
        ]

    def _without_kept_entries(self, name: str, data: bytes) -> bytes:
        """Return a base file without the entries in `kept`, so that the merge keeps them.

        What the base lacks, the session cannot have deleted. `retract` can delete them, since the
        host asks the user first.
        """
        if not (self.kept and is_notes_name(name)):
            return data
        return units.without(Document(name, data.decode()), set(self.kept)).encode()


def _notes_by_id(documents: list[Document]) -> dict[str, Note]:
    return {
        note.id_in(document.workspace): note for document in documents for note in document.notes()
    }


def _content(unit: Unit) -> str:
    """Return an entry's text, as it reads once the metadata is taken off its line."""
    note = unit.with_metadata({}).note
    return note.content if note else ""


def _protected_fields(note: Note) -> dict[str, str]:
    return {key: value for key, value in note.metadata.items() if key in _PROTECTED_KEYS}


def _free_fields(note: Note) -> dict[str, str]:
    """Return the metadata that a session may set."""
    return {key: value for key, value in note.metadata.items() if key not in _PROTECTED_KEYS}


def _file_and_line(name: str, whole: str, part: str) -> str:
    """Return `name:line` for where a part of a file begins. If it is not found, the line is 1."""
    start = max(whole.find(part), 0)
    line = whole.count("\n", 0, start) + 1
    return f"{name}:{line}"
