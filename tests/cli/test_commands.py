import json
import re
import sys

from sandbox import POISON, write


def test_every_command_has_help_with_an_example(aw):
    commands = re.findall(
        r"^  ([a-z-]+) {2,}[A-Z]", aw.run("--help").stdout.replace("--", "  --"), re.MULTILINE
    )
    assert commands[:8] == [
        "setup",
        "retain",
        "recall",
        "history",
        "review",
        "undo",
        "ui",
        "doctor",
    ]
    assert len(commands) == len(set(commands)) >= 18
    for command in commands:
        assert f"afterwit {command}" in aw.run(command, "--help").stdout.partition("Example")[2]


def test_screen_answers_with_its_exit_status_and_writes_nothing(aw):
    assert aw("screen", "Never commit .env") == {"ok": True, "reasons": []}
    assert aw.refused("screen", POISON)["ok"] is False
    assert list(aw.home.iterdir()) == []


def test_bash_completes_commands_and_ids(aw):
    entry = aw("retain", "A note")
    script = """eval "$(afterwit completion bash)"
        try() { COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); COMPREPLY=()
                _afterwit_completion afterwit; echo "${COMPREPLY[@]}"; }
        try afterwit quar; try afterwit retract ''"""
    assert aw.program("bash", "-c", script).stdout.splitlines() == [
        "quarantine quarantine-digest",
        entry["id"],
    ]


def test_config_keeps_the_rest_of_the_file(aw):
    file = write(
        aw.home / ".afterwit/config.toml", "\ufeff# Mine\r\nProfile = 'home' # for now\r\n"
    )
    assert aw("config", "profile") == {"profile": "home"}
    aw("config", "profile", "work")
    assert file.read_bytes().decode() == "\ufeff# Mine\r\nProfile = 'work' # for now\r\n"
    assert aw("config", "prime.max_tokens", "900") == {"prime.max_tokens": 900}
    aw("config", "profile", "--unset")
    assert (
        aw("config").items()
        > {"drive": "~/agent-memory", "profile": "", "prime.max_tokens": 900}.items()
    )


def test_a_bad_setting_is_refused_by_name(aw):
    assert "drive, profile" in aw.refused("config", "colour", "red")["detail"]
    assert "whole number" in aw.refused("config", "prime.max_tokens", "many")["detail"]
    file = write(aw.home / ".afterwit/config.toml", "profile = 'a'\ndrive = \n")
    for command in (["list"], ["config", "profile", "b"]):
        assert re.search(r"config\.toml is not valid TOML.*line 2", aw.refused(*command)["detail"])
    assert file.read_text() == "profile = 'a'\ndrive = \n"


def test_the_option_beats_the_variable_which_beats_the_file(aw):
    aw("config", "drive", "../configured")
    variable = {"AFTERWIT_DRIVE": str(aw.root / "variable")}
    aw("retain", "In configured", "--global", cwd=aw.home)
    aw("retain", "In variable", "--global", env=variable)
    aw.run("--drive", aw.root / "option", "retain", "In option", "--global", env=variable)
    for name in ("configured", "variable", "option"):
        assert aw.texts("list", "--drive", aw.root / name) == [f"In {name}"]


RECORDS_SOCKETS = """
import sys
def record(event, _):
    if event.startswith("socket."):
        print("NETWORK", event, file=sys.stderr)
sys.addaudithook(record)
import importlib
importlib.import_module(sys.argv.pop(1)).main()
"""


def test_nothing_opens_a_network_connection(aw):
    aw.git(aw.project, "remote", "add", "origin", "https://example.com/acme/shop")
    payload = json.dumps({"hook_event_name": "SessionStart", "cwd": str(aw.project)})
    for door, *command in (
        ("cli", "setup", "claude", "--no-models"),
        ("cli", "retain", "A note"),
        ("cli", "recall", "note"),
        ("hooks", "claude"),
    ):
        done = aw.program(
            sys.executable, "-c", RECORDS_SOCKETS, f"afterwit.{door}.main", *command, stdin=payload
        )
        assert done.returncode == 0
        assert done.stderr == ""
        assert done.stdout
    for command in (("run", "--", "touch", "a"), ("undo",)):
        done = aw.program(sys.executable, "-c", RECORDS_SOCKETS, "afterwit.cli.main", *command)
        assert done.returncode == 0
        assert "NETWORK" not in done.stderr
