"""The dream with a configured model, good or failing; its budget; and the user's consent."""

import json
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from chats import Chat
from dream_answers import add, id_of, outdate
from sandbox import SCRIPTS, write

from afterwit.config.settings import Settings
from afterwit.dream.schedule import take_news

PIP, UV = "Install with pip", "We moved to uv for installing"
ANSWER = json.dumps({"operations": [outdate(PIP, UV)]})


def completion(content, tokens=0):
    return {"choices": [{"message": {"content": content}}], "usage": {"total_tokens": tokens}}


def dream_check(aw):
    return " ".join(check["detail"] for check in aw("doctor") if check["name"] == "dream")


def make_due(aw):
    for file in aw.state.parent.glob("dreams/*-schedule.json"):
        file.unlink()


@pytest.fixture
def model(aw, fill):
    """An endpoint. Set `body`, or a function that gives it, and `status`."""
    fill(PIP, UV, "Waiting for the build", others=8)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = self.rfile.read(int(self.headers["Content-Length"])).decode()
            server.asked.append({"path": self.path, "headers": self.headers, "sent": sent})
            body = server.body() if callable(server.body) else server.body
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.status, server.body = [], 200, completion(ANSWER)
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        aw("config", "dream.url", f"http://127.0.0.1:{server.server_port}/v1?api-version=7")
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    "content",
    [
        f"Here you are:\n```json\n{ANSWER}\n```",
        f'<think>Perhaps {{"operations": []}}, or {{not}}.</think>{ANSWER} Done {{}}',
        [{"type": "thinking", "thinking": "{"}, {"type": "text", "text": ANSWER}],
    ],
    ids=["fenced", "after thinking", "in parts"],
)
def test_the_models_answer_lands_with_the_rules_in_one_commit_and_the_bill_is_shown(
    aw, model, content
):
    model.body = completion(content, tokens=4321)
    done = aw("dream", env={"AFTERWIT_DREAM_API_KEY": "k"})
    assert ([each["kind"] for each in done["operations"]], aw.commits()) == (
        ["outdate", "archive"],
        2,
    )
    assert (
        done["tokens"],
        "4,321" in aw("dream", "--last")["report"],
        "4,321" in dream_check(aw),
    ) == (
        4321,
        True,
        True,
    )
    (request,) = model.asked
    assert (request["path"], request["headers"]["api-key"]) == (
        "/v1/chat/completions?api-version=7",
        "k",
    )
    assert request["headers"]["User-Agent"].startswith("afterwit/")
    assert (aw("dream")["operations"], len(model.asked)) == ([], 1)


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (429, {"error": {"message": "Slow down"}}, "429: Slow down"),
        (200, {"error": "No such model"}, "No such model"),
        (307, "", "307"),
        (200, {"choices": []}, "no chat completion"),
        (200, completion('{"operations": [{"op": '), "cut short"),
        (200, completion("I would rather not."), "I would rather not"),
        (200, completion('{"task": "another", "operations": []}'), "another task"),
        (200, lambda: threading.Event().wait(20), "no answer in 2 seconds"),
    ],
)
def test_a_failure_names_its_cause_and_backs_off_and_the_rules_go_on(
    aw, model, status, body, cause
):
    aw("config", "dream.timeout", "2")
    model.status, model.body = status, body
    done = aw.run("dream", "--json")
    assert (
        [each["kind"] for each in json.loads(done.stdout)["operations"]],
        cause in done.stderr,
    ) == (
        ["archive"],
        True,
    )
    assert cause in dream_check(aw)
    make_due(aw)
    aw("dream", "--if-due")
    assert len(model.asked) == 1


def test_a_dream_by_hand_tries_at_once_and_a_success_ends_the_pause(aw, model):
    model.status = 500
    aw("dream")
    assert re.search(r"(?<![\d,])0 of today's", dream_check(aw))
    model.status = 200
    aw("dream")
    assert (PIP in aw.texts(), "failed" in dream_check(aw)) == (False, False)


def test_a_backlog_stops_at_the_budget_and_one_revert_takes_back_all_its_tasks(aw, model):
    aw("config", "dream.daily_tokens", "12000"), aw("config", "dream.task_tokens", "3000")
    chat = Chat(aw)
    for number in range(200):
        chat.user(f"Always check the gadget{number} {'with the greatest care ' * 10}")

    def a_lesson():
        message = json.loads(json.loads(model.asked[-1]["sent"])["messages"][1]["content"])[
            "messages"
        ][-1]
        return completion(
            json.dumps({"operations": [add(message["text"], "Always check", message["row"])]})
        )

    model.body = a_lesson
    done = aw.run("dream", "--json")
    assert ("budget has no room" in done.stderr, 1 < len(model.asked) < 5) == (True, True)
    assert (
        sum(len(each["sent"]) for each in model.asked) / 4
        <= 12_000
        >= json.loads(done.stdout)["tokens"]
    )
    asked = len(model.asked)
    assert ("budget has no room" in aw.run("dream").stderr, len(model.asked)) == (True, asked)
    assert len(aw("recall", "always check")) == asked
    aw("dream", "--revert")
    assert aw("recall", "always check") == []


def test_no_writer_waits_while_the_model_thinks_and_what_it_wrote_is_kept(aw, model):
    def meanwhile():
        model.body = completion('{"operations": []}')
        assert aw.refused("dream")["error"] == "busy"
        aw("supersede", id_of(UV), "We moved back from uv")
        return completion(ANSWER)

    model.body = meanwhile
    assert "has changed since" in aw("dream")["refused"][0]["reason"]
    assert {PIP, "We moved back from uv"} <= set(aw.texts())


