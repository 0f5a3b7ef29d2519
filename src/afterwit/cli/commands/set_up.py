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
from afterwit.config.workspace import Workspace
from afterwit.dream import consent
from afterwit.hosts import NAMES
from afterwit.hosts.install import setup
from afterwit.screen.masking import mask
from afterwit.system.errors import BadModel

_MARKS = {doctor.OK: ("✓", "green"), doctor.WARNING: ("!", "yellow"), doctor.FAILED: ("✗", "red")}


@command("setup")
@click.argument(
    "names",
    metavar="[HOST]...",
    nargs=-1,
    shell_complete=lambda _, __, s: [h for h in NAMES if h.startswith(s)],
)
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

    Without HOST, into every host that is found. All else in their config files stays as it is. With --drive,
    that drive becomes the configured one. The model for recall by meaning (23 MB) is downloaded too.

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
    is_set_up = not (dry_run or remove)
    if is_set_up and not no_models:
        try:
            configure.install_model(call.reader)
        except BadModel as error:
            output.notice(str(error))
    advice = [host.advice for host in wiring.changed_hosts if host.advice and is_set_up]
    if call.as_json:
        for line in advice:
            output.notice(line)
    data = [
        {"host": change.host, "file": str(change.path), "diff": change.diff, "applied": not dry_run}
        for change in wiring.changes
    ]
    diffs = [line for change in wiring.changes for line in _changed(change)]
    call.report(data, [*diffs, _ending(request, wiring), *advice])
    if is_set_up:
        _settle_dreaming(call, dream_with, [host.name for host in wiring.hosts])


@command("models")
def models(call: Call) -> None:
    """Download the model for recall by meaning.

    The setting recall.model names it. One that is there and works is left as it is.

    \b
    Example:
      afterwit models
    """
    model = configure.install_model(call.reader)
    about = {"model": model.name, "folder": str(model.folder)} if model else {"model": "off"}
    ready = (
        f"{model.name} is ready, in {model.folder}."
        if model
        else "recall.model is off, so recall goes by keywords."
    )
    call.report(about, [output.safe(ready)])


@command("config", uses_memory=False)
@click.argument(
    "key", required=False, shell_complete=lambda _, __, s: [k for k in OPTIONS if k.startswith(s)]
)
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
        call.report({key: choice.value for key, choice in choices.items()}, _settings(choices))
        return
    option = settings.option(key)
    if unset or value is not None:
        configure.change_setting(call.actor, key, value)
    choice = settings.choices()[option.key]
    call.report({option.key: choice.value}, [output.safe(str(choice.value))])
    if (unset or value is not None) and choice.origin == option.variable:
        output.notice(f"Saved, but {option.variable} is set and wins.")


@command("doctor")
def examine(call: Call) -> None:
    """Check that everything works.

    Exits 1 if something is broken. A warning does not count.

    \b
    Example:
      afterwit doctor
    """
    checks = doctor.examine(call.drive, Workspace.find(call.workspace))
    call.report([check._asdict() for check in checks], map(_check, checks))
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
    completer = get_completion_class(shell)
    assert completer
    click.echo(completer(ctx.find_root().command, {}, "afterwit", "_AFTERWIT_COMPLETE").source())


def _ending(request: configure.SetupRequest, wiring: configure.Wiring) -> str:
    if not wiring.changes and request.removes:
        return "afterwit is not set up, so there is nothing to remove."
    if not wiring.changes:
        return f"Set up already: {wiring.titles}."
    if request.dry_run:
        return "A dry run: nothing was changed."
    if request.removes:
        return f"Removed from {wiring.titles}. The memory stays."
    return f"Set up: {wiring.titles}. Start a new session."


def _settle_dreaming(call: Call, choice: str | None, host_names: list[str]) -> None:
    options = call.place[0]
    offered = consent.candidates(options, host_names)
    has_a_person = sys.stdin.isatty() and not call.actor.is_agent and not call.as_json
    if choice not in (None, consent.OFF) or (not choice and offered and has_a_person):
        click.echo(f"\n{consent.terms(options)}", err=True)
    if not choice and offered and has_a_person:
        answers = click.Choice([*offered, "no"], case_sensitive=False)
        answer = click.prompt("Dream with", type=answers, default="no", err=True)
        choice = consent.OFF if answer == "no" else answer
    if choice:
        consent.record(options, choice)
    if choice and choice != consent.OFF:
        output.notice(
            f"Dreams use {choice}. `afterwit dream` starts the first; `--dream-with off` stops it."
        )
    elif choice or offered:
        output.notice(
            "Dreams use no model. `afterwit setup --dream-with HOST` has one learn from your sessions."
        )


def _changed(change: setup.FileChange) -> Iterator[str]:
    yield click.style(output.safe(str(change.path)), bold=True)
    yield from (
        click.style(output.safe(line), fg="green" if line[0] == "+" else "red")
        for line in change.diff.splitlines()
    )
    yield ""


def _settings(choices: dict[str, settings.Choice]) -> Iterator[str]:
    for key, choice in choices.items():
        yield f"{click.style(key, bold=True)} = {output.safe(mask(str(choice.value))) or '(none)'}"
        yield output.dim(f"  {OPTIONS[key].help} ({choice.origin})")


def _check(check: doctor.Check) -> str:
    mark, colour = _MARKS[check.state]
    return (
        f"{click.style(mark, fg=colour)} {check.name:<14} {output.wrapped(check.detail, ' ' * 17)}"
    )
