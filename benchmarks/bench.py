"""What the benchmarks share: a throwaway machine, and timing commands side by side."""

import os
import platform
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

BARE_PYTHON = [sys.executable, "-c", "import json, sqlite3, subprocess"]


class Machine(NamedTuple):
    home: Path
    project: Path

    @property
    def env(self) -> dict[str, str]:
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        return {
            "HOME": str(self.home),
            "USERPROFILE": str(self.home),
            "PATH": path,
            "LANG": "C.UTF-8",
        }

    def run(self, command: list[str], stdin: str = "", cwd: Path | None = None) -> str:
        place = {"cwd": cwd or self.project, "env": self.env}
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, **place)
        if done.returncode:
            sys.exit(f"{command} failed: {done.stderr}")
        return done.stdout

    def git(self, *arguments: str, cwd: Path | None = None) -> str:
        return self.run(
            ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", *arguments],
            cwd=cwd,
        )

    def milliseconds(self, command: list[str], stdin: str = "") -> float:
        start = time.perf_counter()
        self.run(command, stdin)
        return (time.perf_counter() - start) * 1000

    def medians(self, commands: dict[str, tuple[list[str], str]], rounds: int) -> dict[str, float]:
        """The commands take turns, so that a busy moment slows them all alike."""
        times = [
            {name: self.milliseconds(*call) for name, call in commands.items()}
            for _ in range(rounds + 2)
        ]
        return {name: statistics.median(row[name] for row in times[2:]) for name in commands}


@contextmanager
def machine() -> Iterator[Machine]:
    with tempfile.TemporaryDirectory() as folder:
        made = Machine(Path(folder, "home").resolve(), Path(folder, "shop").resolve())
        made.home.mkdir()
        made.project.mkdir()
        yield made


def describe() -> str:
    system = f"{platform.system()} {platform.machine()}"
    return f"{system}, {os.cpu_count()} cores, Python {platform.python_version()}"
