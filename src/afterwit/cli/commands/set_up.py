"""Wiring up hosts, settings, and checking on both."""

from __future__ import annotations

import sys
from collections.abc import Iterator

import click
from click.shell_completion import get_completion_class

from afterwit import configure, doctor
from afterwit.cli import output
from afterwit.cli.command import Call, command
from afterwit.config import settings
from afterwit.config.options import OPTIONS
from afterwit.dream import consent
from afterwit.history.schedule import start_indexing
from afterwit.hosts import NAMES
from afterwit.hosts.install import setup
from afterwit.screen.masking import mask
from afterwit.system.errors import BadModel

_MARKS = {doctor.OK: ("✓", "green"), doctor.WARNING: ("!", "yellow"), doctor.FAILED: ("✗", "red")}


def _complete_host(ctx: click.Context, param: click.Parameter, prefix: str) -> list[str]:
    return [name for name in NAMES if name.startswith(prefix)]


def _complete_key(ctx: click.Context, param: click.Parameter, prefix: str) -> list[str]:
    return [key for key in OPTIONS if key.startswith(prefix)]


@command("setup")
@click.argument("names", metavar="[HOST]...", nargs=-1, shell_complete=_complete_host)
@click.option("--dry-run", is_flag=True, help="Show the changes, and make none.")
@click.option("--remove", is_flag=True, help="Take afterwit's lines out again. The memory stays.")
@click.option("--no-models", is_flag=True, help="Download nothing. Recall then goes by keywords.")
@click.option(
    "--dream-with",
    type=click.Choice(consent.CHOICES, case_sensitive=False),
    help="The agent program that judges the daily dream, on your account; or off.",
)
def set_up(
    call: Call,
    names: tuple[str, ...],
    dry_run: bool,
    remove: bool,
    no_models: bool,
    dream_with: str | None,
) -> None:
    """Wire afterwit into your agent.

    Without HOST, into every host that is found. All else in their config files stays as it is.
    With --drive, that drive becomes the configured one. The model for recall by meaning (23 MB) is
    downloaded too.

    \b
    Examples:
      afterwit setup
      afterwit setup claude --dry-run
      afterwit setup --dream-with claude
      afterwit setup --remove
    """
    if dream_with and remove:
        raise click.UsageError("--dream-with does not go with --remove.")
    request = configure.SetupRequest(names, call.drive, dream_with, remove, dry_run)
    wiring = configure.wire_hosts(call.actor, request)
    if dry_run or remove:
        _report_wiring(call, request, wiring, advice=[])
        return
    if not no_models:
        try:
            configure.install_model(call.reader)
        except BadModel as error:
            output.notice(str(error))
    start_indexing(call.settings, call.project, everywhere=True)
    advice = [host.advice for host in wiring.changed_hosts if host.advice]
    _report_wiring(call, request, wiring, advice)
    _choose_dream_model(call, dream_with, [host.name for host in wiring.hosts])


@command("models")
def models(call: Call) -> None:
    """Download the model for recall by meaning.

    The setting recall.model names it. One that is there and works is left as it is.

    \b
    Example:
      afterwit models
    """
    model = configure.install_model(call.reader)
    if not model:
        call.report({"model": "off"}, ["recall.model is off, so recall goes by keywords."])
        return
    summary = f"{model.name} is ready, in {model.folder}."
    call.report({"model": model.name, "folder": str(model.folder)}, [output.safe(summary)])


@command("config", uses_memory=False)
@click.argument("key", required=False, shell_complete=_complete_key)
@click.argument("value", required=False)
@click.option("--unset", is_flag=True, help="Go back to the default for KEY.")
def config(call: Call, key: str | None, value: str | None, unset: bool) -> None:
    """Show or change settings.

    \b
    Examples:
      afterwit config
      afterwit config profile work
      afterwit config profile --unset
    """
    if unset and (key is None or value is not None):
        raise click.UsageError("--unset takes a KEY and no VALUE.")
    if key is None:
        choices = settings.choices()
        call.report({key: choice.value for key, choice in choices.items()}, _setting_lines(choices))
        return
    option = settings.option(key)
    is_change = unset or value is not None
    if is_change:
        configure.change_setting(call.actor, key, value)
    choice = settings.choices()[option.key]
    call.report({option.key: choice.value}, [output.safe(str(choice.value))])
    if is_change and choice.origin == option.variable:
        output.notice(f"Saved, but {option.variable} is set and wins.")


