"""The docs' commands work, and what the docs name exists."""

import json
import re
import shlex
from pathlib import Path

import pytest
from sandbox import POISON, write

from afterwit.cli.main import afterwit
from afterwit.config.options import OPTIONS
from afterwit.memory.policy import Reason
from afterwit.server.tools import TOOLS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
SESSION = "24972889-9fee-4d3a-8e53-e858668cfec0"


def commands(page):
    return re.findall(r"^\$ (.*)", page.read_text("utf-8"), re.MULTILINE)


@pytest.mark.parametrize("page", [*filter(commands, PAGES)], ids=lambda page: page.name)
def test_a_pages_commands_run_in_order(aw, with_history, page):
    """They run in a project that has had a turn. `ID` is the entry of the command before."""
    row = {"type": "user", "uuid": "r1", "message": {"content": "Rename the cart."}}
    transcript = write(aw.root / "transcript.jsonl", json.dumps(row) + "\n")
    aw.turn(
        "echo 'def roundRefund(): ...' > cart.py", session=SESSION, transcript_path=str(transcript)
    )
    write(
        aw.project / "memory.db",
        json.dumps({"type": "entity", "name": "shop", "observations": ["It sells tea"]}),
    )
    (aw.home / ".claude").mkdir()
    entry_id, folder = (
        aw("retain", POISON if page.name == "safety.md" else "The first note")["id"],
        aw.project,
    )
    for command in commands(page):
        if url := re.search(r"git@example\.com:(\S+)", command):
            aw.git(aw.root, "init", "-q", "--bare", url[1])
            command = command.replace(url[0], shlex.quote(str(aw.root / url[1])))
        done = aw.program(
            "sh",
            "-c",
            re.sub(r"\bID\b|\b3f9a\b", entry_id, command) + " \ns=$?; pwd; exit $s",
            cwd=folder,
        )
        assert done.returncode == 0 or "needs a terminal" in done.stderr, (
            f"{command}: {done.stderr}"
        )
        folder = done.stdout.splitlines()[-1]
        entry_id = done.stdout[:12] if re.match("[0-9a-f]{12}  ", done.stdout) else entry_id


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_command_and_option_that_a_page_names_exists(page):
    text = page.read_text("utf-8")
    assert [
        link
        for link in re.findall(r"\]\((?!http)([^)#]+)", text)
        if not (page.parent / link).exists()
    ] == []
    for name, rest in re.findall(r"`afterwit ([a-z][a-z-]+)([^`&]*)", text):
        command = afterwit.get_command(None, name)
        known = {
            option
            for each in (command, *getattr(command, "commands", {}).values())
            for p in each.params
            for option in p.opts
        }
        assert set(re.findall(r"--[a-z-]+", rest.partition(" -- ")[0])) <= {*known, "--help"}


def test_the_reference_has_every_command_tool_and_setting():
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    names = [*afterwit.list_commands(None), *(tool.name for tool in TOOLS), *OPTIONS]
    assert [name for name in names if not re.search(rf"`{name}[` ]", reference)] == []


def test_the_layers_in_the_docs_are_those_that_the_linter_holds():
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    contracts = re.findall(
        r"^layers = \[(.*?)^\]", (ROOT / "pyproject.toml").read_text(), re.S | re.M
    )
    for heading, contract in zip(("## Layers", "## Inside the memory"), contracts, strict=True):
        table = page.partition(heading)[2].partition("\n## ")[0]
        rows = re.findall(r"^\| (`[^|]*)\|", table, re.M)
        documented = [set(re.findall(r"`(\w+)", row)) for row in rows]
        held = [set(layer.split(" | ")) for layer in re.findall(r'"(.*)"', contract)]
        assert documented == [layer for layer in held if layer != {"__main__"}]


def test_each_reason_for_a_hold_is_documented():
    page = (ROOT / "docs/origin.md").read_text("utf-8")
    assert [reason for reason in Reason if f"`{reason.value}`" not in page] == []
