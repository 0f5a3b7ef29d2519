"""The commands, tools, hooks and pages, in a small home and in a large one.

Usage: python benchmarks/doors.py

It leaves out those that ask a question, need a remote or a language model, or import.

Each is given as a ratio to Python's start with `json, sqlite3, subprocess`. The slowest come first.
"""

import json
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable
from urllib.request import ProxyHandler, build_opener

import peers
from bench import BARE_PYTHON, Machine, describe, machine
from made_up_home import Size, fill, source_file
from made_up_notes import Writer
from stdio_client import Client, connected

SMALL = Size(notes=100, sessions=10, files=100)
LARGE = Size(notes=100_000, sessions=2000, files=50_000)
ROUNDS = 4
PLAIN_COMMANDS = (
    "--help",
    "list --limit 20",
    "prime",
    "memory",
    "log --limit 20",
    "sessions",
    "handoff",
    "project",
    "conflicts",
    "quarantine-digest",
    "compact",
    "dream --task",
    "dream",
    "verify",
    "extract --latest",
    "checkpoints",
    "diff",
    "undo",
    "redo",
    "run -- git --version",
    "index",
    "export",
    "sync",
    "drive list",
    "servers",
    "config",
    "doctor",
)
PLAIN_TOOLS = ("list", "prime", "conflicts", "quarantine_digest", "compact", "dream", "verify")
PAGES = ("", "told", "review", "dreams", "turns", "sessions")


class Survey:
    """Goes through the doors of one home, and keeps each one's times in milliseconds."""

    def __init__(self, box: Machine, writer: Writer) -> None:
        self.times: dict[str, list[float]] = defaultdict(list)
        self._box = box
        self._writer = writer

    def run(self) -> None:
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        place = {"cwd": self._box.project, "env": self._box.env}
        with (
            connected(self._box, "afterwit-mcp") as server,
            subprocess.Popen(["afterwit", "ui", "--no-open"], **pipes, **place) as ui,
        ):
            try:
                url = ui.stdout.readline().strip()
                for number in range(ROUNDS):
                    self._timed("Python", lambda: self._box.run(BARE_PYTHON))
                    self.hooks(f"session-{time.time_ns()}", number)
                    self.commands(number)
                    self.tools(server)
                    self.pages(url)
            finally:
                ui.terminate()

    def hooks(self, session: str, number: int) -> None:
        file = source_file(self._box, number)

        def fire(event: str, **fields: object) -> None:
            payload = {"hook_event_name": event, "session_id": session, **fields}
            stdin = json.dumps({"cwd": str(self._box.project), **payload})
            self._timed(f"hook {event}", lambda: self._box.run(["afterwit-hook", "claude"], stdin))

        fire("SessionStart")
        self._box.run(["afterwit", "checkpoints"])  # This waits for the first snapshot.
        fire("UserPromptSubmit", prompt=self._writer.question())
        fire("PreToolUse", tool_name="Read", tool_input={"file_path": str(file)})
        fire("SubagentStart", agent_id="helper")
        file.write_text(f"{file.read_text()}# {session}\n")
        fire("Stop")
        fire("SessionEnd")

    def commands(self, number: int) -> None:
        def run(name: str, *arguments: str) -> str:
            command = ["afterwit", *name.split(), *arguments]
            return self._timed(f"afterwit {name}", lambda: self._run_whatever_it_finds(command))

        for name in ("recall", "recall --keywords", "history", "search", "screen"):
            run(name, self._writer.question())
        entry = json.loads(run("retain", "--json", self._writer.note()))["id"]
        entry = json.loads(run("supersede", "--json", entry, self._writer.note()))["id"]
        for name in ("why", "log", "quarantine", "retract", "restore"):
            run(name, entry)
        run("checkout", "--session", f"copy-{number}")
        run("sync --session", f"copy-{number}")
        run("revoke", "--session", "claude/none")
        for name in PLAIN_COMMANDS:
            run(name)

    def tools(self, server: Client) -> None:
        def call(tool: str, **arguments: object) -> list[object]:
            return self._timed(f"tool {tool}", lambda: server.call(tool, **arguments))

        for tool in ("recall", "history", "search_code"):
            call(tool, query=self._writer.question())
        call("screen", content=self._writer.note())
        [entry] = call("retain", content=self._writer.note())
        [entry] = call("supersede", entry_id=entry["id"], content=self._writer.note())
        call("retract", entry_id=entry["id"])
        for tool in PLAIN_TOOLS:
            call(tool)

    def pages(self, url: str) -> None:
        opener = build_opener(ProxyHandler({}))
        for page in PAGES:
            address = url.replace("/?", f"/{page}?")
            self._timed(f"page /{page}", lambda address=address: opener.open(address).read())

    def _run_whatever_it_finds(self, command: list[str]) -> str:
        """Some commands exit 1 for an answer, such as `sync` with no remote."""
        place = {"cwd": self._box.project, "env": self._box.env}
        done = subprocess.run(command, capture_output=True, text=True, **place)
        if done.returncode > 1 or "a bug in afterwit" in done.stderr:
            raise SystemExit(f"{command} failed: {done.stderr}")
        return done.stdout

    def _timed(self, name: str, work: Callable[[], object]):
        began = time.perf_counter()
        result = work()
        self.times[name].append((time.perf_counter() - began) * 1000)
        return result


def report(small: Survey, large: Survey) -> None:
    print("| Door | Small | Large | Large, the first time |\n|---|---:|---:|---:|")
    python = statistics.median(small.times["Python"] + large.times["Python"])
    for name in sorted(large.times, key=lambda name: -statistics.median(large.times[name][1:])):
        usual = [statistics.median(survey.times[name][1:]) for survey in (small, large)]
        cells = (f"{taken:,.0f} ms ({taken / python:.1f})" for taken in usual)
        print(f"| {name} | {' | '.join(cells)} | {large.times[name][0]:,.0f} ms |")


def survey_of(size: Size) -> Survey:
    with machine() as box:
        survey = Survey(box, fill(box, size))
        survey.run()
        return survey


if __name__ == "__main__":
    peers.install_model()
    print(f"{describe()}\n")
    report(survey_of(SMALL), survey_of(LARGE))
