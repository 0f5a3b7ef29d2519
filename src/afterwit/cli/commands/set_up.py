"""Wiring up hosts, settings, and checking on both."""

from __future__ import annotations

import sys
from collections.abc import Iterator

import click
from click.shell_completion import get_completion_class

from afterwit import doctor
from afterwit.cli import output
from afterwit.cli.command import Call, command
from afterwit.config import settings
from afterwit.config.options import OPTIONS
from afterwit.config.state import State
from afterwit.config.workspace import Workspace
from afterwit.dream import consent
from afterwit.hosts import NAMES, inside_an_agent
from afterwit.hosts.install import setup
from afterwit.memory.index import background_indexing
from afterwit.screen.masking import mask
from afterwit.search.model import Model
from afterwit.system import git
from afterwit.system.errors import BadFile, BadModel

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
    if dream_with:
        if remove:
            raise click.UsageError("--dream-with does not go with --remove.")
        consent.require_a_person(dream_with, is_agent=inside_an_agent())
    if not remove:
        git.version()  # Better to hear it now than to have every hook fail in silence.
    hosts, state = setup.chosen_hosts(names, removing=remove), State(settings.home())
    changes, problems = setup.plan_all(hosts, state, remove=remove)
    if not dry_run:
        setup.apply(changes, state)
        if call.drive and not remove:
            settings.store("drive", call.drive)

    changed = [host for host in hosts if any(change.host == host.name for change in changes)]
    titles = ", ".join(host.title for host in changed or hosts)
    if problems:
        done = f" The rest was done: {titles}." if changes and not dry_run else ""
        raise BadFile(" ".join(problems) + done)
    if not (dry_run or remove or no_models):
        try:
            _install_model(call)
        except BadModel as error:
            output.notice(str(error))
    advice = [] if remove or dry_run else [host.advice for host in changed if host.advice]
    if not changes:
        ending = (
            "afterwit is not set up, so there is nothing to remove."
            if remove
            else f"Set up already: {titles}."
        )
    elif dry_run:
        ending = "A dry run: nothing was changed."
    else:
        ending = (
            f"Removed from {titles}. The memory stays."
            if remove
            else f"Set up: {titles}. Start a new session."
        )
    for line in advice if call.as_json else ():
        output.notice(line)
    data = [
        {"host": c.host, "file": str(c.path), "diff": c.diff, "applied": not dry_run}
        for c in changes
    ]
    call.report(data, [*(line for change in changes for line in _changed(change)), ending, *advice])
    if not (dry_run or remove):
        _settle_dreaming(call, dream_with, [host.name for host in hosts])


@command("models")
def models(call: Call) -> None:
    """Download the model for recall by meaning.

    The setting recall.model names it. One that is there and works is left as it is.

    \b
    Example:
      afterwit models
    """
    model = _install_model(call)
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
        settings.store(key, value, by_an_agent=inside_an_agent())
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


def _settle_dreaming(call: Call, choice: str | None, host_names: list[str]) -> None:
    options = call.place[0]
    offered = consent.candidates(options, host_names)
    has_a_person = sys.stdin.isatty() and not inside_an_agent() and not call.as_json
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


def _install_model(call: Call) -> Model | None:
    options, project = call.place
    if model := Model.chosen(options):
        from afterwit.search.download import install

        install(model)
        if options.drive.exists():
            background_indexing.start(options, project)
    return model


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
