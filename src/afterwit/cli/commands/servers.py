"""The MCP servers behind afterwit's."""

from __future__ import annotations

import sys
import threading
import webbrowser
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING

import click

from afterwit.cli import output
from afterwit.cli.command import Call, command, shared_options
from afterwit.screen.masking import mask
from afterwit.system.errors import BadInput, Declined

if TYPE_CHECKING:
    from afterwit.gateway.lists import Lists
    from afterwit.gateway.moving.candidates import Candidate
    from afterwit.gateway.service import Servers, ServerStatus

_COLOURS = {"running": "green", "failed": "red", "untrusted": "yellow"}


@click.group("servers", invoke_without_command=True, params=shared_options())
@click.pass_context
def servers(context: click.Context) -> None:
    """List, add and trust the MCP servers that afterwit passes on.

    They are named in ~/.afterwit/mcp.json, or in .afterwit/mcp.json of a project.

    \b
    Examples:
      afterwit servers
      afterwit servers add fetch -- uvx mcp-server-fetch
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
        output.notice(f"No servers. `afterwit servers add` lists one in {file}.")


@command("add")
@click.argument("name")
@click.argument("words", metavar="[URL | -- COMMAND...]", nargs=-1)
@click.option("--url", help="The address of a Streamable HTTP server.")
@click.option("--env", "-e", multiple=True, metavar="NAME=VALUE", help="A variable for a command.")
@click.option("--header", "-H", multiple=True, metavar="NAME:VALUE", help="A header for a URL.")
@click.option("--cwd", default="", metavar="PATH", help="The folder that a command starts in.")
@click.option("--project", is_flag=True, help="List it in this project, and not for all of them.")
def add(
    call: Call,
    name: str,
    words: tuple[str, ...],
    url: str | None,
    env: tuple[str, ...],
    header: tuple[str, ...],
    cwd: str,
    project: bool,
) -> None:
    """List a server. All else in the file stays as it is.

    \b
    Examples:
      afterwit servers add fetch -- uvx mcp-server-fetch
      afterwit servers add db --env 'DB_PASS=${DB_PASS}' -- db-server --read-only
      afterwit servers add tickets https://mcp.example.com/mcp
    """
    from afterwit.gateway.lists import NewServer

    lists = _lists(call)
    if url is not None:
        if "://" not in url:
            raise BadInput("--url takes an http or https address.")
        words = (url, *words)
    new = NewServer(name, words, _pairs("--env", env, "="), _pairs("--header", header, ":"), cwd)
    added = lists.add(new, to_project=project)
    lines = [f"Added {name} to {added.origin}. `afterwit servers` tries it."]
    if added.guest_of:
        lines.append("It may run a project's code, so others need `afterwit servers trust` first.")
    call.report({"name": name, "origin": str(added.origin)}, map(output.safe, lines))


@command("remove")
@click.argument("name")
@click.option("--project", is_flag=True, help="Take it off this project's list, and not yours.")
def remove_server(call: Call, name: str, project: bool) -> None:
    """Take a server off its list, and forget its trust and its login."""
    origins = _lists(call).remove(name, from_project=project)
    summary = f"Removed {name} from {' and '.join(map(str, origins))}."
    call.report({"name": name, "origin": str(origins[0])}, [output.safe(summary)])


@command("import")
@click.option("--dry-run", is_flag=True, help="Only show which could move.")
@click.option("--yes", is_flag=True, help="Do not ask. Without a terminal, this is needed.")
def import_servers(call: Call, dry_run: bool, yes: bool) -> None:
    """Move the servers that your hosts list to afterwit's list, so that every host has them.

    Each is started first, and stays where it is unless all that it offers comes through.
    `afterwit setup --remove` puts them back.
    """
    from afterwit.gateway.moving import bringing, candidates

    found = candidates.find(call.settings.home, call.project)
    movable = [candidate.name for candidate in found if not candidate.obstacle]
    outcome = "could move, if it starts"
    if movable and not dry_run:
        _lists(call)  # An agent is refused before any question.
        if yes or _user_agrees(output.safe(f"Move {', '.join(movable)} to afterwit?")):
            found = bringing.bring(call.settings.home, call.project, call.actor, found)
            outcome = "moved"
    lines = [_candidate_line(candidate, outcome) for candidate in found]
    data = [candidate.as_json() for candidate in found]
    call.report(data, lines or ["The hosts that are set up list no other server."])


@command("trust")
@click.argument("name", default="")
@click.option(
    "--remove", is_flag=True, help="Withdraw the trust in this project's servers, or in NAME."
)
@click.option("--dry-run", is_flag=True, help="Only show what waits.")
@click.option("--yes", is_flag=True, help="Do not ask. Without a terminal, this is needed.")
def trust(call: Call, name: str, remove: bool, dry_run: bool, yes: bool) -> None:
    """Let this project's servers run, or one withheld tool be offered.

    It shows what that means, and asks. The trust ends when the entry or the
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
    elif not dry_run and (yes or _user_agrees("Trust that?")):
        gateway.trust(requests)
        summary = "Trusted."
    else:
        summary = "Nothing was trusted."
    call.report([request.as_json() for request in requests], [summary])


