"""Searching the project's code."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import click

from afterwit.cli import output
from afterwit.cli.command import COUNT, Call, command
from afterwit.code.operations import DEFAULT_SEARCH_LIMIT, Code, Hit
from afterwit.settings import Settings
from afterwit.workspace import Workspace


@command("search", ignore_unknown_options=True)
@click.argument("query")
@click.option("--limit", type=COUNT, default=DEFAULT_SEARCH_LIMIT, metavar="N", help="At most N files (10).")
def search(call: Call, query: str, limit: int) -> None:
    """Search the project's code, best file first.

    The query is plain words or names, never syntax. The index is brought up to date first.

    \b
    Examples:
      afterwit search "where are refunds rounded"
      afterwit search parseInvoice --limit 3
    """
    code = _code(call)
    hits = code.search(query, limit)
    _report(call, code, [hit.as_json() for hit in hits], (line for hit in hits for line in _shown(hit)))
    if not hits and not call.as_json:
        output.notice("Nothing matches.")


@command("index")
def index(call: Call) -> None:
    """Bring the code index up to date.

    Only what has changed is read again. A search does this by itself.

    \b
    Examples:
      afterwit index
    """
    code = _code(call)
    tally = code.index()
    summary = f"Files in the index: {tally.files:,} ({tally.read:,} read, {tally.removed:,} removed)."
    _report(call, code, tally.as_json(), [summary])


def _code(call: Call) -> Code:
    return Code(Settings.load(call.drive), Workspace.find(call.workspace))


def _report(call: Call, code: Code, data: object, lines: Iterable[str]) -> None:
    for notice in code.notices:
        output.notice(notice)
    call.report(data, lines)


def _shown(hit: Hit) -> Iterator[str]:
    path = output.safe(hit.path).replace("\n", "\\n")
    yield click.style(f"{path}:{hit.line}", fg="cyan")
    for number, line in enumerate(hit.snippet.split("\n"), hit.line):
        yield f"{output.dim(f'{number:>6}')}  {output.safe(line)}".rstrip()
