"""Wiring up hosts, settings, and checking on both."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator

import click
from click.shell_completion import get_completion_class

from afterwit import configure, doctor
from afterwit.cli import output
from afterwit.cli.command import Call, command
from afterwit.cli.dialogue import Dialogue
from afterwit.config import settings
from afterwit.config.options import OPTIONS
from afterwit.dream import consent
from afterwit.history.schedule import start_indexing
from afterwit.hosts import NAMES
from afterwit.hosts.install import setup
from afterwit.screen.masking import mask
from afterwit.search.model import Model
from afterwit.system.errors import BadModel

_MOST_ADVICE = 2  # For how many hosts. More would not leave room for the questions.
_MARKS = {doctor.OK: ("✓", "green"), doctor.WARNING: ("!", "yellow"), doctor.FAILED: ("✗", "red")}


def _complete_host(ctx: click.Context, param: click.Parameter, prefix: str) -> list[str]:
    return [name for name in NAMES if name.startswith(prefix)]


def _complete_key(ctx: click.Context, param: click.Parameter, prefix: str) -> list[str]:
    return [key for key in OPTIONS if key.startswith(prefix)]


@command("setup")
@click.argument("names", metavar="[HOST]...", nargs=-1, shell_complete=_complete_host)
@click.option("--dry-run", is_flag=True, help="Show the changes to each file, and make none.")
@click.option("--remove", is_flag=True, help="Take afterwit's lines out again. The memory stays.")
@click.option("--no-models", is_flag=True, help="Download nothing. Recall then goes by keywords.")
@click.option(
    "--dream-with",
    type=click.Choice(consent.CHOICES, case_sensitive=False),
    help="The agent program that judges the daily dream, on your account; or off.",
)
@click.option("--dream-now", is_flag=True, help="Start a dream over past sessions, unasked.")
@click.option("--import", "imports", is_flag=True, help="Import the memories found, unasked.")
def set_up(
    call: Call,
    names: tuple[str, ...],
    dry_run: bool,
    remove: bool,
    no_models: bool,
    dream_with: str | None,
    dream_now: bool,
    imports: bool,
) -> None:
    """Wire afterwit into your agent.

    Without HOST, into every host that is found. All else in their config files stays as it is.
    With --drive, that drive becomes the configured one. The model for recall by meaning (23 MB) is
    downloaded too.

    It then looks for past sessions and other tools' memories, and asks whether to import those, to
    dream, and to move your hosts' MCP servers here. With no terminal it asks nothing, and prints
    the options that say yes.

    \b
    Examples:
      afterwit setup
      afterwit setup claude --dry-run
      afterwit setup --import --dream-with claude --dream-now
      afterwit setup --remove
    """
    if remove and (dream_with or dream_now or imports):
        raise click.UsageError("--dream-with, --dream-now and --import do not go with --remove.")
    if dream_now and not _will_have_a_model(call, dream_with):
        raise click.UsageError("--dream-now needs a model. Add --dream-with HOST.")
    request = configure.SetupRequest(names, call.drive, dream_with, remove, dry_run, dream_now)
    wiring = configure.wire_hosts(call.actor, request)
    _report_wiring(call, request, wiring)
    if dry_run or remove:
        return
    if not no_models:
        _install_model(call)
    start_indexing(call.settings, call.project, everywhere=True)

    from afterwit.cli.first_steps import Answers, FirstSteps

    answers = Answers(imports, dream_with, dream_now)
    host_names = [host.name for host in wiring.hosts]
    FirstSteps(call, answers, host_names, _same_setup(call, names, no_models)).run()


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


def _will_have_a_model(call: Call, dream_with: str | None) -> bool:
    if dream_with:
        return dream_with != consent.OFF
    return call.settings.dream.has_a_model


def _same_setup(call: Call, names: tuple[str, ...], no_models: bool) -> str:
    """Return the command that repeats this set-up, with no other host and no download."""
    words = ["afterwit", "setup", *names]
    if no_models:
        words.append("--no-models")
    if call.workspace:
        words += ["--workspace", call.workspace]
    return shlex.join(words)


def _install_model(call: Call) -> None:
    """Download the model. If that fails, say so in a line: `afterwit models` gives the cause."""
    model = Model.chosen(call.settings)
    if not model:
        return
    try:
        model.require_a_runtime()
    except BadModel as error:
        output.notice(str(error))
        return
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"  # Each would stay on the screen.
    try:
        with Dialogue(call).working("Getting the model for recall by meaning…"):
            configure.install_model(call.reader)
    except BadModel:
        problem = "could not be downloaded" if model.is_from_the_hub else "does not load"
        output.notice(f"The model for recall by meaning {problem}. See `afterwit models`.")


def _report_wiring(call: Call, request: configure.SetupRequest, wiring: configure.Wiring) -> None:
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
        if request.dry_run:
            lines += _diff_lines(change)
    call.report(data, lines)
    dialogue = Dialogue(call)
    if not call.as_json:
        dialogue.say(_setup_summary(request, wiring))
    for notice in wiring.notices:
        dialogue.say(output.safe(notice))
    advice = _advice(request, wiring)
    if advice:
        dialogue.say(advice)


def _advice(request: configure.SetupRequest, wiring: configure.Wiring) -> str:
    """Return what is left for the user to do in the hosts that were named, or else changed."""
    if request.dry_run or request.removes:
        return ""
    if request.host_names:
        return " ".join(host.advice for host in wiring.hosts if host.advice)
    with_advice = [host for host in wiring.changed_hosts if host.advice]
    sentences = [host.advice for host in with_advice[:_MOST_ADVICE]]
    others = " ".join(host.name for host in with_advice[_MOST_ADVICE:])
    if others:
        sentences.append(f"`afterwit setup {others}` says what is left to do there.")
    return " ".join(sentences)


def _setup_summary(request: configure.SetupRequest, wiring: configure.Wiring) -> str:
    if not wiring.changes and request.removes:
        return "afterwit is not set up, so there is nothing to remove."
    if not wiring.changes:
        return f"Set up already: {wiring.titles}."
    if request.dry_run:
        return "A dry run: nothing was changed."
    if request.removes:
        return f"Removed from {wiring.titles}. The memory stays."
    return f"Set up: {wiring.titles}."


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
