"""Checking that everything works, and saying how to fix what does not."""

from __future__ import annotations

import shlex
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
from afterwit.history import index
from afterwit.history.paths import IndexPaths, why_not
from afterwit.history.removals import Removals
from afterwit.hosts import sessions
from afterwit.hosts.host import Host
from afterwit.hosts.install import setup
from afterwit.memory.drives import Drives
from afterwit.memory.model.actor import USER
from afterwit.memory.reader import Reader
from afterwit.memory.service import Memory
from afterwit.notes.folder import walk
from afterwit.screen.masking import mask
from afterwit.search.model import NO_RUNTIME, Model, has_a_runtime
from afterwit.sharing.checkout import Checkout
from afterwit.system import error_log, git, programs
from afterwit.system.errors import as_afterwit_error

OK = "ok"
WARNING = "warning"
FAILED = "failed"
_Findings = Iterator[tuple[str, str]]  # Each is a state and its detail.


class Check(NamedTuple):
    """One finding: what was checked, whether it is `OK`, `WARNING` or `FAILED`, and why."""

    name: str
    state: str
    detail: str


def examine(drive: str | None, project: Workspace | None) -> list[Check]:
    """Run every check, and return the findings. One that fails does not stop the others."""
    home = settings.home()
    subjects: dict[str, Callable[[], _Findings]] = {
        "git": _check_git,
        "settings": _check_settings,
        "state": partial(_check_state, home),
        "memory": partial(_check_memory, drive, project),
        "sharing": partial(_check_sharing, drive),
        "servers": partial(_check_servers, home, project),
        "recall": _check_recall,
        "history": partial(_check_history, project),
        "dream": _check_dream,
        "undo": partial(_check_undo, project),
    }
    for host in map(hosts.named, hosts.NAMES):
        if host.is_installed():
            subjects[host.name] = partial(_check_host, host, home)
    subjects["hooks"] = partial(_check_hooks, home)

    checks = []
    for name, check in subjects.items():
        for state, detail in _guarded(check):
            checks.append(Check(name, state, mask(detail)))
    return checks


def _guarded(check: Callable[[], _Findings]) -> _Findings:
    """Yield a check's findings, and any exception that it raises as a last one."""
    try:
        yield from check()
    except Exception as error:
        yield FAILED, str(as_afterwit_error(error))


def _check_git() -> _Findings:
    version = git.version()
    if git.is_too_old(version):
        major, minor = git.OLDEST_VERSION
        yield FAILED, f"{version} is too old. Install git {major}.{minor} or newer."
    else:
        yield OK, version


def _check_settings() -> _Findings:
    settings.choices()  # Raises if a value is bad.
    file = settings.config_file()
    unknown = settings.unknown_keys()
    if unknown:
        keys = ", ".join(unknown)
        yield WARNING, f"{file} has keys that mean nothing: {keys}. See `afterwit config`."
    elif file.exists():
        yield OK, str(file)
    else:
        yield OK, "The defaults"


def _check_state(home: Path) -> _Findings:
    state = State(home, timeout=2)
    state.check()
    if state.path.exists():
        yield OK, str(state.path)
    else:
        yield OK, "Nothing is stored yet"


def _check_memory(drive: str | None, project: Workspace | None) -> _Findings:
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
    for problem in problems:
        yield WARNING, problem


def _check_sharing(drive: str | None) -> _Findings:
    options = settings.Settings.load(drive)
    for status in Drives(Reader(options, None, USER)).listing():
        if status.error:
            yield WARNING, f"The last sync of {status.name} failed: {status.error}"
        elif status.url:
            yield OK, f"{status.name} is synced with {status.url}; {status.unpushed} commit(s) wait"
    for checkout in Checkout.all(options.home):
        record = checkout.record()
        if record and checkout.has_work():
            command = f"afterwit sync --session {shlex.quote(record.session)}"
            advice = f"Run `{command}`, or delete the folder."
            yield WARNING, f"{checkout.path} has work that the drive lacks. {advice}"


def _check_servers(home: Path, project: Workspace | None) -> _Findings:
    listed = server_lists.load(home, project)
    for problem in listed.problems:
        yield FAILED, problem
    if listed.waiting:
        yield WARNING, f"{len(listed.waiting)} of this project's wait for `afterwit servers trust`."
    if listed.servers:
        count = len(listed.servers)
        yield OK, f"{count} listed. `afterwit servers` starts them, to see that they work"


