"""Looking into past sessions, and handing work over."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

import click

from afterwit.cli import output
from afterwit.cli.command import Call, command
from afterwit.cli.parameters import COUNT
from afterwit.history.record import Source, day, shortened
from afterwit.history.search import Hit
from afterwit.past_work import Page, PastWork

_FILES_SHOWN = 3


@command("sessions")
@click.option("--limit", type=COUNT, metavar="N", help="At most N sessions.")
def sessions(call: Call, limit: int | None) -> None:
    """List this project's sessions of all hosts, newest first.

    \b
    Example:
      afterwit sessions --limit 5
    """
    sources = PastWork(call.reader).sessions(limit)
    lines = chain.from_iterable(map(_session_lines, sources))
    call.report([source.as_json() for source in sources], lines)
    if not sources and not call.as_json:
        output.notice("No host has a session of this project.")


@command("history", ignore_unknown_options=True)
@click.argument("query", required=False)
@click.option("--limit", type=COUNT, metavar="N", help="At most N results (5).")
@click.option("--all-workspaces", "everywhere", is_flag=True, help="Every project.")
@click.option("--session", metavar="S", help="Read this session, from where QUERY matches.")
@click.option("--start", type=click.IntRange(0), default=0, metavar="N", help="From message N on.")
def history(
    call: Call,
    query: str | None,
    limit: int | None,
    everywhere: bool,
    session: str | None,
    start: int,
) -> None:
    """Search past sessions and commit messages.

    \b
    Examples:
      afterwit history "did we already try a queue for the thumbnails"
      afterwit history --session claude/24972889 --start 12
    """
    past = PastWork(call.reader)
    if session is not None:
        page = past.read(session, start or past.best_message(query or "", session))
        call.report(page.as_json(), _page_lines(page))
        return
    if query is None or start:
        raise click.UsageError("Give a QUERY to search, or --session to read one.")
    hits = past.search(query, limit, everywhere=everywhere)
    call.report([hit.as_json() for hit in hits], chain.from_iterable(map(_hit_lines, hits)))
    if not hits and not call.as_json:
        output.notice("Nothing matches.")


@command("handoff")
@click.argument("session", default="")
@click.option(
    "--max-tokens", type=COUNT, metavar="N", help="The budget, at 4 bytes a token (1000)."
)
def handoff(call: Call, session: str, max_tokens: int | None) -> None:
    """Print what another agent needs to go on with a session.

    Without SESSION, the latest. It takes no model.

    \b
    Examples:
      afterwit handoff
      afterwit handoff claude/24972889 --max-tokens 2000
    """
    result = PastWork(call.reader).handoff(session, max_tokens)
    call.report(result._asdict(), [output.safe(result.text)])


def _name(source: Source) -> str:
    return click.style(output.safe(source.short_name), fg="cyan")


def _session_lines(source: Source) -> Iterator[str]:
    yield f"{_name(source)}  {day(source.started)}  {output.safe(source.title)}"
    names = list(dict.fromkeys(path.rpartition("/")[2] for path in source.files))
    files = ", ".join(names[:_FILES_SHOWN])
    if len(names) > _FILES_SHOWN:
        files += f" and {len(names) - _FILES_SHOWN} more"
    facts = " · ".join(filter(None, (source.branch, files)))
    if facts:
        yield f"  {output.dim(shortened(facts, 200))}"


def _hit_lines(hit: Hit) -> Iterator[str]:
    where = f"--start {hit.position}" if hit.position else ""
    facts = " · ".join(filter(None, (day(hit.time), hit.project, where)))
    yield f"{_name(hit.source)}  {output.dim(facts)}"
    for line in hit.excerpt.splitlines():
        yield f"  {output.wrapped(line, margin='  ')}"


def _page_lines(page: Page) -> Iterator[str]:
    for turn in page.turns:
        diffs = "".join(f" · afterwit diff {each.checkpoint.id}" for each in turn.checkpoints)
        yield output.dim(f"Turn {turn.number} · {day(turn.messages[0].time)}{diffs}")
        for message in turn.messages:
            speaker = click.style(f"{message.speaker.value}:", bold=True)
            yield f"{speaker} {output.safe(message.text)}".replace("\n", "\n  ")
    if page.next:
        name = page.source.short_name
        yield output.dim(f"More: afterwit history --session {name} --start {page.next}")
