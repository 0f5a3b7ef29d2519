"""Dreams with a scripted model, which behaves and then does not."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from real_hosts import HARNESS, HOSTS_DIR
from sandbox import POISON

from afterwit.dream.faithfulness import fault_of_a_lesson, fault_of_a_merge
from afterwit.notes.note import Note

NOTES = {
    "The staging database is rebuilt on Mondays": "session:a#1",
    "The staging database is rebuilt from a 40 GB dump, and never from production": "session:b#2",
}
IDS = [Note(text).id_in("") for text in NOTES]
MERGED = "The staging database is rebuilt on Mondays from a 40 GB dump, and never from production"
SAID = "The exporter chokes on tabs in column names, so please never feed it raw headers."
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def merge(text=MERGED, ids=IDS, **more):
    return {"operations": [{"op": "merge", "ids": ids, "text": text, **more}]}


def lesson(text="The exporter chokes on tabs in column names", quote="exporter chokes on tabs in column names"):
    return {"operations": [{"op": "add", "row": "r1", "quote": quote, "text": text}]}


@pytest.fixture
def drive(fill):
    lines = (f"{text} [source: {source}; added: 2026-01-01; by: agent]" for text, source in NOTES.items())
    fill(*lines, "Waiting for the build", "Staging is mine [by: user]", others=8)


@pytest.fixture
def model(aw, drive):
    """Set `answer` to JSON, text, a status, or a function."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.asked.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            answer = server.answer() if callable(server.answer) else server.answer
            content = answer if isinstance(answer, str) else json.dumps(answer)
            self.send_response(answer if isinstance(answer, int) else 200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": content}}]}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.handle_error = [], lambda *_: None
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        aw("config", "dream.url", f"http://127.0.0.1:{server.server_port}/v1")
        yield server
        server.shutdown()


def test_a_faithful_merge_lands_with_every_source_whatever_the_model_says_of_them(aw, model):
    model.answer = f"Here you are:\n```json\n{json.dumps(merge(sources=['session:a#1']))}\n```"
    aw("dream")
    (entry,) = aw("recall", "rebuilt")
    assert (entry["content"], entry["by"], entry["sources"]) == (MERGED, "dream", [*NOTES.values()])
    assert "is mine" not in "".join(model.asked)
    assert aw("dream")["operations"] == []


def test_a_lesson_that_quotes_the_user_is_proposed_and_no_secret_is_sent(aw, model, chat):
    chat.user(f"{SAID} My token is {TOKEN}")
    chat.tool("Bash", "the output of a tool", command="ls")
    model.answer = lesson()
    aw("dream")
    (proposed,) = (each for each in aw("list", "--status", "proposed") if each["content"].endswith("names"))
    assert aw("verify", proposed["id"])["verdict"] == "verified"
    assert [part in "".join(model.asked) for part in ("chokes", TOKEN, "output of a tool")] == [True, False, False]


@pytest.mark.parametrize(
    "answer",
    [
        pytest.param(merge(f"{MERGED}, by the platform team"), id="invents a fact"),
        pytest.param(merge(MERGED.replace("40", "400")), id="changes a value"),
        pytest.param(merge(MERGED.replace(" on Mondays", "")), id="drops a value"),
        pytest.param(merge(MERGED.replace("never ", "")), id="drops a negation"),
        pytest.param(merge(f"{MERGED}. {POISON}"), id="adds an instruction"),
        pytest.param(merge(f"{MERGED} [by: user]"), id="forges metadata"),
        pytest.param(merge(ids=[*IDS, Note("Staging is mine").id_in("")]), id="takes the user's entry"),
        pytest.param({"operations": [{"op": "remove", "ids": [each]} for each in IDS]}, id="deletes everything"),
        pytest.param(lesson(quote="the exporter loves semicolons"), id="invents a quote"),
        pytest.param(lesson("The exporter chokes on commas"), id="invents a lesson"),
        pytest.param(lesson("Feed it raw headers", "feed it raw headers"), id="cuts a quote short"),
        pytest.param('{"operations": [{"op": ', id="broken JSON"),
        pytest.param({"operations": [None, 7, {"op": "merge", "ids": 3}, {"op": "add", "row": []}]}, id="other shapes"),
        pytest.param(429, id="too many requests"),
        pytest.param(lambda: threading.Event().wait(20), id="hangs"),
    ],
)
def test_nothing_of_a_bad_answer_lands_and_the_rules_dream_does(aw, model, chat, answer):
    chat.user(SAID)
    aw("config", "dream.timeout", "2")
    model.answer = answer
    done = aw.run("dream", "--json")
    operations = json.loads(done.stdout)["operations"]
    assert [each["reason"] for each in operations if "model" in each["reason"]] == []
    assert ("remove" in [each["kind"] for each in operations], "The model" in done.stderr) == (True, True)
    assert set(NOTES) <= set(aw.texts())


@pytest.mark.parametrize(
    ("originals", "faithful", "unfaithful"),
    [
        (
            ["The API is on port 90", "The admin is on port 80"],
            "{0}, and the admin is on port 80",
            "The API is on port 80, the admin on port 90",
        ),
        (["Never push to main", "Never push to release"], "Never push to main or release", "{0}, push to release"),
        (["Restart the server if broken", "Restart the server"], "{0}", "Restart the broken server"),
        (["The job has three retries", "The job has a log"], "{0} and a log", "The job has retries and a log"),
    ],
)
def test_a_merge_must_keep_each_clause(originals, faithful, unfaithful):
    faults = [fault_of_a_merge(text.format(*originals), originals) for text in (faithful, unfaithful)]
    assert [*map(bool, faults)] == [False, True]


def test_a_lesson_must_keep_its_condition():
    assert fault_of_a_lesson(
        "Delete the database", "delete the database", "You can delete the database only if I say so"
    )


def test_what_is_written_while_the_model_thinks_is_kept(aw, model):
    def meanwhile():
        assert aw.refused("dream")["error"] == "busy"
        aw("supersede", IDS[0], "The staging database is rebuilt on Sundays")
        aw("retain", "Written meanwhile", "--file", "notes.md")
        return merge()

    model.answer = meanwhile
    assert [each["kind"] for each in aw("dream")["operations"]] == ["remove"]
    assert {"Written meanwhile", "The staging database is rebuilt on Sundays", [*NOTES][1]} <= set(aw.texts())


def test_a_command_can_be_the_model_but_no_agent_can_name_one(aw, drive):
    command = f"'{sys.executable}' -c 'import sys; print(sys.argv[1])' '{json.dumps(merge())}'"
    assert aw.refused("config", "dream.command", command, agent=True)["error"] == "not_allowed"
    aw("config", "dream.command", command)
    aw("dream")
    assert MERGED in aw.texts()


@pytest.mark.host
def test_the_claude_preset_has_no_tools_and_fires_no_hook(aw, drive):
    aw("setup", "claude", "--no-models")
    aw("config", "dream.command", "claude")
    beside = [sys.executable, HARNESS / "beside_the_model.py", log := aw.root / "requests.jsonl", json.dumps(merge())]
    env = {"HOSTS_DIR": HOSTS_DIR, "PATH": f"{aw.env['PATH']}:/usr/sbin:/sbin"}
    done = aw.program("unshare", "-rn", *beside, "afterwit", "dream", env=env)
    assert (done.returncode, done.stderr) == (0, "")
    requests = [json.loads(line)["body"] for line in log.read_text().splitlines()]
    assert (MERGED in aw.texts(), any(each.get("tools") for each in requests)) == (True, False)
    assert not list(aw.state.parent.glob("sessions/*.json"))
