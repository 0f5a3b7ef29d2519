"""Searching the project's code."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

import click

from afterwit.cli import output
from afterwit.cli.command import Call, command
from afterwit.cli.parameters import COUNT, text_or_stdin
from afterwit.code.hits import Hit, Role
from afterwit.code.service import CodeIndex, IndexCounts
from afterwit.history.paths import why_not
from afterwit.search.model import Model


@command("search", ignore_unknown_options=True)
@click.argument("query")
@click.option(
    "--limit", type=COUNT, metavar="N", help="At most N results (10, and a symbol's definitions)."
)
def search(call: Call, query: str, limit: int | None) -> None:
    """Search the project's code, best file first.

    The query is plain words, a symbol or a whole bug report, never syntax. With `-` it is read
    from standard input. A symbol gives its definitions, and then its callers.

    \b
    Examples:
      afterwit search "where are refunds rounded"
      afterwit search Invoice.parse
      afterwit search - --limit 3 < report.txt
    """
    code = call.with_notices(CodeIndex(call.settings, call.project))
    hits = code.search(text_or_stdin(query), limit)
    call.report([hit.as_json() for hit in hits], chain.from_iterable(map(_hit_lines, hits)))
    if not hits and not call.as_json:
        output.notice("Nothing matches.")


@command("index")
def index(call: Call) -> None:
    """Bring the code index, history and the vectors up to date.

    Only what has changed is read again. A search does this by itself.

    \b
    Example:
      afterwit index
    """
    project = call.project
    has_model = Model.installed(call.settings)
    if has_model and not project:
        counts = IndexCounts(0, 0, 0)
    else:
        counts = call.with_notices(CodeIndex(call.settings, project)).index()
    if not project:
        output.notice("This folder is no project, so it has no code index.")

    data = counts.as_json()
    summary = (
        f"Files in the index: {counts.files:,} ({counts.read:,} read, {counts.removed:,} removed)."
    )
    if has_model:
        with output.progress("Reading notes for their meaning") as progress:
            vectors = call.reader.catch_up(progress)
        data["vectors"] = vectors
        if vectors:
            summary += f" New vectors: {vectors:,}."
    if not why_not(call.settings, project):
        from afterwit.history.service import History

        history = History(call.settings, project, for_an_agent=call.actor.is_agent)
        with output.progress("Reading past sessions for their meaning") as progress:
            past = call.with_notices(history).index(progress)
        data["history"] = past._asdict()
        summary += f"\nIn history: {past.sessions:,} session(s) and {past.commits:,} commit(s)."
    call.report(data, [summary])


def _hit_lines(hit: Hit) -> Iterator[str]:
    path = output.safe(hit.path).replace("\n", "\\n")
    place = f"{path}:{hit.line}" if hit.cell is None else f"{path}, cell {hit.cell}:{hit.line}"
    heading = click.style(place, fg="cyan")
    if hit.symbol:
        relation = "defines" if hit.role is Role.DEFINITION else "in"
        heading += f"  {relation} {output.safe(hit.symbol)}"
    yield heading
    for number, line in enumerate(hit.snippet.split("\n"), hit.line):
        gutter = output.dim(f"{number:>6}")
        yield f"{gutter}  {output.safe(line)}".rstrip()
