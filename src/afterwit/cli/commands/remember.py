"""Adding, correcting and removing entries."""

from __future__ import annotations

import sys

import click

from afterwit.cli import output
from afterwit.cli.command import Call, command
from afterwit.cli.parameters import id_argument, tags_option, text_or_stdin, to_option
from afterwit.memory.model.draft import Draft
from afterwit.memory.model.entry import Entry, Status
from afterwit.memory.model.origin import Origin
from afterwit.memory.policy import Restricted
from afterwit.system.errors import BadInput, Declined


@command("retain")
@click.argument("text")
@tags_option
@click.option("--global", "is_global", is_flag=True, help="For every project, not only this one.")
@click.option("--file", default="", metavar="PATH", help="A Markdown file in the drive.")
@click.option(
    "--to",
    default="",
    metavar="project|drive|NAME",
    help="The project's notes, your drive, or a mounted one.",
)
@click.option(
    "--source-session", default="", metavar="S", help="The agent session that learned it."
)
@click.option(
    "--source-rowid", default="", metavar="R", help="The row of that session's transcript."
)
def retain(call: Call, text: str, tags: tuple[str, ...], is_global: bool, **where: str) -> None:
    """Screen a note and store it.

    In a project it is for that project. A secret is masked, and a note with one, or with an
    instruction aimed at the agent, is held for you to review. TEXT may be `-` for standard input.
    A text of several lines is kept whole, in a file that its first line links to.

    \b
    Examples:
      afterwit retain "Deploys go out on Fridays" --tags deploy
      afterwit retain "I prefer short commit subjects" --global
      afterwit retain "Staging has one worker" --file notes/staging.md
    """
    draft = Draft(text_or_stdin(text), tags, is_global, origin=Origin(), **where)
    outcome = call.memory.retain(draft)
    call.report_outcome(call.memory.with_related(outcome))


@command("supersede")
@id_argument("entry_id", Status.ACTIVE)
@click.argument("text")
@tags_option
@to_option
def supersede(call: Call, entry_id: str, text: str, tags: tuple[str, ...], to: str) -> None:
    """Replace an entry, in one commit.

    The new one keeps the place and, unless you give others, the tags of the old. If it is held,
    the old stays active.

    \b
    Example:
      afterwit supersede 3f9a "Deploys go out on Tuesdays"
    """
    draft = Draft(text_or_stdin(text), tags, to=to)
    call.report_outcome(call.memory.supersede(entry_id, draft))


@command("retract")
@id_argument("entry_id", Status.ACTIVE)
@to_option
def retract(call: Call, entry_id: str, to: str) -> None:
    """Remove an entry.

    \b
    Example:
      afterwit retract 3f9a
    """
    call.report_outcome(call.memory.retract(entry_id, to))


@command("restore")
@id_argument("entry_id", Status.RETRACTED)
def restore(call: Call, entry_id: str) -> None:
    """Bring back a retracted or superseded entry.

    \b
    Example:
      afterwit list --status retracted
      afterwit restore 3f9a
    """
    call.report_outcome(call.memory.restore(entry_id))


@command("purge")
@id_argument("entry_id", Status.RETRACTED)
@click.option("--yes", is_flag=True, help="Do not ask first.")
def purge(call: Call, entry_id: str, yes: bool) -> None:
    """Remove a secret or a lie for good, with its history.

    It rewrites the drive's git history, clears caches and logs, and says what to do about the
    remote. Nothing brings the entry back, and its text cannot be retained again.

    \b
    Example:
      afterwit purge 3f9a --yes
    """
    from afterwit.sharing import purge as purging

    call.memory.require(Restricted.PURGE)
    if not yes:
        entry = call.memory.entry(entry_id)
        _confirm_purge(entry)
        entry_id = entry.id
    result = purging.purge(call.memory, entry_id)
    call.report(result.as_json(), [f"Purged {result.id}.", *map(output.safe, result.steps)])


def _confirm_purge(entry: Entry) -> None:
    """Show the entry and ask. Raise unless the user says yes."""
    if not sys.stdin.isatty():
        raise BadInput(
            "A purge cannot be taken back, and there is no terminal to ask in. Add --yes."
        )
    for line in output.entry_lines(entry):
        click.echo(line, err=True)
    if not click.confirm("Rewrite the drive's history without this entry?", err=True):
        raise Declined("Nothing was changed.")
