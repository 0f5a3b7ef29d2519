"""The docs' commands work and print what is shown, and what the docs name exists."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from chats import Chat
from doc_scenes import BEFORE_COMMAND, BEFORE_PAGE, lesson_to_learn
from sandbox import POISON

from afterwit.cli.group import afterwit
from afterwit.config.options import OPTIONS
from afterwit.memory.policy import Reason
from afterwit.server.tools import TOOLS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
WILDCARDS = {
    r"^…\n": r"(?:.*\n)*",
    r"…": r".*",
    r"\b[0-9a-f]{12}\b": r"[0-9a-f]{12}",
    r"\b\d{4}-\d\d-\d\d\b": r"\d{4}-\d\d-\d\d",
    r"\b\d\d:\d\d\b": r"\d\d:\d\d",
}
QUESTION = "[y/N]:\n"


def examples(page):
    """Return each `$ ` command of a page, with the output that is shown below it."""
    return re.findall(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", page.read_text("utf-8"), re.MULTILINE)


def status_lines(page):
    return re.findall(r"^afterwit: .*\n", (ROOT / page).read_text("utf-8"), re.MULTILINE)


def assert_shown(shown, printed):
    """Ids, dates and times may differ. `…` is the rest of a line, or alone, any lines."""
    parts = re.split("(" + "|".join(WILDCARDS) + ")", shown, flags=re.MULTILINE)
    pattern = "".join(_pattern_of(part, at % 2 == 1) for at, part in enumerate(parts))
    assert re.fullmatch(pattern, printed), f"The docs show:\n{shown}\nIt prints:\n{printed}"


def _pattern_of(part, is_wildcard):
    if not is_wildcard:
        return re.escape(part)
    return next(real for shown, real in WILDCARDS.items() if re.fullmatch(shown, part))


def run(aw, command, folder):
    """Return what a command line prints, and the folder that it ends in."""
    if command.startswith("afterwit ") and not re.search("[|&$>]", command):
        done = aw.program(*shlex.split(command, comments=True), cwd=folder)  # Forked, so quick.
        printed = done.stdout + done.stderr
    else:
        done = aw.program("sh", "-c", f"exec 2>&1; {command}\ns=$?; pwd; exit $s", cwd=folder)
        *lines, folder = done.stdout.splitlines()
        printed = "".join(f"{line}\n" for line in lines)
    assert done.returncode == 0 or "needs a terminal" in printed, f"{command}: {printed}"
    return printed, folder


def run_until_it_asks(aw, command, folder):
    """Return what a command prints up to its question, which it asks only on a terminal."""
    if not hasattr(os, "openpty"):
        pytest.skip("It needs a terminal")
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"n\n")
    printed = subprocess.check_output(
        ["sh", "-c", f"{command} 2>&1"], stdin=terminal, cwd=folder, env=aw.env, timeout=120
    )
    os.close(keyboard)
    os.close(terminal)
    return printed.decode().partition(QUESTION.strip())[0] + QUESTION


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_a_pages_commands_run_in_order_and_print_what_is_shown(aw, page):
    """`ID` is the entry that was last printed. A command with no output below it must only work."""
    entry_id = BEFORE_PAGE[page.name](aw) if page.name in BEFORE_PAGE else None
    folder = aw.project
    for line, shown in examples(page):
        if line in BEFORE_COMMAND:
            BEFORE_COMMAND[line](aw)
        command = re.sub(r"\bID\b|\b3f9a\b", entry_id or "ID", line)
        if url := re.search(r"git@example\.com:(\S+)", command):
            aw.git(aw.root, "init", "-q", "--bare", url[1])
            command = command.replace(url[0], shlex.quote(str(aw.root / url[1])))
        if shown.endswith(QUESTION):
            printed = run_until_it_asks(aw, command, folder)
        else:
            printed, folder = run(aw, command, folder)
        if shown:
            assert_shown(shown, printed.replace(str(aw.project), "/srv/shop"))
        if re.match("[0-9a-f]{12}  ", printed):
            entry_id = printed[:12]


def test_the_readmes_exchange_has_the_lines_that_the_hooks_print(aw, with_history):
    del aw.env["AFTERWIT_STATUS_LINE"]
    on_monday, on_thursday = re.findall("^ +you: (.*)", PAGES[0].read_text("utf-8"), re.MULTILINE)
    note = "Retrying an upload on 401 locks the account"
    claude = Chat(aw, "monday")
    claude.user(on_monday, cwd=str(aw.project))
    aw.sh("echo once > upload.py")
    claude.tool("Bash", "", command="echo once > upload.py")
    claude.retain(note)
    claude.say("Done.")
    saved = claude.fire("Stop")
    aw("index")

    def codex(event, **fields):
        payload = {"session_id": "thursday", "cwd": str(aw.project), "hook_event_name": event}
        done = aw.program("afterwit-hook", "codex", stdin=json.dumps(payload | fields))
        return json.loads(done.stdout or "{}")

    started = codex("SessionStart", source="startup")
    prompted = codex("UserPromptSubmit", prompt=on_thursday)
    aw.sh("echo again | tee upload.py test_upload.py")
    replies = [saved, started, prompted, codex("Stop")]
    assert note in started["hookSpecificOutput"]["additionalContext"]
    assert lines_of(replies) == "".join(status_lines("README.md"))


def test_the_status_lines_in_the_docs_are_those_that_the_hooks_print(aw, with_history):
    del aw.env["AFTERWIT_STATUS_LINE"]
    lesson_to_learn(aw)
    aw("dream", "--if-due")
    aw("index")
    started = aw.fire("SessionStart")
    chat = Chat(aw)
    chat.user("Carts expire after a day.")
    aw.sh("touch a b")
    chat.tool("Bash", "", command="touch a b")
    chat.retain("Carts expire after a day")
    saved = chat.fire("Stop")
    chat.fire("UserPromptSubmit")
    chat.retain(POISON)
    printed = lines_of([started, saved, chat.fire("Stop")])
    assert_shown("".join(status_lines("docs/inside.md")), printed)


def lines_of(replies):
    return "".join(f"{reply['systemMessage']}\n" for reply in replies if "systemMessage" in reply)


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


def test_every_heading_that_a_page_links_to_exists():
    def anchors(page):
        headings = re.findall("^#+ (.*)", page.read_text("utf-8").lower(), re.MULTILINE)
        return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]

    assert [
        (page.name, file, anchor)
        for page in PAGES
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)", page.read_text("utf-8"))
        if anchor not in anchors(page.parent / (file or page.name))
    ] == []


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
