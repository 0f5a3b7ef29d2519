import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sandbox import Sandbox

from afterwit.config.settings import Settings
from afterwit.memory.model.actor import USER
from afterwit.memory.service import Memory

NOTES = {
    "新用户注册后必须验证邮箱": ["用户", "邮", "如何验证"],
    "Müller owns the billing export": ["Müller", "muller", "MÜLLER"],
    "The entry point is src/app.py": ["src/app.py"],
    "The app keeps its src in one py package": ["package"],
    "Run pre-commit before pushing": ["pre-commit", "pushed", '"pre-commit', "-pre"],
    "getUserById caches for a minute": ["user by id", "getuserbyid", "get_user_by_id"],
    "HTTPServer needs max_retry_count": ["http server", "maxRetryCount"],
    "The parser is in C++": ["c++"],
    "デプロイは金曜日に行う": ["金曜日", "デプロイ"],
    "Straße names are never shortened": ["strasse"],
}


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    aw = Sandbox(tmp_path_factory.mktemp("box"))
    aw.keep_by_hand({"notes.md": "".join(f"- {note}\n" for note in NOTES)})
    return Memory(Settings.load(aw.drive)._replace(home=aw.home / ".afterwit"), None, USER)


@pytest.mark.parametrize(
    ("query", "note"), [(query, note) for note, queries in NOTES.items() for query in queries]
)
def test_the_right_note_comes_first(memory, query, note):
    assert memory.recall(query)[0].note.content == note


@pytest.mark.parametrize(
    "query",
    ['"', "'", "", "*", "zebra", "what is the zebra", "NEAR(zebra", "text:zebra", "zebra OR"],
)
def test_a_query_that_matches_nothing_returns_nothing(memory, query):
    assert memory.recall(query) == []


@settings(max_examples=200)
@given(st.text(st.characters() | st.sampled_from('"*^:()-+{} ')))
def test_no_query_is_syntax(memory, noise):
    assert "Müller owns the billing export" in [
        entry.note.content for entry in memory.recall(f"billing {noise}")
    ]
    assert memory.notices == []


def test_a_long_query_is_cut(memory):
    assert memory.recall("zebra " * 1000 + "billing") == []


def test_tags_and_limit_narrow_the_results(aw):
    for text, tags in (
        ("Deploy the API", "api"),
        ("Deploy the site", "web,css"),
        ("Deploy the docs", "api-docs"),
    ):
        aw("retain", text, "--tags", tags)
    assert aw.texts("recall", "deploy", "--tags", "API") == ["Deploy the API"]
    assert len(aw("recall", "deploy", "--tags", "api,css", "--keywords")) == 2
    assert len(aw("recall", "deploy", "--limit", "1")) == 1
    assert aw.texts("list", "--limit", "1") == ["Deploy the docs"]


def test_weak_matches_come_only_when_more_than_the_default_is_asked_for(aw):
    best = "The billing worker retries three times"
    workers = [f"Worker {number} runs{' on and on' * number**2}" for number in range(8)]
    others = [f"Room {number} is free" for number in range(30)]
    aw.keep_by_hand({"notes.md": "".join(f"- {note}\n" for note in (best, *workers, *others))})
    question = "how often does the billing worker retry"
    assert aw.texts("recall", question) == aw.texts("recall", question, "--limit", "3") == [best]
    assert aw.texts("recall", question, "--limit", "20") == [best, *workers]
    # Each has the word, though the longest scores far below the shortest.
    assert set(aw.texts("recall", "workers")) == {best, *workers}
