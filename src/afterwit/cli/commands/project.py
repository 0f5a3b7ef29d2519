"""Which project this is."""

from __future__ import annotations

import click

from afterwit.cli import output
from afterwit.cli.command import Call, command
from afterwit.memory.projects import Projects


@command("project")
@click.option("--link", metavar="NAME", help="Those notes are this project's.")
@click.option(
    "--apart",
    metavar="[NAME]",
    is_flag=False,
    flag_value="",
    help="Those notes are not; without NAME, none that are in doubt.",
)
def project(call: Call, link: str | None, apart: str | None) -> None:
    """Show which notes are this project's, and settle a doubt.

    Notes follow a project that is renamed, moved or forked. Where afterwit cannot tell that from a
    new project, it leaves them out and asks you.

    \b
    Examples:
      afterwit project
      afterwit project --link github.com/acme/shop
    """
    if link is not None and apart is not None:
        raise click.UsageError("--link does not go with --apart.")
    projects = Projects(call.reader)
    if link is not None:
        status = projects.link(link)
    elif apart is not None:
        status = projects.keep_apart(apart)
    else:
        status = projects.status()
    lines = [f"Folder    {status.folder}", f"Origin    {status.origin}"]
    lines += (f"Notes     {name}" for name in status.notes or ["none yet"])
    lines += (f"In doubt  {name}" for name in status.doubtful)
    if status.doubtful:
        lines.append(
            "Settle it with `afterwit project --link NAME`, or `afterwit project --apart`."
        )
    call.report(status._asdict(), map(output.safe, lines))
