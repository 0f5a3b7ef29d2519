"""The two operations: import a source into the memory, and export the memory."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from afterwit.memory import policy
from afterwit.memory.model.entry import Status
from afterwit.memory.model.imports import ImportCounts
from afterwit.memory.model.scope import GLOBAL, Scope
from afterwit.memory.service import Memory
from afterwit.system.errors import BadInput
from afterwit.transfer import devin_export, formats
from afterwit.transfer.reading import Reading


class ImportOptions(NamedTuple):
    """What the user asked of an import."""

    names_workspace: bool = False  # The project was named, and is not just the current folder.
    is_global: bool = False
    keep_profiles: bool = False
    dry_run: bool = False


class Imported(NamedTuple):
    """What an import did, or in a dry run would do."""

    format: str
    counts: ImportCounts
    dry_run: bool

    def as_json(self) -> dict[str, object]:
        new = self.counts.new
        return {
            "format": self.format,
            "read": new.total() + self.counts.known,
            "imported": new.total(),
            **{status.value: new[status] for status in Status},
            "known": self.counts.known,
            "absent_workspaces": list(self.counts.absent),
            "dry_run": self.dry_run,
        }


def import_from(memory: Memory, path: Path, options: ImportOptions) -> Imported:
    """Read a file or folder in any known format, and add what is new in it to the memory."""
    if options.is_global and options.names_workspace:
        raise BadInput(
            "Entries go to one workspace or are global. Leave out --global or --workspace."
        )
    if path.resolve().is_relative_to(memory.settings.drive):
        raise BadInput(
            f"{path} is in the drive, so it is part of the memory already. "
            "Name something outside it."
        )
    reading = _read(memory, path, options)
    records = reading.records
    if not options.keep_profiles:
        records = [record._replace(profile="") for record in records]

    memory.notices += reading.notices
    if not records:
        memory.notices.append(f"{path} holds no entries.")
    shown_profiles = ("", memory.settings.profile)
    hidden = [record for record in records if record.profile.lower() not in shown_profiles]
    if hidden:
        memory.notices.append(
            "Of another profile, and shown only after `afterwit config profile NAME`: "
            f"{len(hidden):,}."
        )
    counts = memory.import_records(records, dry_run=options.dry_run)
    return Imported(reading.format, counts, options.dry_run)


def export(memory: Memory, out: Path | None, *, everywhere: bool) -> list[str]:
    """Return the active entries as JSON lines, newest first. Write them to `out` too, if given."""
    if out:
        _require_safe_to_write(memory, out)
    everywhere = everywhere and policy.reaches_every_project(memory.actor)
    lines = [devin_export.line(entry) for entry in memory.entries(everywhere=everywhere)]
    if out:
        out.write_bytes("".join(f"{line}\n" for line in lines).encode())
    return lines


def _read(memory: Memory, path: Path, options: ImportOptions) -> Reading:
    here = GLOBAL
    if memory.project:
        here = Scope.read({"workspace": str(memory.project.root)})
    if options.is_global:
        return formats.read(path, here, chosen=GLOBAL)
    if options.names_workspace:
        return formats.read(path, here, chosen=here)
    return formats.read(path, here, chosen=None)


def _require_safe_to_write(memory: Memory, out: Path) -> None:
    own_folders = (memory.settings.drive, memory.settings.home)
    if any(out.resolve().is_relative_to(folder) for folder in own_folders):
        raise BadInput(f"{out} is among afterwit's own files. Name a file somewhere else.")
    if out.is_file() and not _is_an_export(out):
        raise BadInput(
            f"{out} holds something other than an export, and has been left alone. "
            "Name another file."
        )


def _is_an_export(file: Path) -> bool:
    """Return whether a file is empty, or begins as an export does."""
    with file.open("rb") as opened:
        start = opened.read(100)
    return not start or (start.startswith(b'{"id"') and b'"ts"' in start)
