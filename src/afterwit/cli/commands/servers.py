"""The MCP servers behind afterwit's."""

from __future__ import annotations

import sys
from collections.abc import Iterator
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
    standings = (gateway := _servers(call)).standings()
    call.report(
        [each.as_json() for each in standings],
        (line for each in standings for line in _shown(each)),
    )
    if not (standings or gateway.notices or call.as_json):
        output.notice(
            f'No servers. List them under "mcpServers" in {call.place[0].home / "mcp.json"}.'
        )


@command("trust")
@click.argument("name", default="")
@click.option(
    "--remove", is_flag=True, help="Withdraw the trust in this project's servers, or in NAME."
)
@click.option("--dry-run", is_flag=True, help="Only show what waits.")
def trust(call: Call, name: str, remove: bool, dry_run: bool) -> None:
    """Let this project's servers run, or one withheld tool be offered.

    It shows what that means and, on a terminal, asks. The trust ends when the entry or the description changes.
    """
    gateway = _servers(call)
    if remove:
        names = gateway.distrust(name)
        call.report(
            [{"name": each} for each in names],
            [output.safe(f"No longer trusted: {', '.join(names) or 'none'}.")],
        )
        return
    requests = gateway.requests(name)
    for request in requests:
        click.echo(
            output.safe(f"{request.name}, from {request.origin},\n  {request.what}"),
            err=call.as_json,
        )
    is_given = (
        requests
        and not dry_run
        and (not sys.stdin.isatty() or click.confirm("Trust that?", err=True))
    )
    gateway.trust(requests if is_given else [])
    closing = (
        "Trusted."
        if is_given
        else "Nothing was trusted."
        if requests
        else "Nothing waits for your trust."
    )
    call.report([each.as_json() for each in requests], [closing])


servers.add_command(list_servers)
servers.add_command(trust)


def _servers(call: Call) -> Servers:
    from afterwit.gateway.service import (
        Servers,  # The SDK takes a second to load, which `--help` should not.
    )

    return call.with_notices(Servers(*call.place, call.reader.actor))


def _shown(standing: ServerStatus) -> Iterator[str]:
    state = click.style(standing.state, fg=_COLOURS.get(standing.state))
    yield f"{click.style(output.safe(f'{standing.name:<12}'), bold=True)}  {state}  {output.dim(str(standing.origin))}"
    yield from output.remark(", ".join(standing.tools))
    for offer in standing.withheld:
        yield from output.remark(
            f"Withheld ({', '.join(offer.reasons)}). See `afterwit servers trust {offer.tool.name}`."
        )
    yield from output.remark(standing.error and f"Last error: {standing.error}")
    yield from output.remark(
        "`afterwit servers trust` lets it run; `--dry-run` only shows what."
        * (standing.state == "untrusted")
    )
