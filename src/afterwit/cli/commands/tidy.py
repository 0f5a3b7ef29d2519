"""Keeping the memory small and true."""

from __future__ import annotations

import click

from afterwit.cli import output
from afterwit.cli.command import Call, command
from afterwit.dream import journal
from afterwit.dream.operations import Dreams


@command("dream")
@click.option("--dry-run", is_flag=True, help="Show what it would do, and change nothing.")
@click.option("--if-due", is_flag=True, help="Only if the last was a day ago. For cron.")
@click.option("--revert", is_flag=True, help="Take the latest back. Later writes stay.")
@click.option("--last", is_flag=True, help="Show the report of the latest.")
def dream(call: Call, dry_run: bool, if_due: bool, revert: bool, last: bool) -> None:
    """Tidy the drive, in one commit.

    It folds duplicates, removes an agent's passing remarks and long-unused entries, proposes the lessons that recent
    sessions missed, and splits overgrown files. Hooks start one each day.

    \b
    Examples:
      afterwit dream --dry-run
      afterwit dream --revert
    """
    if revert + last + (dry_run or if_due) > 1:
        raise click.UsageError("--revert and --last go with no other option.")
    dreams = Dreams(call.memory)
    if revert:
        reverted = dreams.revert()
        call.report(reverted.as_json(), ["Taken back. Later dreams will leave those entries alone."])
    elif last:
        report = dreams.report_of(latest := dreams.latest())
        call.report(
            {"day": latest.day, "revision": latest.revision, "report": report},
            [output.safe(report), *["It has been taken back."] * latest.is_reverted],
        )
    else:
        done = dreams.dream(dry_run=dry_run, if_due=if_due)
        summary = journal.summary(done.operations).capitalize()
        ending = "A dry run: nothing was changed." if dry_run else "`afterwit dream --revert` takes it back."
        closing = (
            done.skipped or f"{summary}. {ending if done.operations else 'A dream leaves your own entries alone.'}"
        )
        lines = [*journal.report(done.operations, done.stale, quoting_held=True), closing]
        call.report(done.as_json(), map(output.safe, lines))


@command("compact")
@click.option("--apply", is_flag=True, help="Fold them, keeping every source and tag.")
def compact(call: Call, apply: bool) -> None:
    """Report or fold the drive's duplicates.

    \b
    Example:
      afterwit compact --apply
    """
    done = Dreams(call.memory).compact(apply=apply)
    closing = "No duplicates." if not done.merges else "Folded." if apply else "`afterwit compact --apply` folds them."
    call.report(done.as_json(), map(output.safe, [*journal.report(done.merges, ()), closing]))
