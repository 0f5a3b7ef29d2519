"""What a door can ask: bring a source in, and write the memory out."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from afterwit.memory.model.entry import Status
from afterwit.memory.model.imports import ImportCounts
from afterwit.memory.model.scope import GLOBAL, Scope
from afterwit.memory.service import Memory
from afterwit.system.errors import BadInput
from afterwit.transfer import devin_export, formats


class Choices(NamedTuple):
    """`names_workspace` is whether the project was asked for, and is not just where the command was run."""

    names_workspace: bool = False
    is_global: bool = False
    keep_profiles: bool = False
    dry_run: bool = False


class Imported(NamedTuple):
    format: str
    tally: ImportCounts
    dry_run: bool

    def as_json(self) -> dict[str, object]:
        new, known, absent = self.tally
        return {
            "format": self.format,
            "read": new.total() + known,
            "imported": new.total(),
            **{status.value: new[status] for status in Status},
            "known": known,
            "absent_workspaces": [*absent],
            "dry_run": self.dry_run,
        }


def import_from(memory: Memory, path: Path, choices: Choices) -> Imported:
    if choices.is_global and choices.names_workspace:
        raise BadInput(
            "Entries go to one workspace or are global. Leave out --global or --workspace."
        )
    if path.resolve().is_relative_to(memory.settings.drive):
        raise BadInput(
            f"{path} is in the drive, so it is part of the memory already. Name something outside it."
        )
    here = Scope.read({"workspace": str(memory.project.root)}) if memory.project else GLOBAL
    chosen = GLOBAL if choices.is_global else here if choices.names_workspace else None
    name, records, notices = formats.read(path, here, chosen)
    if not choices.keep_profiles:
        records = [record._replace(profile="") for record in records]
    memory.notices += notices if records else (*notices, f"{path} holds no entries.")
    if unseen := sum(
        record.profile.lower() not in ("", memory.settings.profile) for record in records
    ):
        memory.notices.append(
            f"Of another profile, and shown only after `afterwit config profile NAME`: {unseen:,}."
        )
    return Imported(name, memory.import_records(records, dry_run=choices.dry_run), choices.dry_run)


def export(memory: Memory, out: Path | None, *, everywhere: bool) -> list[str]:
    """The active entries as JSON lines, newest first. They are also written to `out`, if it is given."""
    if out and any(
        out.resolve().is_relative_to(own) for own in (memory.settings.drive, memory.settings.home)
    ):
        raise BadInput(f"{out} is among afterwit's own files. Name a file somewhere else.")
    if out and out.is_file() and not _is_an_export(out):
        raise BadInput(
            f"{out} holds something other than an export, and has been left alone. Name another file."
        )
    lines = [devin_export.line(entry) for entry in memory.entries(everywhere=everywhere)]
    if out:
        out.write_bytes("".join(f"{line}\n" for line in lines).encode())
    return lines


def _is_an_export(file: Path) -> bool:
    with file.open("rb") as opened:
        start = opened.read(100)
    return not start or (start.startswith(b'{"id"') and b'"ts"' in start)
