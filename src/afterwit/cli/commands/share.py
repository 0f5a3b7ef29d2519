"""One memory for many sessions, machines and people."""

from __future__ import annotations

from collections.abc import Iterator

import click

from afterwit.cli import output
from afterwit.cli.command import Call, command
from afterwit.memory.drives import Drives, DriveStatus
from afterwit.sharing import checkouts, remotes


@command("checkout")
@click.option(
    "--session", required=True, metavar="S", help="The session's id, or any name that it keeps to."
)
def checkout(call: Call, session: str) -> None:
    """Give a session its own copy of the drive to edit.

    Prints the copy's path. Asking again brings it up to date.

    \b
    Example:
      cd "$(afterwit checkout --session cache-agent)"
    """
    made = checkouts.check_out(call.memory, session)
    call.report(made.as_json(), [output.safe(str(made.path))])


@command("sync")
@click.option("--session", metavar="S", help="That session's checkout, with the drive.")
def sync(call: Call, session: str | None) -> None:
    """Merge a checkout with the drive, or the drives with their remotes.

    \b
    Examples:
      afterwit sync
      afterwit sync --session cache-agent
    """
    if session is None:
        standings = remotes.sync_all(call.memory)
        data = {"revision": standings[0].revision, "drives": [each._asdict() for each in standings]}
        call.report(data, (line for each in standings if each.url for line in _shown(each)))
    else:
        synced = checkouts.sync(call.memory, session)
        summary = f"Synced at {synced.revision[:12]}, with {len(synced.added)} new entries. {synced.notice}"
        call.report(synced.as_json(), [output.safe(summary.strip())])


@command("remote")
@click.argument("url", required=False)
@click.option("--unset", is_flag=True, help="Stop syncing. The drive stays as it is.")
def remote(call: Call, url: str | None, unset: bool) -> None:
    """Name the git repository that this drive is synced with.

    It may be empty, or hold another drive, which the next sync joins with this one. Make it private.

    \b
    Example:
      afterwit drive remote git@example.com:me/memory.git && afterwit sync
    """
    drives = Drives(call.memory)
    _report(
        call,
        drives.forget_remote()
        if unset
        else drives.listing()[0]
        if url is None
        else drives.name_remote(url),
    )


@command("clone")
@click.argument("url")
def clone(call: Call, url: str) -> None:
    """Begin this machine's drive as a copy of another, and keep them in sync.

    \b
    Example:
      afterwit drive clone git@example.com:me/memory.git
    """
    _report(call, Drives(call.memory).clone(url))


@command("mount")
@click.argument("name")
@click.argument("url")
@click.option("--write", is_flag=True, help="Let `--to NAME` write there.")
def mount(call: Call, name: str, url: str, write: bool) -> None:
    """Add a colleague's or a team's drive.

    \b
    Example:
      afterwit drive mount team git@example.com:acme/memory.git --write
    """
    _report(call, Drives(call.memory).mount(name, url, is_writable=write))


@command("unmount")
@click.argument("name")
def unmount(call: Call, name: str) -> None:
    """Remove this machine's copy of a mounted drive.

    \b
    Example:
      afterwit drive unmount team
    """
    gone = Drives(call.memory).unmount(name)
    call.report(gone._asdict(), [f"Unmounted {gone.name}."])


@command("list")
def list_drives(call: Call) -> None:
    """Show the drives, and how each stands with its remote.

    \b
    Example:
      afterwit drive list
    """
    standings = Drives(call.memory).listing()
    call.report(
        [each._asdict() for each in standings],
        (line for each in standings for line in _shown(each)),
    )


drive = click.Group(
    "drive",
    [remote, clone, mount, unmount, list_drives],
    help="Remotes, and other people's drives.\n\n\b\nExample:\n  afterwit drive list",
)


def _report(call: Call, standing: DriveStatus) -> None:
    call.report(standing._asdict(), _shown(standing))


def _shown(standing: DriveStatus) -> Iterator[str]:
    yield f"{click.style(f'{standing.name:<12}', bold=True)}  {output.safe(standing.url or 'no remote')}"
    unpushed = standing.unpushed and f"{standing.unpushed} commit(s) for `afterwit sync` to push"
    facts = (standing.path, standing.revision[:12], not standing.writable and "read-only", unpushed)
    yield from output.remark(" · ".join(fact for fact in facts if fact))
    yield from output.remark(standing.error and f"The last sync failed: {standing.error}")