def _check_recall() -> _Findings:
    model = Model.chosen(settings.Settings.load())
    if not model:
        yield OK, "By keywords alone, since recall.model is off"
    elif not has_a_runtime():
        yield WARNING, NO_RUNTIME
    elif model.is_from_the_hub and not model.is_installed:
        advice = "Run `afterwit models`."
        yield WARNING, f"By keywords alone, since {model.name} is not downloaded. {advice}"
    else:
        from afterwit.search import embedder

        embedder.load(model)
        if not model.is_as_pinned():
            advice = "Run `afterwit models`."
            yield (
                WARNING,
                f"{model.folder} is not the model that afterwit was tested with. {advice}",
            )
        yield OK, f"By keywords and by meaning, with {model.name}"


def _check_history(project: Workspace | None) -> _Findings:
    now = settings.Settings.load()
    refusal = why_not(now, project)
    if refusal:
        yield OK, refusal
        return
    Removals.load(now.home)  # It raises if its file is damaged.
    with index.reading(IndexPaths.of(now.home, project)) as database:
        sessions = len(database.stored())
        commits = len(database.every_stored()) - sessions
    yield OK, f"{sessions:,} session(s) and {commits:,} commit(s) are indexed."


def _check_dream() -> _Findings:
    options = settings.Settings.load()
    if not options.dream.has_a_model:
        advice = "`afterwit setup --dream-with HOST` has your own agent learn from your sessions"
        yield OK, f"By rules alone. {advice}"
        return
    budget = Budget(options)
    command = options.dream.command
    when = "Daily" if options.dream.is_daily else "Only on request"
    spent = f"{sum(budget.by_day.values()):,} in the last {DAYS_KEPT} days"
    yield OK, f"{when}, with {command or options.dream.url}. {budget.standing()}; {spent}"
    if command in PRESETS and not programs.find(command):
        advice = "Install it, or choose another for --dream-with."
        yield WARNING, f"There is no `{command}` on PATH. {advice}"
    if budget.failures:
        pause = f"Daily dreams go without it until {_local_time(budget.paused_until)}"
        yield WARNING, f"The model failed. {budget.failure} {pause}; `afterwit dream` tries it now."


def _check_undo(project: Workspace | None) -> _Findings:
    options = settings.Settings.load()
    if not project:
        yield OK, "This folder is no project, so it gets no checkpoints"
        return
    if options.checkpoints.mode == "off":
        yield OK, "Checkpoints are off"
        return
    turns = Checkpoints(options, project).listing(thorough=True)
    if not turns:
        yield OK, "There is no turn to undo here"
        return
    yield OK, f"{len(turns)} turn(s) can be undone"
    for warning in left_out(turns[0].skipped, {}):
        yield WARNING, warning


def _check_host(host: Host, home: Path) -> _Findings:
    changes = setup.plan(host, State(home, timeout=2))
    if changes and host.has_a_plugin and not host.is_set_up():
        yield OK, f"{host.title} has afterwit's plugin"
        return
    if changes:
        advice = f"Run `afterwit setup {host.name}`."
        yield WARNING, f"{changes[0].path} is not set up for this afterwit. {advice}"
        return
    if not host.hook_types:
        yield OK, f"{host.title} is set up. It has no hooks, so there is no undo"
        return
    for session in sessions.known(home):  # Newest first.
        if session.name.startswith(f"{host.name}/"):
            yield OK, f"{host.title} is set up. A hook last fired {_local_time(session.seen)}"
            return
    advice = f"Start a session. {host.advice}".strip()
    yield WARNING, f"{host.title} is set up, but no hook has fired yet. {advice}"


def _check_hooks(home: Path) -> _Findings:
    faults = error_log.recent(home)
    if faults:
        log = error_log.log_file(home)
        yield WARNING, f"{len(faults)} fault(s) in the last day, in {log}. The latest: {faults[-1]}"
    else:
        yield OK, "No faults in the last day"


def _local_time(timestamp: float) -> str:
    return f"{datetime.fromtimestamp(timestamp):%Y-%m-%d %H:%M}"
