"""A session starts: it is given the memory, and its project's first snapshot gets under way."""

from __future__ import annotations

from contextlib import closing

from afterwit import background
from afterwit.checkpoints.store import Store
from afterwit.hosts.host import MAX_CONTEXT_BYTES, HookEvent, Reply
from afterwit.memory.prime import BYTES_PER_TOKEN, prime
from afterwit.memory.view import View
from afterwit.settings import Settings
from afterwit.turns.sessions import Session
from afterwit.workspace import Workspace

_PATIENCE = 0.5


def start_session(settings: Settings, event: HookEvent) -> Reply:
    project, session = Workspace.find(event.folder), Session.load(settings.home, event.session)
    if (root := session.root_for(project)) and settings.checkpoints.mode != "off":
        session._replace(root=session.root or str(root)).save(settings.home)
        if not Store(settings, root).index.exists():
            background.start(settings.home, "afterwit.turns.worker", str(root))
    with closing(View(settings, project, _PATIENCE)) as view:
        return Reply(prime(view, min(settings.prime_tokens * BYTES_PER_TOKEN, MAX_CONTEXT_BYTES)), faults=view.notices)
