"""Checking that everything works, and saying how to fix what does not."""

from __future__ import annotations

import shlex
import shutil
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from afterwit import hosts
from afterwit.checkpoints.messages import left_out
from afterwit.checkpoints.service import Checkpoints
from afterwit.config import settings
from afterwit.config.state import State
from afterwit.config.workspace import Workspace
from afterwit.dream.budget import DAYS_KEPT, Budget
from afterwit.dream.llm.presets import PRESETS
from afterwit.gateway import config as server_lists
from afterwit.hosts import sessions
from afterwit.hosts.host import Host
from afterwit.hosts.install import setup
from afterwit.memory.drives import Drives
from afterwit.memory.model.actor import USER
from afterwit.memory.reader import Reader
from afterwit.memory.service import Memory
from afterwit.notes.folder import walk
from afterwit.screen.masking import mask
from afterwit.search.model import Model
from afterwit.sharing.checkout import Checkout
from afterwit.system import error_log, git
from afterwit.system.errors import BadModel, as_afterwit_error

OK, WARNING, FAILED = "ok", "warning", "failed"
_Findings = Iterator[tuple[str, str]]


class Check(NamedTuple):
    name: str
    state: str
    detail: str


def examine(drive: str | None, project: Workspace | None) -> list[Check]:
    """One check that fails does not stop the others."""
    home = settings.home()
    subjects: dict[str, Callable[[], _Findings]] = {
        "git": _git,
        "settings": _settings,
        "state": partial(_state, home),
        "memory": partial(_memory, drive, project),
        "sharing": partial(_sharing, drive),
        "servers": partial(_servers, home, project),
        "recall": _recall,
        "dream": _dream,
        "undo": partial(_undo, project),
        **{
            host.name: partial(_wiring, host, home)
            for host in map(hosts.named, hosts.NAMES)
            if host.is_installed()
        },
        "hooks": partial(_hooks, home),
    }
    return [
        Check(name, state, mask(detail))
        for name, check in subjects.items()
        for state, detail in _guarded(check)
    ]


def _guarded(check: Callable[[], _Findings]) -> _Findings:
    try:
        yield from check()
    except Exception as error:
        yield FAILED, str(as_afterwit_error(error))


def _git() -> _Findings:
    yield OK, git.version()


def _settings() -> _Findings:
    settings.choices()
    if unknown := settings.unknown_keys():
        yield (
            WARNING,
            f"{settings.config_file()} has keys that mean nothing: {', '.join(unknown)}. See `afterwit config`.",
        )
    else:
        yield OK, str(settings.config_file()) if settings.config_file().exists() else "The defaults"


def _state(home: Path) -> _Findings:
    state = State(home, timeout=2)
    state.check()
    yield OK, str(state.path) if state.path.exists() else "Nothing is stored yet"


def _memory(drive: str | None, project: Workspace | None) -> _Findings:
    memory = Memory(settings.Settings.load(drive), project, USER)
    root = memory.settings.drive
    problems = memory.problems()
    if not root.exists():
        yield OK, f"{root} will be made on the first write"
    elif any(walk(root)) and not (root / ".git").is_dir():
        advice = "Run `git init` there."
        yield FAILED, f"{root} is not a git repository, so nothing can be written. {advice}"
    else:
        yield OK, str(root)
    yield from ((WARNING, problem) for problem in problems)


def _sharing(drive: str | None) -> _Findings:
    options = settings.Settings.load(drive)
    for each in Drives(Reader(options, None, USER)).listing():
        if each.error:
            yield WARNING, f"The last sync of {each.name} failed: {each.error}"
        elif each.url:
            yield OK, f"{each.name} is synced with {each.url}; {each.unpushed} commit(s) wait"
    for checkout in Checkout.all(options.home):
        if (record := checkout.record()) and checkout.has_work():
            command = f"afterwit sync --session {shlex.quote(record.session)}"
            yield (
                WARNING,
                f"{checkout.path} has work that the drive lacks. Run `{command}`, or delete the folder.",
            )


def _servers(home: Path, project: Workspace | None) -> _Findings:
    listed = server_lists.load(home, project)
    yield from ((FAILED, problem) for problem in listed.problems)
    if listed.waiting:
        yield WARNING, f"{len(listed.waiting)} of this project's wait for `afterwit servers trust`."
    if listed.servers:
        yield (
            OK,
            f"{len(listed.servers)} listed. `afterwit servers` starts them, to see that they work",
        )


def _recall() -> _Findings:
    if not (model := Model.chosen(settings.Settings.load())):
        yield OK, "By keywords alone, since recall.model is off"
    elif model.is_from_the_hub and not model.is_installed:
        try:
            model.require_a_runtime()
            yield (
                WARNING,
                f"By keywords alone, since {model.name} is not downloaded. Run `afterwit models`.",
            )
        except BadModel as error:
            yield WARNING, str(error)
    else:
        from afterwit.search import embedder

        embedder.load(model)
        yield OK, f"By keywords and by meaning, with {model.name}"


def _dream() -> _Findings:
    options = settings.Settings.load()
    if not options.dream.has_a_model:
        yield (
            OK,
            "By rules alone. `afterwit setup --dream-with HOST` has your own agent learn from your sessions",
        )
        return
    budget = Budget(options)
    when = "Daily" if options.dream.is_daily else "Only on request"
    month = f"{sum(budget.by_day.values()):,} in the last {DAYS_KEPT} days"
    yield (
        OK,
        f"{when}, with {options.dream.command or options.dream.url}. {budget.standing()}; {month}",
    )
    if options.dream.command in PRESETS and not shutil.which(options.dream.command):
        yield (
            WARNING,
            f"There is no `{options.dream.command}` on PATH. Install it, or choose another for --dream-with.",
        )
    if budget.failures:
        pause = f"Daily dreams go without it until {datetime.fromtimestamp(budget.paused_until):%Y-%m-%d %H:%M}"
        yield WARNING, f"The model failed. {budget.failure} {pause}; `afterwit dream` tries it now."


def _undo(project: Workspace | None) -> _Findings:
    options = settings.Settings.load()
    if options.checkpoints.mode == "off" or not project:
        yield (
            OK,
            "Checkpoints are off"
            if project
            else "This folder is no project, so it gets no checkpoints",
        )
    elif turns := Checkpoints(options, project).listing():
        yield OK, f"{len(turns)} turn(s) can be undone"
        yield from ((WARNING, warning) for warning in left_out(turns[0].skipped, {}))
    else:
        yield OK, "There is no turn to undo here"


def _wiring(host: Host, home: Path) -> _Findings:
    if changes := setup.plan(host, State(home, timeout=2)):
        yield (
            WARNING,
            f"{changes[0].path} is not set up for this afterwit. Run `afterwit setup {host.name}`.",
        )
    elif not host.hook_types:
        yield OK, f"{host.title} is set up. It has no hooks, so there is no undo"
    elif last := next(
        (each for each in sessions.known(home) if each.name.startswith(f"{host.name}/")), None
    ):
        yield (
            OK,
            f"{host.title} is set up. A hook last fired {datetime.fromtimestamp(last.seen):%Y-%m-%d %H:%M}",
        )
    else:
        yield (
            WARNING,
            f"{host.title} is set up, but no hook has fired yet. Start a session. {host.advice}".strip(),
        )


def _hooks(home: Path) -> _Findings:
    if recent := error_log.recent(home):
        yield (
            WARNING,
            f"{len(recent)} fault(s) in the last day, in {error_log.log_file(home)}. The latest: {recent[-1]}",
        )
    else:
        yield OK, "No faults in the last day"
