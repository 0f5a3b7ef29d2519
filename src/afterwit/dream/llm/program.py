"""Running a program that answers a prompt, away from every project."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from afterwit.config.settings import Settings
from afterwit.dream.llm.reply import NotAsked, excerpt
from afterwit.system import NESTED, command_line, files, programs
from afterwit.system.errors import BadModel


class Finished(NamedTuple):
    """The exit status and the output of a program."""

    program: str
    status: int
    output: str
    errors: str

    def failure(self, cause: str = "", *, was_free: bool = False) -> BadModel:
        """Return the error to raise for this run.

        A program that printed something may have been paid for, unless it says that it used
        nothing, which `was_free` passes on.
        """
        message = f"`{self.program}` failed: {excerpt(cause or self.errors or self.output)}."
        if was_free or not self.output.strip():
            return NotAsked(message)
        return BadModel(message)


class Scratch(NamedTuple):
    """An empty folder of afterwit's own to run programs in.

    In a shared folder, an agent would read settings that others can write.
    """

    folder: Path
    timeout: int  # In seconds.

    def write(self, name: str, text: str) -> str:
        """Write a file into the folder, and return its path."""
        path = self.folder / name
        path.write_bytes(text.encode())
        return str(path)

    def run(
        self, command: Sequence[str], stdin: str = "", variables: Mapping[str, str] = {}
    ) -> Finished:
        """Run a command, with afterwit's hooks off. Its children end with it."""
        program = programs.find(command[0])
        if not program:
            raise NotAsked(f"There is no program `{command[0]}` on PATH.")
        env = {name: value for name, value in os.environ.items() if name != "CLAUDECODE"}
        env |= {NESTED: "1", "PWD": str(self.folder), **variables}
        with subprocess.Popen(
            command_line.for_popen(program, command[1:]),
            cwd=self.folder,
            env=programs.on_path_alone(env),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ) as process:
            try:
                output, errors = process.communicate(stdin.encode(errors="replace"), self.timeout)
            except subprocess.TimeoutExpired:
                raise BadModel(
                    f"`{command[0]}` gave no answer in {self.timeout} seconds."
                ) from None
            finally:
                _kill_with_children(process)
        return Finished(
            command[0],
            process.returncode,
            output.decode(errors="replace"),
            errors.decode(errors="replace"),
        )


@contextmanager
def open_scratch(settings: Settings) -> Iterator[Scratch]:
    """Make the scratch folder, and delete it afterwards. Needs the dream's lock."""
    folder = settings.home / "dreams" / "scratch"
    files.remove_tree(folder)
    try:
        yield Scratch(files.private_folder(folder), settings.dream.seconds)
    finally:
        files.remove_tree(folder)


def _kill_with_children(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            taskkill = programs.find("taskkill")
            if taskkill and process.poll() is None:  # Of a `.cmd`, the process is only its shell.
                subprocess.run(
                    [taskkill, "/f", "/t", "/pid", str(process.pid)],
                    capture_output=True,
                    creationflags=subprocess.CREATE_NO_WINDOW,
                )
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
