"""Zed, as its documentation describes it. It has no hooks."""

from __future__ import annotations

import os
from pathlib import Path

from afterwit.hosts.host import Host, config_folder
from afterwit.hosts.wiring import Part, Programs, server


class Zed(Host):
    name = "zed"
    title = "Zed"
    hook_types = {}  # noqa: RUF012

    def config_path(self) -> Path:
        return config_folder() / ("Zed" if os.name == "nt" else "zed")

    def wiring(self, programs: Programs) -> list[Part]:
        return [server(self.config_path() / "settings.json", programs, "context_servers")]


HOST = Zed()
