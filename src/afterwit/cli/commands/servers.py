"""The MCP servers behind afterwit's."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

import click

from afterwit.cli import output
from afterwit.cli.command import Call, command, shared_options

if TYPE_CHECKING:
    from afterwit.gateway.service import Servers, ServerStatus

_COLOURS = {"running": "green", "failed": "red", "untrusted": "yellow"}


@click.group("servers", invoke_without_command=True, params=shared_options())
@click.pass_context
def servers(context: click.Context) -> None:
    """List the MCP servers that afterwit passes on, or trust a project's.

    They are named in ~/.afterwit/mcp.json, or in .afterwit/mcp.json of a project.

    \b
    Examples:
      afterwit servers
      afterwit servers trust
    """
    if not context.invoked_subcommand:
        context.invoke(list_servers)


@command("list")
def list_servers(call: Call) -> None:
    """Start each server, and show its state and tools."""
    gateway = _servers(call)
    statuses = gateway.statuses()
    lines = chain.from_iterable(map(_status_lines, statuses))
    call.report([status.as_json() for status in statuses], lines)
    if not (statuses or gateway.notices or call.as_json):
        file = call.settings.home / "mcp.json"
        output.notice(f'No servers. List them under "mcpServers" in {file}.')


@command("trust")
@click.argument("name", default="")
@click.option(
    "--remove", is_flag=True, help="Withdraw the trust in this project's servers, or in NAME."
)
@click.option("--dry-run", is_flag=True, help="Only show what waits.")
def trust(call: Call, name: str, remove: bool, dry_run: bool) -> None:
    """Let this project's servers run, or one withheld tool be offered.

    It shows what that means and, on a terminal, asks. The trust ends when the entry or the
    description changes.
    """
    gateway = _servers(call)
    if remove:
        names = gateway.distrust(name)
        summary = f"No longer trusted: {', '.join(names) or 'none'}."
        call.report([{"name": withdrawn} for withdrawn in names], [output.safe(summary)])
        return
    requests = gateway.requests(name)
    for request in requests:
        description = f"{request.name}, from {request.origin},\n  {request.what}"
        click.echo(output.safe(description), err=call.as_json)
    if not requests:
        summary = "Nothing waits for your trust."
    elif not dry_run and _user_agrees():
        gateway.trust(requests)
        summary = "Trusted."
    else:
        summary = "Nothing was trusted."
    call.report([request.as_json() for request in requests], [summary])


servers.add_command(list_servers)
servers.add_command(trust)


def _servers(call: Call) -> Servers:
    # The SDK takes a second to load, which `--help` should not.
    from afterwit.gateway.service import Servers

    return call.with_notices(Servers(call.settings, call.project, call.reader.actor))


def _user_agrees() -> bool:
    """Ask on a terminal. Without one, running the command counts as yes."""
    return not sys.stdin.isatty() or click.confirm("Trust that?", err=True)


def _status_lines(status: ServerStatus) -> Iterator[str]:
    name = click.style(output.safe(f"{status.name:<12}"), bold=True)
    state = click.style(status.state, fg=_COLOURS.get(status.state))
    yield f"{name}  {state}  {output.dim(str(status.origin))}"
    yield from output.remark(", ".join(status.tools))
    for offer in status.withheld:
        reasons = ", ".join(offer.reasons)
        yield from output.remark(
            f"Withheld ({reasons}). See `afterwit servers trust {offer.tool.name}`."
        )
    if status.error:
        yield from output.remark(f"Last error: {status.error}")
    if status.state == "untrusted":
        yield from output.remark(
            "`afterwit servers trust` lets it run; `--dry-run` only shows what."
        )
