"""Where a host's payloads and files differ from Claude Code's, by its docs and users' reports."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from sandbox import FIXTURES, write

from afterwit import hosts

FACT = "Deploys go out on Fridays"


def send(aw, *arguments, started_in=None, env=None, **payload):
    done = aw.program(
        "afterwit-hook", *arguments, stdin=json.dumps(payload), cwd=started_in or aw.home, env=env
    )
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout or "{}")


def junie(aw, event, **payload):
    return send(
        aw, "jetbrains", started_in=aw.folder(aw.home / ".junie"), hook_event_name=event, **payload
    )


def junies_prompt(aw, session, project):
    payload = {"cwd": str(aw.home / ".junie"), "project_path": str(project), "prompt": "Add a"}
    return junie(aw, "UserPromptSubmit", session_id=session, **payload)


def test_junie_is_primed_at_its_prompt_and_its_nameless_stop_ends_the_turn(aw):
    aw("retain", FACT)
    assert junie(aw, "SessionStart", session_id="s", source="startup") == {}
    (key, told), *more = junies_prompt(aw, "s", aw.project).items()
    assert (key, FACT in told, more) == ("additionalContext", True, [])
    write(aw.project / "a", "")
    assert junie(aw, "Stop", stop_hook_active=False, last_assistant_message="Done.") == {}
    write(aw.project / "mine", "")
    undone = aw("undo")
    assert (undone["session"], undone["files"]) == ("jetbrains/s", ["a"])


def test_a_nameless_stop_ends_no_turn_that_may_be_anothers(aw):
    other = aw.repository("other")
    junies_prompt(aw, "one", other)
    junies_prompt(aw, "two", aw.project)
    write(aw.project / "a", "")
    junie(aw, "Stop")
    junie(aw, "Stop", project_path=str(other))
    write(aw.project / "b", "")
    junie(aw, "Stop")
    write(aw.project / "mine", "")
    assert aw("undo")["files"] == ["a", "b"]


@pytest.mark.parametrize(
    ("arguments", "payload"),
    [
        (["antigravity", "PreInvocation"], {"conversationId": "s", "workspacePaths": []}),
        (["cursor", "beforeSubmitPrompt"], {"conversation_id": "s", "workspace_roots": []}),
        (["vscode", "UserPromptSubmit"], {"sessionId": "s"}),
        (["jetbrains", "UserPromptSubmit"], {"session_id": "s"}),
    ],
)
def test_the_folder_that_a_hook_starts_in_is_no_project(aw, arguments, payload):
    aw("retain", FACT)
    said = send(aw, *arguments, started_in=aw.project, **payload)
    assert FACT not in json.dumps(said)
    assert not (aw.home / ".afterwit/checkpoints").exists()
    (file,) = (aw.home / ".afterwit/sessions").glob("*.json")
    assert json.loads(file.read_bytes())["root"] == ""


def test_antigravity_is_told_before_each_call_of_the_model_what_is_true_then(aw):
    def told(number):
        payload = {"conversationId": "s", "workspacePaths": [str(aw.project)]}
        reply = send(aw, "antigravity", "PreInvocation", invocationNum=number, **payload)
        return reply["injectSteps"][0]["ephemeralMessage"]

    entry = aw("retain", FACT)
    assert [FACT in told(number) for number in range(2)] == [True, True]
    aw("retract", entry["id"])
    assert FACT not in told(2)


def test_antigravity_is_found_by_its_program(aw):
    write(aw.folder("bin") / "agy", "#!/bin/sh\n").chmod(0o755)
    changes = aw("setup", "--dry-run", env={"PATH": f"{aw.root / 'bin'}:{aw.env['PATH']}"})
    assert "antigravity" in {change["host"] for change in changes}


def test_cursors_root_on_windows_is_a_path_with_a_drive():
    payload = {"hook_event_name": "sessionStart", "cwd": "", "workspace_roots": ["/c:/code/shop"]}
    assert hosts.named("cursor").event(payload).folder == "c:/code/shop"


def test_cursor_tells_the_server_the_project_also_after_an_upgrade(aw):
    older = {"mcpServers": {"afterwit": {"command": "/old/afterwit-mcp", "args": []}}}
    file = write(aw.home / ".cursor/mcp.json", json.dumps(older))
    aw("setup", "cursor")
    entry = json.loads(file.read_bytes())["mcpServers"]["afterwit"]
    assert entry["args"] == ["--workspace", "${workspaceFolder}"]
    aw("setup", "cursor", "--remove")
    assert not file.exists() or "afterwit" not in file.read_text()


def test_devin_is_primed_again_at_the_prompt_after_a_compaction(aw):
    def is_told(event, **more):
        env = {"DEVIN_PROJECT_DIR": str(aw.project)}
        reply = send(aw, "devin", env=env, hook_event_name=event, session_id="s", **more)
        return FACT in json.dumps(reply)

    aw("retain", FACT)
    assert is_told("SessionStart")
    assert not is_told("PostCompaction", summary="Work so far.")
    assert [is_told("UserPromptSubmit", prompt="Go on") for _ in range(2)] == [True, False]


@pytest.mark.parametrize(("removed", "kept"), [("vscode", "copilot"), ("copilot", "vscode")])
def test_vs_code_and_copilot_cli_share_their_hooks_until_both_are_removed(aw, removed, kept):
    file = aw.home / ".copilot/hooks/afterwit.json"
    aw("setup", "vscode", "copilot")
    written = json.loads(file.read_bytes())
    assert (written["version"], {len(each) for each in written["hooks"].values()}) == (1, {1})
    aw("setup", removed, "--remove")
    assert aw("setup", kept) == []
    aw("setup", kept, "--remove")
    assert not (aw.home / ".copilot").exists()


def test_an_older_hook_file_of_vs_code_gains_a_version_and_is_no_sign_of_copilot_cli(aw):
    older = {"hooks": {"Stop": [{"type": "command", "command": "afterwit-hook vscode || true"}]}}
    file = write(aw.home / ".copilot/hooks/afterwit.json", json.dumps(older))
    aw("setup", "vscode")
    assert json.loads(file.read_bytes())["version"] == 1
    assert "copilot" not in {change["host"] for change in aw("setup", "--dry-run")}
    aw("setup", "vscode", "--remove")
    assert not file.exists()


def test_copilot_clis_subagent_is_primed_and_is_part_of_its_parents_turn(aw):
    def copilot(event, **more):
        payload = {"hook_event_name": event, "session_id": "s", "cwd": str(aw.project), **more}
        return send(aw, "vscode", env=env, **payload).get("additionalContext", "")

    env = {"COPILOT_PROJECT_DIR": str(aw.project)}
    subagent = {"session_id": "sub", "agent_id": "sub", "parent_agent_id": "s"}
    aw("retain", FACT)
    assert FACT in copilot("UserPromptSubmit", prompt="Add two files")
    assert FACT in copilot("UserPromptSubmit", prompt="Add a", **subagent)
    write(aw.project / "a", "")
    copilot("Stop", **subagent)
    write(aw.project / "b", "")
    copilot("Stop")
    assert [turn["session"] for turn in aw("checkpoints")] == ["copilot/s"]
    assert aw("undo")["files"] == ["a", "b"]
    assert copilot("SessionStart", source="resume") == ""
    copilot("PreCompact", trigger="manual")
    assert FACT in copilot("UserPromptSubmit", prompt="Go on")


@pytest.mark.parametrize("is_absolute", [False, True])
def test_opencodes_sessions_are_read_where_its_variable_says(aw, is_absolute):
    folder = aw.root if is_absolute else aw.home / ".local/share/opencode"
    path = write(folder / "mine.db", "")
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript((FIXTURES / "transcripts/opencode.sql").read_text())
        database.execute("UPDATE session SET directory = ?", [str(aw.project)])
    env = {"OPENCODE_DB": str(path) if is_absolute else path.name}
    (entry,) = aw("extract", "--latest", env=env)
    assert entry["source_session"].startswith("opencode/")
    send(aw, "opencode", env=env, hook_event_name="Stop", session_id="s")
    (file,) = (aw.home / ".afterwit/sessions").glob("*.json")
    assert json.loads(file.read_bytes())["transcript"] == str(path)


@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")
def test_opencodes_plugin_shows_a_warning(aw):
    aw("setup", "opencode")
    plugin = (aw.home / ".config/opencode/plugins/afterwit.js").read_text()
    host = """
        const showToast = async ({ body }) => console.log(body.message);
        const plugin = await Afterwit({ client: { tui: { showToast } }, directory: process.cwd() });
        await plugin["chat.message"]({}, { message: { id: "m", sessionID: "s" }, parts: [] });
    """
    script = write(aw.root / "host.mjs", plugin + host)
    shown = aw.program(shutil.which("node"), script, cwd=aw.home).stdout
    assert "This turn has no checkpoint" in shown


def test_copilot_clis_sessions_from_before_set_up_are_found(aw):
    sample = (FIXTURES / "transcripts/copilot.jsonl").read_text()
    session = json.loads(sample.partition("\n")[0])["data"]["sessionId"]
    file = aw.home / ".copilot/session-state" / session / "events.jsonl"
    write(file, sample.replace("/home/user/project", str(aw.project)))
    (entry,) = aw("extract", "--latest")
    assert entry["source_session"] == f"copilot/{session}"
    assert aw("verify", entry["id"])["verdict"] == "verified"
