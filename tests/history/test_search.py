import json
import random
import sqlite3
from contextlib import closing

import past_hosts
import pytest
from mcp_client import connected
from past_hosts import past_session, used
from sandbox import POISON, append, write

pytestmark = pytest.mark.usefixtures("with_history")
QUEUE = ("Should thumbnails go through a queue?", "We tried a queue, and it lost jobs. Use cron.")
LEDGER = ("Why do refunds bounce?", "The ledger rejects negative cents.")


def sources(aw, query, *options, **more):
    return [hit["source"] for hit in aw("history", query, *options, **more)]


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "opencode", "cursor"])
def test_each_hosts_sessions_are_listed_and_found_in_their_own_project_alone(aw, host):
    getattr(past_hosts, host)(aw.home, aw.project)
    (session,) = aw("sessions")
    assert session["session"].startswith(f"{host}/")
    assert session["files"] == ([] if host == "cursor" else ["greet.py"])
    (hit,) = aw("history", "tabs")
    assert (hit["kind"], hit["source"]) == ("session", session["session"])
    assert hit["excerpt"].count(past_hosts.SAID) == 1
    assert aw("history", "tabs", cwd=aw.repository("other")) == []


def test_a_search_gives_each_session_once_with_how_its_turn_ended(aw):
    asked = f"{QUEUE[0]}\n{'And consider the other things too. ' * 30}"
    past_session(aw, "queue", asked, used("Bash", "hidden output", command="make thumbs"), QUEUE[1])
    past_session(aw, "ledger", *LEDGER, day=2)
    (hit,) = aw("history", "thumbnails")
    assert (hit["source"], hit["date"][:10]) == ("claude/queue", "2026-03-01")
    assert hit["excerpt"].endswith(f"agent: {QUEUE[1]}")
    assert aw("history", "thumbs")[0]["excerpt"] == "ran: make thumbs"
    assert sources(aw, "hidden output") == sources(aw, '"zebra" OR * NEAR(') == []
    assert [each["title"] for each in aw("sessions")] == [LEDGER[0], QUEUE[0]]
    assert aw.refused("history", " ")["error"] == "bad_input"


def test_a_later_session_on_the_same_point_comes_first(aw):
    rule = "Retry the upload four times, with the backoff capped at {} seconds."
    past_session(aw, "rule", "What is our upload retry policy?", rule.format(60))
    past_session(aw, "amendment", "The gateway changed.", rule.format(30), day=9)
    past_session(aw, "aside", "Is the upload policy page online?", "It is.", day=20)
    assert sources(aw, "upload retry policy")[:2] == ["claude/amendment", "claude/rule"]


def test_commits_are_found_until_no_branch_has_them(aw):
    aw.sh("git commit -q --allow-empty -m 'Round half down' -m 'The ledger does so.'")
    (hit,) = aw("history", "ledger")
    assert (hit["kind"], hit["source"]) == ("commit", aw.sh("git rev-parse HEAD").strip())
    aw.sh("git update-ref refs/remotes/theirs/x HEAD; git reset -q --hard HEAD^")
    assert sources(aw, "ledger") == []


def test_an_updated_index_answers_as_a_new_one(aw):
    chance = random.Random(16)
    words = ["cart", "queue", "ledger", "tax", "cron", "refund", "upload", "cache"]
    steps = {name: [] for name in "abcd"}
    for round_number in range(4):
        for name in chance.sample(sorted(steps), 3):
            steps[name] += [" ".join(chance.choices(words, k=200)) for _ in range(2)]
            file = past_session(aw, name, *steps[name], day=ord(name) - 90)
        if round_number % 2:
            file.unlink()
        updated = aw("history", "cart tax")
    (aw.home / ".afterwit/cache/sessions").rename(aw.root / "old")
    assert updated == aw("history", "cart tax") != []


def test_a_damaged_index_is_built_again_and_does_not_stop_a_hook(aw):
    past_session(aw, "queue", *QUEUE)
    aw("index")
    (file,) = aw.home.glob(".afterwit/cache/sessions/*/index.db")
    with closing(sqlite3.connect(file)) as database:
        database.execute("DROP TABLE passage_words")
    assert aw.hook("UserPromptSubmit", prompt="Thumbnails queue jobs cron") is None
    assert sources(aw, "thumbnails") == ["claude/queue"]
    write(file, "no database")
    assert sources(aw, "thumbnails") == ["claude/queue"]
    assert not (aw.home / ".afterwit/afterwit.log").exists()


def test_all_projects_are_searched_only_for_the_user(aw):
    past_session(aw, "queue", *QUEUE)
    past_session(aw, "ledger", *LEDGER, folder=aw.repository("bank"))
    hits = aw("history", "refunds bounce in a queue", "--all-workspaces")
    assert [hit["project"] for hit in hits] == ["bank", "shop"]
    assert aw.refused("history", "x", "--all-workspaces", agent=True)["error"] == "not_allowed"
    assert aw.refused("handoff", "claude/ledger")["error"] == "unknown_id"


@pytest.mark.anyio
async def test_the_tool_searches_hands_over_and_reads_on_without_the_callers_open_turn(aw, chat):
    filler = [f"Part {number}. {'More words here. ' * 100}" for number in range(8)]
    past_session(aw, "long", *QUEUE, *filler, f"Now the ledger. {POISON}.", "It is in cents.")
    chat.user("Did we try a queue for thumbnails?")
    async with connected(aw) as call:
        hits = await call("history", query="queue for thumbnails", workspace="/elsewhere")
        assert [hit["source"] for hit in hits] == ["claude/long"]
        page = await call("history", session="latest")
        assert QUEUE[0] in page["handoff"]
        said = []
        while page:
            said += [text for turn in page["turns"] for text in turn["messages"]]
            page = page["next"] and await call("history", session="long", start=page["next"])
        assert len(said) == 12
        assert said[-2] == "user: Now the ledger. [withheld]"
        assert "cents" in json.dumps(await call("history", session="long", query="ledger"))
        assert (await call("history", fails=True))["error"] == "bad_input"


def test_a_transcript_that_is_cut_or_odd_loses_only_its_bad_lines(aw):
    file = past_session(aw, "queue", f"{QUEUE[0]} \ud83d \x1b[2J", used("Edit", file_path=7), "Ok.")
    append(file, '{"type": "user", "message": {"content": "Half a li')
    assert "\x1b" not in aw.run("history", "thumbnails").stdout
    assert sources(aw, "thumbnails") == ["claude/queue"]


@pytest.mark.model
def test_a_question_in_other_words_is_found_and_one_about_nothing_is_not(aw, with_model):
    past_session(aw, "queue", *QUEUE)
    past_session(aw, "ledger", *LEDGER)
    assert sources(aw, "customer's money back payment is declined")[0] == "claude/ledger"
    assert sources(aw, "penguins of Antarctica") == []
