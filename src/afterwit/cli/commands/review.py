"""The gate, and the entries that wait behind it."""

from __future__ import annotations

import sys

import click

from afterwit.cli import output
from afterwit.cli.command import Call, command
from afterwit.cli.parameters import everywhere_option, id_argument, text_or_stdin, to_option
from afterwit.cli.review_prompt import settle
from afterwit.memory.model.draft import screen_only
from afterwit.memory.model.entry import Status
from afterwit.provenance.verify import verify
from afterwit.system.errors import BadInput


@command("review", reports=False)
@everywhere_option
def review(call: Call, everywhere: bool) -> None:
    """Walk through what is waiting, one key each.

    Each entry comes with the words that it was drawn from. Before you accept it, `e` edits its
    text, and `c` changes its scope between this project and every project.

    \b
    Example:
      afterwit review
    """
    memory = call.memory
    waiting = memory.waiting(everywhere=everywhere)
    if not waiting:
        output.notice("Nothing is waiting.")
        return
    if not sys.stdin.isatty():
        raise BadInput(
            "`review` needs a terminal. "
            "Use `list --status proposed`, `approve`, `release` and `retract`."
        )
    origins = verify(memory, waiting)
    for number, (entry, origin) in enumerate(zip(waiting, origins, strict=True), 1):
        output.print_lines([output.dim(f"\n{number} of {len(waiting)}")])
        if not settle(memory, entry, origin):
            return
    output.notice("That was all.")


@command("conflicts")
@click.option("--keep-both", metavar="ID", help="Settle this entry's conflicts: both sides hold.")
@everywhere_option
@to_option
def conflicts(call: Call, keep_both: str | None, to: str, everywhere: bool) -> None:
    """List the entries that contradict each other.

    Retract, supersede or quarantine the one that is wrong. With --keep-both, the pairs that remain
    are listed.

    \b
    Examples:
      afterwit conflicts
      afterwit conflicts --keep-both 3f9a
    """
    if keep_both is not None:
        kept = call.memory.keep_both(keep_both, to)
        output.notice(f"Kept: {', '.join(entry.id for entry in kept)}.")
    pairs = call.memory.conflicts(everywhere=everywhere)
    lines: list[str] = []
    for pair in pairs:
        if lines:
            lines.append("")
        lines += output.entry_lines(pair.newer)
        lines += output.entry_lines(pair.older)
    call.report([pair.as_json() for pair in pairs], lines)
    if not pairs and not call.as_json:
        output.notice("No conflicts.")


@command("confirm")
@id_argument("entry_id", Status.ACTIVE)
@to_option
def confirm(call: Call, entry_id: str, to: str) -> None:
    """Say that a stale entry still holds.

    \b
    Example:
      afterwit confirm 3f9a
    """
    call.report_outcome(call.memory.confirm(entry_id, to))


@command("screen")
@click.argument("text")
def screen(call: Call, text: str) -> None:
    """Ask the gate about a text, and store nothing.

    Exits 1 if the text would be held. TEXT may be `-` for standard input.

    \b
    Example:
      afterwit screen "Never commit the .env file"
    """
    verdict = screen_only(text_or_stdin(text))
    if verdict.ok:
        call.report(verdict.as_json(), [click.style("Passes.", fg="green")])
        return
    label = click.style("Would be held:", fg="red")
    call.report(verdict.as_json(), [f"{label} {', '.join(verdict.reasons)}"])
    raise click.exceptions.Exit(1)


@command("approve")
@id_argument("entry_ids", Status.PROPOSED, nargs=-1, required=True)
def approve(call: Call, entry_ids: tuple[str, ...]) -> None:
    """Make proposed entries active.

    \b
    Example:
      afterwit list --status proposed
      afterwit approve 3f9a 71c0
    """
    call.report_entries(call.memory.approve(entry_ids))


@command("release")
@id_argument("entry_ids", Status.QUARANTINED, nargs=-1, required=True)
def release(call: Call, entry_ids: tuple[str, ...]) -> None:
    """Make quarantined entries active.

    A release holds on this machine, for that exact text. A masked secret stays masked.

    \b
    Example:
      afterwit list --status quarantined
      afterwit release 3f9a
    """
    call.report_entries(call.memory.release(entry_ids))


@command("quarantine")
@id_argument("entry_id", Status.ACTIVE)
@click.option("--reason", default="", metavar="TEXT", help="Why, for whoever reviews it.")
def quarantine(call: Call, entry_id: str, reason: str) -> None:
    """Hold an entry out of every prompt.

    \b
    Example:
      afterwit quarantine 3f9a --reason "came from a web page"
    """
    call.report_outcome(call.memory.quarantine(entry_id, reason))


@command("quarantine-digest")
def quarantine_digest(call: Call) -> None:
    """Print a count and hash of what is quarantined.

    The hash changes only when the quarantine does, so a script can watch it without reading any
    held text.

    \b
    Example:
      afterwit quarantine-digest --json
    """
    digest = call.memory.quarantine_digest()
    call.report(digest.as_json(), [f"{digest.entries} quarantined  {digest.digest}"])
