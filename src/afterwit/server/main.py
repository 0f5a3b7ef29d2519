"""The `afterwit-mcp` program: its options, and its start."""

from __future__ import annotations

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from afterwit import hosts
from afterwit.config.settings import Settings
from afterwit.system import collector
from afterwit.system.errors import AfterwitError


@click.command()
@click.option("--drive", metavar="PATH", help="The drive, if not the configured one.")
@click.option(
    "--workspace",
    metavar="PATH",
    help="The project, if not the one that the host names or starts the server in.",
)
@click.option(
    "--plugin",
    type=click.Choice(hosts.NAMES),
    help="The host whose plugin starts it. If that is set up too, this offers no tools.",
)
@click.option(
    "--db",
    type=click.Path(path_type=Path),
    envvar="DEVIN_MEMORY_DB",
    metavar="FILE",
    help="A database of devin-memory's to import. It is left untouched.",
)
def main(drive: str | None, workspace: str | None, plugin: str | None, db: Path | None) -> None:
    """Serve afterwit's tools to an agent host over stdio.
    `afterwit setup` has the host start it.
    """
    with collector.sparing_imports():
        import anyio

        from afterwit.server.serving import ToolServer, serve_nothing
    if plugin and hosts.named(plugin).is_set_up():
        anyio.run(serve_nothing)
        return
    with ThreadPoolExecutor(1) as beside:  # A host gives a server only seconds to start.
        importing = beside.submit(_import_of(db.expanduser(), drive)) if db else None
        anyio.run(ToolServer(drive, workspace, importing).serve)


def _import_of(file: Path, drive: str | None) -> Callable[[], None]:
    """Return the work of taking a database in. Refuse at once a file that is none."""
    from afterwit.transfer import takeover

    if not file.exists():
        print(f"There is no {file}, so nothing is imported.", file=sys.stderr)
    try:
        takeover.require_readable(file)
    except AfterwitError as error:
        raise click.ClickException(str(error)) from None
    return lambda: takeover.take_in(Settings.load(drive), file)
