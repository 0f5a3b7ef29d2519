"""Bringing other tools' memories in, and writing ours out."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import click

from afterwit.cli import output
from afterwit.cli.command import Call, command
from afterwit.memory.model.entry import Status
from afterwit.transfer import service
from afterwit.transfer.service import Imported, ImportOptions


@command("import")
@click.argument("path", type=click.Path(path_type=Path, readable=False))
@click.option(
    "--global", "is_global", is_flag=True, help="What names no workspace is for every project."
)
@click.option(
    "--keep-profiles", is_flag=True, help="Show each entry only on machines with its profile."
)
@click.option("--dry-run", is_flag=True, help="Count what would be imported, and store nothing.")
def import_(call: Call, path: Path, **flags: bool) -> None:
    """Bring in another tool's memory.

    PATH is devin-memory's database or export, server-memory's JSONL, the memory or rules of Claude
    Code, Serena, Cline or Cursor, or any Markdown file or folder. It is only read. Every entry
    passes the gate, and a second run changes nothing.

    \b
    Examples:
      afterwit import memory.db --dry-run
      afterwit import ~/.claude/projects
      afterwit import NOTES.md --global
    """
    options = ImportOptions(names_workspace=bool(call.workspace), **flags)
    imported = service.import_from(call.memory, path, options)
    call.report(imported.as_json(), _summary_lines(imported))
    for workspace in imported.counts.absent:
        output.notice(
            f"{workspace} is no project here. Its entries keep that workspace, and show in a "
            "project at that place; `afterwit list --all-workspaces` shows them anywhere."
        )


@command("export")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Write here, not to standard output.",
)
def export(call: Call, out: Path | None) -> None:
    """Write the active entries as devin-memory's JSON Lines.

    Those of every project, or with --workspace those that one project sees.

    \b
    Example:
      afterwit export --out memories.jsonl
    """
    lines = service.export(call.memory, out, everywhere=not call.workspace)
    if out:
        call.report(
            {"exported": len(lines), "file": str(out)},
            [output.safe(f"Exported {len(lines):,} to {out}.")],
        )
    else:
        call.as_json = False  # The lines are the result, and are JSON as they stand.
        call.report(None, lines)


def _summary_lines(imported: Imported) -> Iterator[str]:
    new = imported.counts.new
    known = imported.counts.known
    verb = "Would import" if imported.dry_run else "Imported"
    yield f"{verb} {new.total():,} of {new.total() + known:,} from {imported.format}."
    for status in Status:
        if not new[status]:
            continue
        line = f"{new[status]:>8,} {status.value:<11}"
        if status is not Status.ACTIVE:
            line += output.dim(f"  afterwit list --status {status.value} --all-workspaces")
        yield line.rstrip()
    if known:
        yield f"{known:>8,} known already, and left as they are"
