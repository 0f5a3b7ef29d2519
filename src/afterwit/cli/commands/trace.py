"""Where entries came from, and lessons from past sessions."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import click

from afterwit.cli import output
from afterwit.cli.command import Call, command
from afterwit.cli.parameters import id_argument
from afterwit.memory.model.entry import Status
from afterwit.memory.model.use import Use
from afterwit.provenance import verify as checking
from afterwit.provenance.extract import extract as extract_lessons

_FILE = click.Path(path_type=Path)
_database_option = click.option(
    "--sessions-db", "database", type=_FILE, help="Devin's or OpenCode's database."
)
_COLOURS = {checking.VERIFIED: "green", checking.UNSUPPORTED: "red", checking.MISSING: "red"}


@command("extract")
@click.argument("session", default="")
@click.option("--latest", is_flag=True, help="This project's latest session.")
@click.option("--all", "every", is_flag=True, help="Every past session of this project.")
@click.option(
    "--transcript", type=_FILE, help="The transcript, if it is not where its host keeps it."
)
@_database_option
@click.option("--auto-approve", is_flag=True, help="Make active those that pass the gate.")
def extract(
    call: Call, session: str, transcript: Path | None, database: Path | None, **options: bool
) -> None:
    """Propose what you plainly stated as lasting in a session.

    Such as "From now on…" or "We decided…". It uses no model; a dream with one finds far more.
    SESSION is HOST/ID, or the id alone.

    \b
    Example:
      afterwit extract --latest && afterwit review
    """
    entries = extract_lessons(call.memory, session, transcript or database, **options)
    call.report_entries(entries, if_none="No new lessons were stated plainly.")


@command("verify")
@id_argument("entry_id", Status.ACTIVE, required=False)
@_database_option
def verify(call: Call, entry_id: str | None, database: Path | None) -> None:
    """Check entries against the transcripts that they came from.

    Without ID, all that are active here.

    \b
    Example:
      afterwit verify 3f9a
    """
    if entry_id is None:
        verdicts = checking.verify(call.memory, call.memory.entries(), database)
        call.report([verdict._asdict() for verdict in verdicts], map(_verdict_line, verdicts))
    else:
        (verdict,) = checking.verify(call.memory, [call.memory.entry(entry_id)], database)
        call.report(verdict._asdict(), [_verdict_line(verdict)])


@command("why")
@id_argument("entry_id", Status.ACTIVE)
def why(call: Call, entry_id: str) -> None:
    """Show an entry's origin and history.

    \b
    Example:
      afterwit why 3f9a
    """
    explanation = checking.why(call.memory, entry_id)
    call.report(explanation.as_json(), _explanation_lines(explanation))


@command("revoke")
@click.option("--session", required=True, metavar="S", help="HOST/ID, the id alone, or latest.")
@click.option("--readmit", is_flag=True, help="Let it back into history. Its entries stay held.")
def revoke(call: Call, session: str, readmit: bool) -> None:
    """Quarantine all that one agent session taught.

    The session leaves history too.

    \b
    Example:
      afterwit revoke --session claude/24972889-9fee-4d3a-8e53-e858668cfec0
    """
    from afterwit import past_work

    if readmit:
        names = past_work.readmit(call.reader, session)
        call.report(names, [output.safe(f"{name} is back in history.") for name in names])
        return
    entries, names = past_work.revoke(call.memory, session)
    call.report_entries(entries, if_none="No entry came from that session.")
    if not call.as_json:
        output.notice(f"Taken out of history: {', '.join(names) or 'nothing has that name'}.")


def _verdict_line(verdict: checking.Verdict) -> str:
    return f"{click.style(verdict.id, fg='cyan')}  {_verdict_text(verdict)}"


def _verdict_text(verdict: checking.Verdict) -> str:
    if verdict.verdict == checking.CONCLUDED:
        evidence = "  by the agent; nothing else in the session says it"
    elif verdict.quote:
        evidence = f"  {verdict.role}: “{verdict.quote}”"
    else:
        evidence = f"  {verdict.role}".rstrip()
    label = click.style(verdict.verdict, fg=_COLOURS.get(verdict.verdict))
    return label + output.wrapped(evidence)


def _explanation_lines(explanation: checking.Explanation) -> Iterator[str]:
    yield from output.entry_lines(explanation.entry)
    yield ""
    session, row = explanation.entry.note.source
    if session and row:
        yield f"Source   {output.safe(session)}, row {output.safe(row)}"
    elif session:
        yield f"Source   {output.safe(session)}"
    yield f"Origin   {_verdict_text(explanation.origin)}"
    yield f"Use      {_use_text(explanation.use)}"
    for event in explanation.history:
        change = f"{event.time[:10]}  {event.action}  {event.by or event.author}"
        yield f"History  {output.safe(change)}"


def _use_text(use: Use) -> str:
    if not use.shown:
        return "none here"
    text = f"shown {use.shown} time(s), last on {use.last_shown}"
    if use.recalled:
        text += f", recalled {use.recalled} (last on {use.last_recalled})"
    return text
