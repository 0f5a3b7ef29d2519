"""Adding, correcting and removing entries."""

from __future__ import annotations

import click

from afterwit.cli.command import Call, command, id_argument, tags_option, text_or_stdin, to_option
from afterwit.memory.model.draft import Draft, Origin
from afterwit.memory.model.entry import Status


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

    In a project it is for that project. A secret is masked, and a note with one, or with an instruction aimed at the
    agent, is held for you to review. TEXT may be `-` for standard input.

    \b
    Examples:
      afterwit retain "Deploys go out on Fridays" --tags deploy
      afterwit retain "I prefer short commit subjects" --global
      afterwit retain "Staging has one worker" --file notes/staging.md
    """
    draft = Draft(text_or_stdin(text), tags, is_global, origin=Origin(), **where)
    call.report_outcome(call.memory.with_related(call.memory.retain(draft)))


@command("supersede")
@id_argument("entry_id", Status.ACTIVE)
@click.argument("text")
@tags_option
@to_option
def supersede(call: Call, entry_id: str, text: str, tags: tuple[str, ...], to: str) -> None:
    """Replace an entry, in one commit.

    The new one keeps the place and, unless you give others, the tags of the old. If it is held, the old stays active.

    \b
    Example:
      afterwit supersede 3f9a "Deploys go out on Tuesdays"
    """
    call.report_outcome(call.memory.supersede(entry_id, Draft(text_or_stdin(text), tags, to=to)))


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
