"""Printing.

Results go to standard output, notices to standard error, and no text can act on the terminal.
"""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import click

from afterwit.memory.model.entry import Entry, Status
from afterwit.notes import procedure
from afterwit.system.errors import AfterwitError
from afterwit.system.escape import UNSAFE, escape_unsafe

safe = escape_unsafe
_COLOURS = {
    Status.ACTIVE: "cyan",
    Status.PROPOSED: "yellow",
    Status.QUARANTINED: "red",
    Status.RETRACTED: "magenta",
}
EXIT_INTERRUPTED = 130
MARGIN = " " * 14  # As wide as an id and the gap after it.


def print_json(data: object) -> None:
    """Print a result as JSON, indented on a terminal, and with unsafe characters escaped."""
    indent = 2 if sys.stdout.isatty() else None
    text = json.dumps(data, ensure_ascii=False, indent=indent)
    click.echo(UNSAFE.sub(_json_escape, text))


def _json_escape(match: re.Match[str]) -> str:
    without_quotes = json.dumps(match[0])[1:-1]
    return without_quotes.replace("\x7f", "\\u007f")


def print_lines(lines: Iterable[str]) -> None:
    """Print lines that have been made safe already."""
    text = "\n".join(lines)
    if text:
        click.echo(text)


def notice(text: str) -> None:
    """Print a notice on standard error, with secrets masked."""
    click.echo(dim(_masked(text)), err=True)


def failure(error: AfterwitError, *, as_json: bool) -> None:
    """Print an error. Its message may quote what was typed, so secrets are masked."""
    detail = _masked(str(error))
    if as_json:
        print_json({"error": error.code, "detail": detail})
    else:
        click.echo(f"{click.style('Error:', fg='red', bold=True)} {safe(detail)}", err=True)


def _masked(text: str) -> str:
    from afterwit.screen.masking import mask

    return mask(text)


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a function that moves a bar on standard error. The bar appears at its first call."""
    with ExitStack() as stack:
        bar: Any = None

        def advance(done: int, total: int) -> None:
            nonlocal bar
            if bar is None:
                new_bar = click.progressbar(length=total, label=label, file=sys.stderr)
                bar = stack.enter_context(new_bar)
            bar.update(done - bar.pos)

        yield advance


def usage_error(error: click.UsageError) -> None:
    """Print a command's usage, and what was wrong with the call."""
    if isinstance(error, click.exceptions.NoArgsIsHelpError):
        error.show()
        return
    if error.ctx:
        click.echo(
            f"{error.ctx.get_usage()}\nTry '{error.ctx.command_path} --help' for examples.\n",
            err=True,
        )
    message = error.format_message()
    if message.startswith("Got unexpected extra argument"):
        # click's message would echo words that can be recognised as a secret only in context.
        message = "Too many arguments. Put text that has spaces in quotes."
    failure(AfterwitError(message), as_json=False)


def dim(text: str) -> str:
    return click.style(safe(text), dim=True)


def entry_lines(entry: Entry) -> Iterator[str]:
    """Yield an entry's id and text, and below them what else there is to know."""
    colour = _COLOURS[entry.status]
    text = wrapped(entry.note.content or "(text withheld)")
    yield f"{click.style(entry.id, fg=colour)}  {text}"
    for line in procedure.below_headline(entry.note, entry.text):  # Whoever lets it in sees all.
        yield MARGIN + safe(line.expandtabs(4))
    if entry.context:
        yield MARGIN + click.style(wrapped(f"under: {' › '.join(entry.context)}"), dim=True)
    if not entry.is_active:
        yield MARGIN + click.style(safe(_status_with_reasons(entry)), fg=colour)
    if entry.conflicts_with:
        yield MARGIN + click.style(f"conflicts with {', '.join(entry.conflicts_with)}", fg="yellow")
    if entry.stale:
        yield MARGIN + click.style(safe(f"stale: {entry.stale_reason}"), fg="yellow")
    facts = _facts(entry)
    if facts:
        yield MARGIN + dim(" · ".join(facts))


def _status_with_reasons(entry: Entry) -> str:
    status = entry.status.value
    if entry.reasons:
        return f"{status}: {', '.join(entry.reasons)}".removesuffix(": ")
    if entry.superseded_by:
        return f"{status}: superseded by {entry.superseded_by}"
    return status


def _facts(entry: Entry) -> list[str]:
    """Return where an entry is kept, and those of its metadata that are set."""
    note = entry.note
    labelled_values = (
        ("from ", entry.location.owner),
        ("", entry.location.file),
        ("", note.added),
        ("by ", note.by),
        ("from your words of ", note.said),
        ("supersedes ", note.supersedes),
        ("on ", note.profile),
        ("", " ".join(f"#{tag}" for tag in note.tags)),
    )
    return [label + value for label, value in labelled_values if value]


def remark(text: str) -> list[str]:
    """Return a text as an indented line, or no line if it is empty."""
    if not text:
        return []
    return [MARGIN + wrapped(text)]


def wrapped(text: str, margin: str = MARGIN) -> str:
    """Return a text, safe and wrapped to the terminal. In a pipe it stays one line, for grep."""
    if not sys.stdout.isatty():
        return safe(text)
    import shutil
    import textwrap

    columns = min(shutil.get_terminal_size().columns, 120)
    width = max(40, columns - len(margin))
    lines = textwrap.wrap(safe(text), width, break_long_words=False, break_on_hyphens=False)
    return f"\n{margin}".join(lines)
