"""Reading the memory."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from datetime import datetime
from itertools import chain
from typing import TYPE_CHECKING

import click

from afterwit import briefing
from afterwit.cli import output
from afterwit.cli.command import Call, command
from afterwit.cli.parameters import COUNT, everywhere_option, id_argument, tags_option
from afterwit.memory.model.entry import Status
from afterwit.memory.reader import DEFAULT_RECALL_LIMIT
from afterwit.system import programs
from afterwit.system.errors import BadInput

if TYPE_CHECKING:
    from afterwit.memory.model.event import Event
    from afterwit.memory.model.notes_file import Page

_STATUSES = click.Choice([status.value for status in Status], case_sensitive=False)


@command("recall", ignore_unknown_options=True)
@click.argument("query")
@tags_option
@click.option(
    "--limit",
    type=COUNT,
    default=DEFAULT_RECALL_LIMIT,
    metavar="N",
    help="At most N (10). Above 10, weak matches come too.",
)
@everywhere_option
@click.option("--keywords", is_flag=True, help="By keywords alone, without loading the model.")
def recall(
    call: Call, query: str, tags: tuple[str, ...], limit: int, everywhere: bool, keywords: bool
) -> None:
    """Search the active entries, by words and by meaning.

    The query is plain words, never syntax. With --tags, an entry must have one of them.

    \b
    Examples:
      afterwit recall "when do we deploy"
      afterwit recall src/app.py --tags build,ci --limit 3
    """
    entries = call.reader.recall(query, tags, limit, everywhere=everywhere, keywords_only=keywords)
    call.report_entries(entries, if_none="Nothing matches.")


@command("list")
@click.option("--status", type=_STATUSES, default="active", help="Active unless given.")
@tags_option
@click.option("--limit", type=COUNT, metavar="N", help="Only the newest N.")
@everywhere_option
def list_entries(
    call: Call, status: str, tags: tuple[str, ...], limit: int | None, everywhere: bool
) -> None:
    """List entries, newest first.

    \b
    Examples:
      afterwit list --tags deploy
      afterwit list --status quarantined --all-workspaces
    """
    entries = call.memory.entries(Status(status), tags, limit, everywhere=everywhere)
    where = "" if everywhere else " here"
    call.report_entries(entries, if_none=f"No {status} entries{where}.")


@command("prime")
@click.option(
    "--max-tokens", type=COUNT, metavar="N", help="Only the notes, in N tokens of 4 bytes."
)
def prime(call: Call, max_tokens: int | None) -> None:
    """Print what a new session is told.

    \b
    Example:
      afterwit prime --max-tokens 500
    """
    text = briefing.preview(call.reader, max_tokens)
    call.report({"text": text}, [output.safe(text)])


@command("memory")
@click.option(
    "--edit", is_flag=True, help="Open the file that takes this project's writes in your editor."
)
def memory(call: Call, edit: bool) -> None:
    """Show what is known about this project, by file.

    \b
    Examples:
      afterwit memory
      afterwit memory --edit
    """
    if edit:
        _edit_notes(call)
    pages = call.memory.pages()
    call.report([page._asdict() for page in pages], chain.from_iterable(map(_page_lines, pages)))
    if not pages and not call.as_json:
        output.notice(
            "Nothing is known about this project yet. `afterwit list` shows the global entries too."
        )


@command("log")
@id_argument("entry_id", Status.ACTIVE, required=False)
@click.option("--limit", type=COUNT, metavar="N", help="Only the newest N.")
@everywhere_option
def log(call: Call, entry_id: str | None, limit: int | None, everywhere: bool) -> None:
    """Show what changed, when and by whom.

    \b
    Examples:
      afterwit log --limit 20
      afterwit log 3f9a
    """
    events = call.memory.log(entry_id, limit, everywhere=everywhere)
    call.report([event.as_json() for event in events], map(_event_line, events))
    if not events and not call.as_json:
        output.notice("Nothing has changed yet.")


def _edit_notes(call: Call) -> None:
    has_editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not sys.stdin.isatty() and not has_editor:
        raise BadInput(
            "There is no terminal to open an editor in. Set EDITOR, or open the file yourself."
        )
    try:
        with programs.keeping_to_path():
            click.edit(filename=str(call.memory.file_to_edit()))
    except click.ClickException as error:
        raise BadInput(f"{error.message}. Check VISUAL and EDITOR.") from None
    call.memory.file_to_edit()  # Commits what was typed.


def _page_lines(page: Page) -> Iterator[str]:
    yield click.style(f"==> {output.safe(page.path)}", bold=True)
    yield output.safe(page.text.lstrip("\ufeff")).rstrip() + "\n"


def _event_line(event: Event) -> str:
    when = event.time
    if when.endswith("+00:00"):
        when = f"{datetime.fromisoformat(when).astimezone():%Y-%m-%d %H:%M}"
    sign = click.style("-", fg="red") if event.is_removal else click.style("+", fg="green")
    about = output.dim(f"{when:<16}  {event.action:<10}  {event.by or event.author:<5}")
    text = output.safe(event.entry.note.content or "(text withheld)")
    return f"{about}  {sign} {click.style(event.entry.id, fg='cyan')}  {text}"