@command("doctor")
def examine(call: Call) -> None:
    """Check that everything works.

    Exits 1 if something is broken. A warning does not count.

    \b
    Example:
      afterwit doctor
    """
    checks = doctor.examine(call.drive, call.project)
    call.report([check._asdict() for check in checks], map(_check_line, checks))
    if any(check.state == doctor.FAILED for check in checks):
        raise click.exceptions.Exit(1)


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script that completes commands and ids.

    \b
    Examples:
      eval "$(afterwit completion bash)"    # in ~/.bashrc; likewise for zsh
      afterwit completion fish > ~/.config/fish/completions/afterwit.fish
    """
    completer_class = get_completion_class(shell)
    assert completer_class
    completer = completer_class(ctx.find_root().command, {}, "afterwit", "_AFTERWIT_COMPLETE")
    click.echo(completer.source())


def _report_wiring(
    call: Call, request: configure.SetupRequest, wiring: configure.Wiring, advice: list[str]
) -> None:
    if call.as_json:
        for line in advice:
            output.notice(line)
    data = []
    lines: list[str] = []
    for change in wiring.changes:
        data.append(
            {
                "host": change.host,
                "file": str(change.path),
                "diff": change.diff,
                "applied": not request.dry_run,
            }
        )
        lines += _diff_lines(change)
    lines.append(_setup_summary(request, wiring))
    call.report(data, lines + advice)


def _setup_summary(request: configure.SetupRequest, wiring: configure.Wiring) -> str:
    if not wiring.changes and request.removes:
        return "afterwit is not set up, so there is nothing to remove."
    if not wiring.changes:
        return f"Set up already: {wiring.titles}."
    if request.dry_run:
        return "A dry run: nothing was changed."
    if request.removes:
        return f"Removed from {wiring.titles}. The memory stays."
    return f"Set up: {wiring.titles}. Start a new session."


def _choose_dream_model(call: Call, choice: str | None, host_names: list[str]) -> None:
    """Record which agent program dreams may use. Without a `choice`, ask if a person is there."""
    offered = consent.candidates(call.settings, host_names)
    has_a_person = sys.stdin.isatty() and not call.actor.is_agent and not call.as_json
    should_ask = not choice and offered and has_a_person
    if should_ask or choice not in (None, consent.OFF):
        click.echo(f"\n{consent.terms(call.settings)}", err=True)
    if should_ask:
        answers = click.Choice([*offered, "no"], case_sensitive=False)
        answer = click.prompt("Dream with", type=answers, default="no", err=True)
        choice = consent.OFF if answer == "no" else answer
    if choice:
        consent.record(call.settings, choice)
    if choice and choice != consent.OFF:
        output.notice(
            f"Dreams use {choice}. `afterwit dream` starts the first; `--dream-with off` stops it."
        )
    elif choice or offered:
        output.notice(
            "Dreams use no model. "
            "`afterwit setup --dream-with HOST` has one learn from your sessions."
        )


def _diff_lines(change: setup.FileChange) -> Iterator[str]:
    yield click.style(output.safe(str(change.path)), bold=True)
    for line in change.diff.splitlines():
        colour = "green" if line.startswith("+") else "red"
        yield click.style(output.safe(line), fg=colour)
    yield ""


def _setting_lines(choices: dict[str, settings.Choice]) -> Iterator[str]:
    for key, choice in choices.items():
        value = output.safe(mask(str(choice.value))) or "(none)"
        yield f"{click.style(key, bold=True)} = {value}"
        yield output.dim(f"  {OPTIONS[key].help} ({choice.origin})")


def _check_line(check: doctor.Check) -> str:
    mark, colour = _MARKS[check.state]
    detail = output.wrapped(check.detail, margin=" " * 17)
    return f"{click.style(mark, fg=colour)} {check.name:<14} {detail}"