def test_taking_back_the_yes_stops_a_backlog(aw, model):
    aw("retain", "The client pays late", cwd=aw.repository("client"))
    model.body = lambda: (aw("config", "dream.url", "--unset"), completion(ANSWER))[1]
    aw("dream")
    assert len(model.asked) == 1


def test_an_answer_that_cannot_land_is_not_bought_again(aw, model):
    write(aw.drive / ".git/MERGE_HEAD", aw.git(aw.drive, "rev-parse", "HEAD"))
    assert [aw.refused("dream", "--if-due")["error"] for _ in range(2)] == ["busy", "busy"]
    assert len(model.asked) == 1


def test_a_dry_run_asks_and_changes_nothing(aw, model):
    assert (aw("dream", "--dry-run")["operations"][0]["kind"], PIP in aw.texts()) == (
        "outdate",
        True,
    )
    assert aw("dream")["operations"][0]["kind"] == "outdate"


def test_each_project_has_tasks_of_its_own(aw, model):
    (
        aw("retain", "The shop sells tea"),
        aw("retain", "The client pays late", cwd=aw.repository("client")),
    )
    model.body = completion('{"operations": []}')
    aw("dream", cwd=aw.home)
    assert sorted(
        ("sells tea" in each["sent"]) + ("pays late" in each["sent"]) for each in model.asked
    )[-2:] == [1, 1]


def test_a_command_can_be_the_model(aw, fill):
    fill(PIP, UV)
    aw(
        "config",
        "dream.command",
        f"'{sys.executable}' -c 'import sys; print(sys.argv[1])' '{ANSWER}'",
    )
    aw("dream")
    assert PIP not in aw.texts()


def test_a_logged_out_agent_program_is_named_as_the_cause(aw, fill):
    fill(PIP)
    result = json.dumps({"is_error": True, "result": "Not logged in", "padding": "x" * 900})
    write(aw.root / "bin/claude", f"#!/bin/sh\necho '{result}'; exit 1\n").chmod(0o755)
    aw("config", "dream.command", "claude")
    assert (
        "`claude` failed: Not logged in"
        in aw.run("dream", env={"PATH": f"{aw.root}/bin:{aw.env['PATH']}"}).stderr
    )


def test_no_agent_can_name_a_model_or_raise_the_budget(aw):
    attempts = [
        ["config", f"dream.{key}", "99999"] for key in ("command", "model", "daily_tokens", "daily")
    ]
    for attempt in (*attempts, ["setup", "claude", "--no-models", "--dream-with", "claude"]):
        assert aw.refused(*attempt, agent=True)["error"] == "not_allowed"


def test_without_a_terminal_the_model_is_off_unless_the_flag_says_so(aw):
    for flag, command in (
        ([], ""),
        (["--dream-with", "codex"], "codex"),
        ([], "codex"),
        (["--dream-with", "off"], ""),
    ):
        aw("setup", "claude", "--no-models", *flag)
        assert aw("config", "dream.command") == {"dream.command": command}


def test_setup_says_that_the_chosen_program_is_missing(aw):
    done = aw.run("setup", "claude", "--no-models", "--dream-with", "codex")
    assert "once it is on PATH" in done.stdout


@pytest.mark.parametrize(("typed", "command"), [("\n", ""), ("claude\n", "claude")])
def test_setup_asks_once_and_says_what_is_sent_and_what_it_costs(aw, typed, command):
    write(aw.root / "bin/claude", "#!/bin/sh\n").chmod(0o755)
    keyboard, terminal = os.openpty()
    os.write(keyboard, typed.encode())
    env = aw.env | {"PATH": f"{aw.root}/bin:{aw.env['PATH']}"}
    setup = [SCRIPTS / "afterwit", "setup", "claude", "--no-models"]
    first, second = (
        subprocess.run(
            setup,
            stdin=terminal,
            capture_output=True,
            text=True,
            cwd=aw.project,
            env=env,
            timeout=60,
        )
        for _ in range(2)
    )
    assert ("Sent," in first.stderr, "60,000 a day" in first.stderr, "Sent," in second.stderr) == (
        True,
        True,
        False,
    )
    assert aw("config", "dream.command") == {"dream.command": command}


def test_a_refused_operation_is_named_and_the_cost_is_told_once(aw, model, monkeypatch):
    operations = [outdate(PIP, UV), add("Tea is at four", "tea")]
    model.body = completion(json.dumps({"operations": operations}), tokens=12_400)
    line = "refused the model's add “Tea is at four”: its quote 1 names a row that is not in this"
    assert line in aw.run("dream").stdout
    assert line in aw.run("dream", "--last").stdout
    assert "Tea" not in aw.run("dream", "--last", agent=True).stdout
    monkeypatch.setenv("AFTERWIT_HOME", str(aw.state.parent))
    monkeypatch.setenv("AFTERWIT_DRIVE", str(aw.drive))
    summary = take_news(Settings.load()).summary
    assert summary == "a dream outdated 1 and archived 1, for 12,400 tokens"
    assert take_news(Settings.load()).summary == ""
    aw("retain", "Coffee is at ten")
    model.body = completion("I would rather not.", tokens=5000)
    aw("dream")
    assert take_news(Settings.load()).summary == "a dream changed nothing, for 5,000 tokens"
