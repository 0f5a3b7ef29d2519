"""Recall with the real model."""

import json
import re
import shutil
import sqlite3
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec

import pytest
from past_hosts import past_session
from sandbox import FIXTURES, POISON, SHARED, append, eventually, tree, write

from afterwit.config.settings import Settings
from afterwit.memory.model.actor import USER
from afterwit.memory.reader import Reader

MONEY = "Money is stored as integer cents, never as floats"
NOTES = [
    MONEY,
    "Deploys go out on Fridays",
    "Error E102 means that the card expired",
    "新用户注册后必须验证邮箱",
]
QUESTION = "which data type for prices"
DEFAULT_MODEL = ".afterwit/models/Xenova--all-MiniLM-L6-v2"
model = pytest.mark.model
has_a_runtime = pytest.mark.skipif(
    not find_spec("onnxruntime"), reason="there is none for this Python"
)


def keep(aw, notes):
    aw.keep_by_hand({"notes.md": "".join(f"- {note}\n" for note in notes)})


def vectors(aw):
    with closing(sqlite3.connect(aw.cache.with_name("vectors.db"))) as database:
        return dict(database.execute("SELECT * FROM vectors"))


def hit_rates(aw, files):
    hits = []
    for file in files:
        data = json.loads(file.read_bytes())
        texts = {note["id"]: " ".join(note["text"].split()) for note in data["notes"]}
        write(aw.drive / "MEMORY.md", "".join(f"- {text}\n" for text in texts.values()))
        options = Settings.load(aw.drive)._replace(
            home=aw.state.parent, model=aw("config")["recall.model"]
        )
        for each in data["queries"]:
            found = [
                entry.note.content
                for entry in Reader(options, None, USER).recall(each["query"], limit=5)
            ]
            hits.append([any(texts[i] in found[:n] for i in each["relevant"]) for n in (1, 5)])
    return [sum(column) / len(hits) for column in zip(*hits, strict=True)]


@model
def test_a_question_in_other_words_finds_its_note(with_model):
    keep(with_model, NOTES)
    assert with_model.texts("recall", QUESTION)[0] == MONEY
    assert with_model("recall", QUESTION, "--keywords") == []
    assert with_model.texts("recall", "E102") == [NOTES[2]]
    for unrelated in (
        "who won the world cup",
        "zzzznomatch",
        "今天天气很好",
        "Погода сегодня хорошая",
    ):
        assert with_model("recall", unrelated) == []
    assert with_model.texts("recall", "验证邮箱") == [NOTES[3]]


@model
def test_one_word_also_finds_a_note_that_has_only_its_meaning(with_model):
    notes = ["The invoice for the office car is in the blue folder", "Automobiles need fuel"]
    keep(with_model, [*NOTES, *notes])
    assert with_model.texts("recall", "car") == notes


@model
def test_nine_coding_questions_in_ten_are_answered(with_model):
    assert hit_rates(with_model, [FIXTURES / "recall.json"])[1] >= 0.9


@model
@pytest.mark.shared
def test_locomo(with_model):
    first, five = hit_rates(with_model, sorted((SHARED / "data/locomo").glob("conv*.json")))
    assert first >= 0.56
    assert five >= 0.78


@model
def test_meaning_finds_nothing_held_foreign_or_untagged(with_model):
    aw = with_model
    aw("retain", f"{MONEY}. {POISON}")
    aw("retain", "Amounts are kept in whole cents", cwd=aw.repository("other"))
    write(aw.drive / "planted.md", f"- Prices are decimals. {POISON}\n")
    assert aw("recall", QUESTION) == []
    assert aw.texts("recall", "how are prices and amounts stored", "--all-workspaces") == [
        "Amounts are kept in whole cents"
    ]
    aw("retain", MONEY)
    assert aw("recall", QUESTION, "--tags", "ops") == []


@model
def test_one_new_note_makes_one_vector_and_a_forgotten_one_leaves_none(with_model):
    aw = with_model
    keep(aw, NOTES[1:])
    assert aw("index")["vectors"] == 3
    before = vectors(aw)
    aw.cache.unlink()
    assert aw("index")["vectors"] == 0  # The vectors outlast the index.
    entry = aw("retain", MONEY)  # This makes the new vector, in its search for related entries.
    assert aw("index")["vectors"] == 0
    (vector,) = set(vectors(aw).values()) - set(before.values())
    assert vector in aw.stored()
    aw("retract", entry["id"])
    assert vector not in aw.stored()


@model
def test_keywords_answer_while_many_vectors_are_made(with_model):
    aw = with_model
    keep(aw, [*(f"Service {number} has a health check" for number in range(450)), MONEY])
    assert aw.texts("recall", "integer cents") == [MONEY]
    eventually(lambda: MONEY in aw.texts("recall", QUESTION))


