"""Answering the hooks of the project that the host means at present."""

from __future__ import annotations

from contextlib import suppress

from afterwit.config import settings
from afterwit.config.workspace import Workspace
from afterwit.reminders import by_server
from afterwit.system.errors import AfterwitError
from afterwit.system.listener import Listener


class HookLookups:
    """The server's end of the channel. Without one, hooks do their lookups themselves."""

    def __init__(self, drive: str | None) -> None:
        self._drive = drive
        self._listener: Listener | None = None

    def move_to(self, project: Workspace | None) -> None:
        """Answer for this project, and no longer for any other."""
        self.close()
        with suppress(AfterwitError, OSError):
            self._listener = by_server.serve(settings.home(), self._drive, project)

    def close(self) -> None:
        if self._listener:
            self._listener.close()
        self._listener = None
