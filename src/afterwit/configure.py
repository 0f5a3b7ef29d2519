"""Changing settings, and wiring afterwit into hosts or out of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from afterwit.config import settings
from afterwit.config.state import State
from afterwit.dream import consent
from afterwit.gateway.moving import returning
from afterwit.hosts.host import Host
from afterwit.hosts.install import setup
from afterwit.memory import policy
from afterwit.memory.model.actor import Actor
from afterwit.memory.policy import Restricted
from afterwit.memory.reader import Reader
from afterwit.search.model import Model
from afterwit.system import git
from afterwit.system.errors import BadFile


class SetupRequest(NamedTuple):
    host_names: Sequence[str] = ()  # Empty for every host that is found.
    drive: str | None = None
    dream_with: str | None = None
    removes: bool = False
    dry_run: bool = False
    dreams_now: bool = False


class Wiring(NamedTuple):
    """The hosts that a set-up looked at, and the changes to their files."""

    hosts: Sequence[Host]
    changes: Sequence[setup.FileChange]
    notices: Sequence[str] = ()

    @property
    def changed_hosts(self) -> list[Host]:
        names = {change.host for change in self.changes}
        return [host for host in self.hosts if host.name in names]

    @property
    def titles(self) -> str:
        return ", ".join(host.title for host in self.changed_hosts or self.hosts)


def change_setting(actor: Actor, key: str, value: str | None) -> None:
    """Set one key, or with None unset it."""
    option = settings.option(key)
    if not option.is_for_agents:
        policy.require(actor, Restricted.CHANGE_A_SETTING)
    settings.store(key, value)
    if option.key.startswith("history."):
        from afterwit.history import upkeep

        upkeep.apply_settings(settings.Settings.load(), option.key)


def wire_hosts(actor: Actor, request: SetupRequest) -> Wiring:
    """Put afterwit into the hosts' files, or take it out. One bad file stops no other."""
    if not request.dry_run:
        _require_allowed(actor, request)
    if not request.removes:
        git.version()  # Better to hear now that git is missing than to have every hook fail.
    hosts = setup.chosen_hosts(request.host_names, removing=request.removes)
    state = State(settings.home())
    returned = returning.Returned()
    if request.removes:
        names = [host.name for host in hosts]
        returned = returning.give_back(settings.home(), names, dry_run=request.dry_run)
    changes, problems = setup.plan_all(hosts, state, remove=request.removes)
    wiring = Wiring(hosts, [*returned.changes, *changes], returned.notices)
    if not request.dry_run:
        setup.apply(changes, state)
        if request.removes:
            returning.drop_copies(settings.home())
        if request.drive and not request.removes:
            settings.store("drive", request.drive)
        if problems and changes:
            problems = [*problems, f"The rest was done: {wiring.titles}."]
    if problems:
        raise BadFile(" ".join(problems))
    return wiring


def install_model(memory: Reader) -> Model | None:
    """Download the model for recall by meaning, unless that is off, and start making vectors."""
    model = Model.chosen(memory.settings)
    if model:
        from afterwit.search.download import install

        install(model)
        if memory.settings.drive.exists():
            memory.start_catching_up()
    return model


def _require_allowed(actor: Actor, request: SetupRequest) -> None:
    if request.dreams_now or request.dream_with not in (None, consent.OFF):
        policy.require(actor, Restricted.DREAM_WITH_A_MODEL)
    if request.removes:
        policy.require(actor, Restricted.REMOVE_THE_SETUP)
    elif request.drive:
        policy.require(actor, Restricted.CHANGE_A_SETTING)