@model
def test_damage_to_the_model_or_the_vectors_stops_no_recall(aw, downloaded):
    keep(aw, NOTES)
    aw("config", "recall.model", folder := shutil.copytree(downloaded, aw.root / "model"))
    write(aw.cache.with_name("vectors.db"), "not a database" * 100)
    assert aw.texts("recall", QUESTION)[0] == MONEY
    write(folder / "onnx/model_quantized.onnx", "cut short")
    done = aw.run("recall", "cents")
    assert MONEY in done.stdout
    assert "does not load" in done.stderr
    assert "does not load" in aw.run("doctor").stdout


@model
def test_a_prompt_brings_up_a_note_by_its_meaning(with_model):
    aw = with_model
    keep(aw, NOTES)
    aw("config", "prime.max_tokens", "35")
    assert MONEY not in aw.hook()
    assert aw.hook("UserPromptSubmit", prompt="Rename the logging module") is None
    assert MONEY in aw.hook(
        "UserPromptSubmit", prompt="Should the amount in dollars be a decimal or an int?"
    )


@has_a_runtime
def test_without_a_network_setup_succeeds_and_doctor_says_what_is_missing(aw):
    done = aw.run("setup", "claude")
    assert done.returncode == 0
    assert "could not be downloaded" in done.stderr
    assert aw.refused("models")["error"] == "bad_model"
    assert "By keywords alone" in aw.run("doctor").stdout
    assert "downloaded" not in aw.run("setup", "claude", "--no-models").stderr


@has_a_runtime
def test_a_model_is_a_name_a_folder_or_off(aw):
    assert aw.refused("config", "recall.model", "../../elsewhere")["error"] == "bad_input"
    aw("config", "recall.model", aw.folder("empty"))
    assert "tokenizer.json" in aw.refused("models")["detail"]
    aw("config", "recall.model", "OFF")
    assert aw("models") == {"model": "off"}


@pytest.mark.usefixtures("with_history")
def test_without_the_extra_all_goes_by_keywords_and_says_how_to_get_it(aw):
    missing = ["onnxruntime", "tokenizers", "numpy", "huggingface_hub"]
    hiding = f"import sys; sys.modules.update(dict.fromkeys({missing}))"
    aw.env["PYTHONPATH"] = str(write(aw.root / "bare/sitecustomize.py", hiding).parent)
    done = aw.run("setup", "claude")
    assert done.returncode == 0
    assert "[meaning]" in done.stderr
    assert "[meaning]" in aw.refused("models")["detail"]

    for name in ("tokenizer.json", "onnx/model_quantized.onnx"):  # From an earlier installation.
        write(aw.home / DEFAULT_MODEL / name, "")
    aw("retain", MONEY)
    done = aw.run("recall", "cents")
    assert MONEY in done.stdout
    assert "[meaning]" in done.stderr
    past_session(aw, "ledger", "Why do refunds bounce?", "The ledger rejects negative cents.")
    assert len(aw("history", "refunds")) == 1
    assert aw.fire("UserPromptSubmit", prompt="Are amounts in cents?").get("systemMessage") is None
    checks = {check["name"]: check for check in aw("doctor")}
    assert "[meaning]" in checks["recall"]["detail"]
    assert checks["hooks"]["state"] == "ok"


@contextmanager
def hub_with_other_files():
    """Yield the variables that aim at a hub on loopback, and the paths that it is asked for."""
    asked = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.send_response(200)
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header("ETag", '"other"')
            self.send_header("Content-Length", "5")
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(b"other")

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        yield {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HUB_OFFLINE": "0"}, asked
        hub.shutdown()


@has_a_runtime
def test_a_download_with_another_hash_is_refused_and_replaces_nothing(aw):
    folder = aw.home / DEFAULT_MODEL
    write(folder / "tokenizer.json", "earlier")
    with hub_with_other_files() as (env, asked):
        assert "wrong hash" in aw.refused("models", env=env)["detail"]
    assert any(re.search("/resolve/[0-9a-f]{40}/", path) for path in asked)
    assert not any("/main/" in path for path in asked)
    assert tree(folder.parent) == {f"{folder.name}/tokenizer.json": b"earlier"}


@model
def test_a_model_that_is_there_keeps_working_even_if_it_is_not_the_pinned_one(aw, downloaded):
    keep(aw, NOTES)
    folder = shutil.copytree(downloaded, aw.home / DEFAULT_MODEL)
    aw("models")  # The hub is out of reach, so this has downloaded nothing.
    append(folder / "tokenizer.json", "\n")
    assert "not the model that afterwit was tested with" in aw.run("doctor").stdout
    aw.refused("models")
    assert aw.texts("recall", QUESTION)[0] == MONEY
