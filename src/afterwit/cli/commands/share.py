"""One memory for many sessions, machines and people."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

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
    synced = checkouts.check_out(call.memory, session)
    call.report(synced.as_json(), [output.safe(str(synced.path))])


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
        statuses = remotes.sync_all(call.memory)
        own_drive = statuses[0]
        data = {"revision": own_drive.revision, "drives": [status._asdict() for status in statuses]}
        with_remote = [status for status in statuses if status.url]
        call.report(data, chain.from_iterable(map(_status_lines, with_remote)))
    else:
        synced = checkouts.sync(call.memory, session)
        summary = f"Synced at {synced.revision[:12]}, with {len(synced.added)} new entries."
        call.report(synced.as_json(), [output.safe(f"{summary} {synced.notice}".strip())])


@command("remote")
@click.argument("url", required=False)
@click.option("--unset", is_flag=True, help="Stop syncing. The drive stays as it is.")
def remote(call: Call, url: str | None, unset: bool) -> None:
    """Name the git repository that this drive is synced with.

    It may be empty, or hold another drive, which the next sync joins with this one. Make it
    private.

    \b
    Example:
      afterwit drive remote git@example.com:me/memory.git && afterwit sync
    """
    drives = Drives(call.memory)
    if unset:
        status = drives.forget_remote()
    elif url is None:
        status = drives.listing()[0]
    else:
        status = drives.name_remote(url)
    _report_status(call, status)


@command("clone")
@click.argument("url")
def clone(call: Call, url: str) -> None:
    """Begin this machine's drive as a copy of another, and keep them in sync.

    \b
    Example:
      afterwit drive clone git@example.com:me/memory.git
    """
    _report_status(call, Drives(call.memory).clone(url))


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
    _report_status(call, Drives(call.memory).mount(name, url, is_writable=write))


@command("unmount")
@click.argument("name")
def unmount(call: Call, name: str) -> None:
    """Remove this machine's copy of a mounted drive.

    \b
    Example:
      afterwit drive unmount team
    """
    unmounted = Drives(call.memory).unmount(name)
    call.report(unmounted._asdict(), [f"Unmounted {unmounted.name}."])


@command("list")
def list_drives(call: Call) -> None:
    """Show the drives, and how each stands with its remote.

    \b
    Example:
      afterwit drive list
    """
    statuses = Drives(call.memory).listing()
    lines = chain.from_iterable(map(_status_lines, statuses))
    call.report([status._asdict() for status in statuses], lines)


drive = click.Group(
    "drive",
    [remote, clone, mount, unmount, list_drives],
    help="Remotes, and other people's drives.\n\n\b\nExample:\n  afterwit drive list",
)


def _report_status(call: Call, status: DriveStatus) -> None:
    call.report(status._asdict(), _status_lines(status))


def _status_lines(status: DriveStatus) -> Iterator[str]:
    name = click.style(f"{status.name:<12}", bold=True)
    yield f"{name}  {output.safe(status.url or 'no remote')}"
    facts = [status.path, status.revision[:12]]
    if not status.writable:
        facts.append("read-only")
    if status.unpushed:
        facts.append(f"{status.unpushed} commit(s) for `afterwit sync` to push")
    yield from output.remark(" · ".join(fact for fact in facts if fact))
    if status.error:
        yield from output.remark(f"The last sync failed: {status.error}")