@command("login")
@click.argument("name")
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
def log_in(call: Call, name: str, no_browser: bool) -> None:
    """Log in to a server that uses OAuth, in your browser."""

    def show(page: str) -> None:
        click.echo(f"Log in on this page:\n{output.safe(page)}", err=True)
        if not no_browser:
            # In a thread, since for some browsers this returns only when they are closed.
            threading.Thread(target=webbrowser.open, args=[page], daemon=True).start()

    _servers(call).log_in(name, show)
    call.report({"name": name, "logged_in": True}, [output.safe(f"Logged in to {name}.")])


@command("logout")
@click.argument("name")
def log_out(call: Call, name: str) -> None:
    """Delete the tokens of a server's login."""
    had_a_login = _servers(call).log_out(name)
    summary = f"Logged out of {name}." if had_a_login else f"There was no login to {name}."
    call.report({"name": name, "logged_in": False}, [output.safe(summary)])


for subcommand in (list_servers, add, remove_server, import_servers, trust, log_in, log_out):
    servers.add_command(subcommand)


def _lists(call: Call) -> Lists:
    from afterwit.gateway.lists import Lists

    return Lists(call.settings.home, call.project, call.actor)


def _pairs(option: str, values: Sequence[str], separator: str) -> dict[str, str]:
    pairs = {}
    for value in values:
        name, found, rest = value.partition(separator)
        if not found or len(name.split()) != 1:
            raise BadInput(f"{option} takes NAME{separator}VALUE.")
        pairs[name.strip()] = rest.strip() if separator == ":" else rest
    return pairs


def _candidate_line(candidate: Candidate, outcome: str) -> str:
    if candidate.obstacle:
        outcome = f"stays: {candidate.obstacle}"
    return output.safe(mask(f"{candidate.name} ({', '.join(candidate.hosts)}) {outcome}."))


def _servers(call: Call) -> Servers:
    # The SDK takes a second to load, which `--help` should not.
    from afterwit.gateway.service import Servers

    return call.with_notices(Servers(call.settings, call.project, call.reader.actor))


def _user_agrees(question: str) -> bool:
    if not sys.stdin.isatty():
        raise Declined("Nothing was changed: asking needs a terminal. To say yes, add --yes.")
    return click.confirm(question, err=True)


def _status_lines(status: ServerStatus) -> Iterator[str]:
    name = click.style(output.safe(f"{status.name:<12}"), bold=True)
    state = click.style(status.state, fg=_COLOURS.get(status.state))
    yield f"{name}  {state}  {output.dim(str(status.origin))}"
    yield from output.remark(", ".join(status.tools))
    if status.prompts:
        yield from output.remark(f"Prompts: {', '.join(offer.name for offer in status.prompts)}")
    if status.resource_count:
        yield from output.remark(f"Resources: {status.resource_count:,}")
    for cause in status.left_out:
        yield from output.remark(f"Left out: {cause}")
    for offer in status.withheld:
        reasons = ", ".join(offer.reasons)
        yield from output.remark(
            f"Withheld ({reasons}). See `afterwit servers trust {offer.name}`."
        )
    if status.error:
        yield from output.remark(f"Last error: {status.error}")
    if status.state == "untrusted":
        yield from output.remark(
            "`afterwit servers trust` lets it run; `--dry-run` only shows what."
        )
