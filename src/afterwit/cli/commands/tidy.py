"""Keeping the memory small and true."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path

import click

from afterwit.cli import output
from afterwit.cli.command import Call, command
from afterwit.dream import journal
from afterwit.dream.answer import MAX_BYTES, Answer
from afterwit.dream.dreamer import Dream
from afterwit.dream.service import Dreams
from afterwit.system import files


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

    With a model (`afterwit setup --dream-with HOST`), it finds what you keep asking for, merges notes that say the
    same and settles those that disagree. With none, it folds plain duplicates, archives what is unused, and splits
    overgrown files. Hooks start one each day.

    \b
    Examples:
      afterwit dream --dry-run
      afterwit dream --revert
      afterwit dream --task | llm | afterwit dream --answer -
    """
    if revert + last + task + if_due + (answer is not None) > 1 or (
        dry_run and (revert or last or task)
    ):
        raise click.UsageError("Those options do not go together.")
    dreams = Dreams(call.memory)
    if revert:
        call.report(
            dreams.revert().as_json(), ["Taken back. Later dreams will leave those entries alone."]
        )
    elif last:
        _show_latest(call, dreams)
    elif task:
        call.as_json = True
        call.report(dreams.task(), [])
    else:
        if answer is None:
            done = dreams.dream(dry_run=dry_run, if_due=if_due)
        else:
            done = dreams.answer(_answer_in(answer), dry_run=dry_run)
        call.report(done.as_json(), map(output.safe, _outcome(done, dry_run)))


@command("compact")
@click.option("--apply", is_flag=True, help="Fold them, keeping every source and tag.")
def compact(call: Call, apply: bool) -> None:
    """Report or fold the drive's duplicates.

    \b
    Example:
      afterwit compact --apply
    """
    done = Dreams(call.memory).compact(fold=apply)
    closing = (
        "No duplicates."
        if not done.merges
        else "Folded."
        if apply
        else "`afterwit compact --apply` folds them."
    )
    call.report(done.as_json(), map(output.safe, [*journal.report(done.merges, ()), closing]))


def _answer_in(name: str) -> Answer:
    with sys.stdin.buffer if name == "-" else Path(name).open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    return Answer.in_text(
        files.decode(data, "The answer" if name == "-" else name).removeprefix(files.BOM)
    )


def _show_latest(call: Call, dreams: Dreams) -> None:
    commits = dreams.latest()
    report = "\n\n".join(dreams.report_of(each) for each in reversed(commits))
    ending = ["It has been taken back."] if commits[0].is_reverted else []
    call.report(
        {"day": commits[0].day, "revision": commits[0].revision, "report": report},
        [output.safe(report), *ending],
    )


def _outcome(done: Dream, dry_run: bool) -> Iterator[str]:
    yield from journal.report(done.operations, done.stale, quoting_held=True)
    yield from (f"refused operations[{each.position}]: {each.reason}" for each in done.refused)
    if done.tokens:
        yield f"The model used {done.tokens:,} tokens."
    summary = journal.summary(done.operations).capitalize()
    if done.skipped:
        yield done.skipped
    elif dry_run:
        yield f"{summary}. A dry run: nothing was changed."
    else:
        yield (
            f"{summary}. `afterwit dream --revert` takes it back."
            if done.operations
            else f"{summary}."
        )
