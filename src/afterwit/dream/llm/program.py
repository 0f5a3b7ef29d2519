"""Running a program that answers a prompt, away from every project."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from afterwit.config.settings import Settings
from afterwit.dream.llm.reply import NotAsked, excerpt
from afterwit.system import background, files
from afterwit.system.errors import BadModel


class Finished(NamedTuple):
    program: str
    status: int
    output: str
    errors: str

    def failure(self, cause: str = "", *, was_free: bool = False) -> BadModel:
        """One that has printed something may have been paid for, unless it says that it used nothing."""
        kind = NotAsked if was_free or not self.output.strip() else BadModel
        return kind(f"`{self.program}` failed: {excerpt(cause or self.errors or self.output)}.")


class Scratch(NamedTuple):
    """An empty folder of afterwit's own. In a shared one, an agent would read settings that others can write."""

    folder: Path
    seconds: int

    def file(self, name: str, text: str) -> str:
        (self.folder / name).write_bytes(text.encode())
        return str(self.folder / name)

    def run(
        self, command: Sequence[str], stdin: str = "", variables: Mapping[str, str] = {}
    ) -> Finished:
        """No hook of ours answers it, and it ends with all of its children."""
        program = shutil.which(command[0])
        if not program:
            raise NotAsked(f"There is no program `{command[0]}` on PATH.")
        env = {name: value for name, value in os.environ.items() if name != "CLAUDECODE"}
        env |= {background.NESTED: "1", "PWD": str(self.folder), **variables}
        with subprocess.Popen(
            [program, *command[1:]],
            cwd=self.folder,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ) as process:
            try:
                output, errors = process.communicate(stdin.encode(errors="replace"), self.seconds)
            except subprocess.TimeoutExpired:
                raise BadModel(
                    f"`{command[0]}` gave no answer in {self.seconds} seconds."
                ) from None
            finally:
                _kill(process)
        return Finished(
            command[0],
            process.returncode,
            output.decode(errors="replace"),
            errors.decode(errors="replace"),
        )


@contextmanager
def scratch(settings: Settings) -> Iterator[Scratch]:
    """Only under the dream's lock."""
    folder = settings.home / "dreams" / "scratch"
    shutil.rmtree(folder, ignore_errors=True)
    try:
        yield Scratch(files.private_folder(folder), settings.dream.seconds)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _kill(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
