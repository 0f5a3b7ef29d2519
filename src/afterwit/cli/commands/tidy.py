"""Keeping the memory small and true."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path

import click

from afterwit.cli import output
from afterwit.cli.command import Call, command
from afterwit.dream import findings, journal
from afterwit.dream.answer import MAX_BYTES, Answer
from afterwit.dream.dreamer import Dream
from afterwit.dream.service import Dreams
from afterwit.system import files
from afterwit.system.errors import NothingToDo


@command("dream")
@click.option("--dry-run", is_flag=True, help="Show what it would do, and change nothing.")
@click.option("--if-due", is_flag=True, help="Only if the last was a day ago. For cron.")
@click.option("--revert", is_flag=True, help="Take the latest back. Later writes stay.")
@click.option("--last", is_flag=True, help="Show the report of the latest.")
@click.option(
    "--task", is_flag=True, help="Print this project's next batch for a model of your choice."
)
@click.option(
    "--answer",
    metavar="FILE",
    help="Check that model's answer, and land what passes. - is standard input.",
)
def dream(
    call: Call,
    dry_run: bool,
    if_due: bool,
    revert: bool,
    last: bool,
    task: bool,
    answer: str | None,
) -> None:
    """Learn from past sessions, and tidy the drive.

    With a model (`afterwit setup --dream-with HOST`), it finds what you keep asking for, merges
    notes that say the same and settles those that disagree. It also says where a note and
    CLAUDE.md, AGENTS.md or GEMINI.md disagree. With none, it folds plain duplicates, archives what
    is unused, and splits overgrown files. Hooks start one each day.

    \b
    Examples:
      afterwit dream --dry-run
      afterwit dream --revert
      afterwit dream --task | llm | afterwit dream --answer -
    """
    modes = [revert, last, task, if_due, answer is not None]
    has_no_dry_run = revert or last or task
    if modes.count(True) > 1 or (dry_run and has_no_dry_run):
        raise click.UsageError("Those options do not go together.")
    dreams = Dreams(call.memory)
    if revert:
        reverted = dreams.revert()
        call.report(
            reverted.as_json(), ["Taken back. Later dreams will leave those entries alone."]
        )
    elif last:
        _show_latest(call, dreams)
    elif task:
        call.as_json = True
        call.report(dreams.task(), [])
    else:
        if answer is None:
            result = dreams.dream(dry_run=dry_run, if_due=if_due)
        else:
            result = dreams.answer(_read_answer(answer), dry_run=dry_run)
        call.report(result.as_json(), map(output.safe, _dream_lines(result, dry_run)))


@command("compact")
@click.option("--apply", is_flag=True, help="Fold them, keeping every source and tag.")
def compact(call: Call, apply: bool) -> None:
    """Report or fold the drive's duplicates.

    \b
    Example:
      afterwit compact --apply
    """
    result = Dreams(call.memory).compact(fold=apply)
    lines = list(journal.report(result.merges, ()))
    if not result.merges:
        lines.append("No duplicates.")
    elif apply:
        lines.append("Folded.")
    else:
        lines.append("`afterwit compact --apply` folds them.")
    call.report(result.as_json(), map(output.safe, lines))


def _read_answer(file_name: str) -> Answer:
    """Return the model's answer in a file, or for `-` on standard input."""
    if file_name == "-":
        text = files.decode(sys.stdin.buffer.read(MAX_BYTES + 1), "The answer")
    else:
        with Path(file_name).open("rb") as file:
            text = files.decode(file.read(MAX_BYTES + 1), file_name)
    return Answer.in_text(text.removeprefix(files.BOM))


def _show_latest(call: Call, dreams: Dreams) -> None:
    refusals = dreams.latest_refusals()
    disagreements = dreams.disagreements()
    try:
        commits = dreams.latest()
    except NothingToDo:
        if not (refusals or disagreements):
            raise
        commits = []
    changes = "\n\n".join(dreams.report_of(commit) for commit in reversed(commits))
    remarks = [*(refusal.line for refusal in refusals), *findings.report(disagreements)]
    data: dict[str, object] = {
        "day": commits[0].day if commits else None,
        "revision": commits[0].revision if commits else None,
        "report": "\n".join([changes, *remarks]).strip(),
        "refused": [refusal.as_json() for refusal in refusals],
        "disagreements": [each.as_json() for each in disagreements],
    }
    lines = [changes or "No dream has changed anything yet."]
    if commits and commits[0].is_reverted:
        lines.append("It has been taken back.")
    call.report(data, map(output.safe, [*lines, *remarks]))


def _dream_lines(result: Dream, dry_run: bool) -> Iterator[str]:
    yield from journal.report(result.operations, result.stale, quoting_held=True)
    for refusal in result.refused:
        yield refusal.line
    yield from findings.report(result.disagreements)
    if result.tokens:
        yield f"The model used {result.tokens:,} tokens."
    summary = journal.summary(result.operations).capitalize()
    if not result.operations and (result.refused or result.disagreements):
        summary = "No entry was changed"
    if result.skipped:
        yield result.skipped
    elif dry_run:
        yield f"{summary}. A dry run: nothing was changed."
    elif result.operations:
        yield f"{summary}. `afterwit dream --revert` takes it back."
    else:
        yield f"{summary}."
