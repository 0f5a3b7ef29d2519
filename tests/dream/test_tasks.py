"""What a model is given, and what it is not."""

import json
import random

import pytest
from chats import Chat
from dream_answers import add
from made_up_secrets import made_up
from sandbox import POISON, SHARED, tree, write

from afterwit.dream.digest import exchanges
from afterwit.transcripts.transcript import Transcript


def said(task):
    return [(message["role"], message["text"]) for message in task["messages"]]


def test_a_task_has_what_was_said_and_no_tool_output_secret_or_planted_line(aw, chat):
    note, token = made_up(random.Random(3))["github"]
    chat.user(f"Look at the exporter. {note}")
    chat.add("assistant", "Let me look.")
    chat.tool("Bash", "the output of a tool", command="ls")
    chat.add("assistant", f"{'Much was found. ' * 100}It chokes on tabs.")
    chat.user(f"Fix that. {POISON}.")
    chat.add("assistant", "Fixed.")
    aw("retain", POISON), aw("retain", "Tea is at four")
    before = tree(aw.drive)
    task = aw("dream", "--task")
    assert [role for role, _ in said(task)] == ["user", "assistant", "user", "assistant"]
    assert (said(task)[1][1].endswith("It chokes on tabs."), len(said(task)[1][1]) < 200) == (
        True,
        True,
    )
    assert [part for part in (token, "output of a tool", POISON) if part in json.dumps(task)] == []
    assert (token.encode() in aw.stored(but=[chat.file]), tree(aw.drive)) == (False, before)
    assert [(note["text"], note["by"]) for note in task["notes"]] == [("Tea is at four", "user")]


def test_it_is_the_same_task_until_it_is_answered_and_then_only_what_is_new(aw, chat, answer):
    chat.user("Rename the cart")
    task = aw("dream", "--task")
    chat.user("Sort the invoices")
    assert aw("dream", "--task") == task
    answer()
    assert said(aw("dream", "--task")) == [("user", "Sort the invoices")]
    answer()
    assert aw("dream", "--task") == {}


def test_a_backlog_comes_in_tasks_of_the_set_size_with_each_prompt_once(
    aw, chat, other_chat, answer
):
    aw("config", "dream.task_tokens", "3000")
    prompts = [f"Request{n} {'about something ' * 20}".strip() for n in range(60)]
    for number, prompt in enumerate(prompts):
        (chat if number % 2 else other_chat).user(prompt)
    read = []
    while task := aw("dream", "--task"):
        assert len(json.dumps(task, ensure_ascii=False).encode()) <= 12_000
        read += [message["text"] for message in task["messages"] if not message.get("earlier")]
        answer()
    assert sorted(read) == sorted(prompts)


def test_a_task_that_was_piped_into_an_agent_brings_about_no_other(aw, chat, other_chat, answer):
    chat.user("Rename the cart")
    other_chat.user(json.dumps(aw("dream", "--task")))
    answer()
    assert aw("dream", "--task") == {}


def test_a_request_of_another_day_is_shown_beside_its_repeat_and_can_be_cited(aw, chat, answer):
    chat.user("Did you update the changelog for this?")
    chat.user("Rename the cart")
    answer()
    Chat(aw, "later").user("please update the changelog too")
    earlier, new = aw("dream", "--task")["messages"]
    assert (earlier["text"], earlier["earlier"]) == ("Did you update the changelog for this?", True)
    evidence = [{"row": each["row"], "quote": "update the changelog"} for each in (earlier, new)]
    answer({"op": "add", "text": "Update the changelog with each change", "evidence": evidence})
    assert sorted(aw("list")[0]["sources"]) == ["session:claude/later#r1", "session:claude/s#r1"]
    assert len(aw("revoke", "--session", "claude/s")) == 1


def test_another_projects_sessions_and_notes_are_in_no_task(aw, chat):
    chat.user("Rename the cart")
    aw("retain", "The shop sells tea"), aw("retain", "Be terse", "--global")
    task = aw("dream", "--task", cwd=aw.repository("other"))
    assert ([note["text"] for note in task["notes"]], task["messages"]) == (["Be terse"], [])


def test_a_waiting_task_loses_a_note_that_is_held_and_a_session_that_is_deleted(aw, chat):
    chat.user("Rename the cart")
    entry, _ = aw("retain", "The shop sells tea"), aw("retain", "Be terse")
    aw("dream", "--task")
    aw("quarantine", entry["id"])
    assert [note["text"] for note in aw("dream", "--task")["notes"]] == ["Be terse"]
    chat.file.unlink()
    assert aw("dream", "--task")["messages"] == []


def test_a_lesson_that_the_user_took_out_is_named_as_declined(aw, chat, answer):
    chat.user("Keep the pull requests small")
    answer(add("Keep pull requests small", "pull requests small"))
    aw("retract", aw("list")[0]["id"])
    row = chat.user("Split it, I like pull requests small")
    assert aw("dream", "--task")["declined"] == ["Keep pull requests small"]
    assert answer(add("Keep pull requests small", "pull requests small", row))["operations"] == []


def test_notes_in_conflict_come_with_the_words_that_they_came_from(aw, chat):
    aw("retain", "Deploys go out on Fridays", agent=True, cwd=aw.project)
    chat.user("From this week, deploys go out on Tuesdays.")
    chat.retain("Deploys go out on Tuesdays")
    sources = [note.get("source") for note in aw("dream", "--task")["notes"]]
    assert sources == ["user: From this week, deploys go out on Tuesdays.", None]


@pytest.mark.shared
def test_the_digest_of_real_sessions_has_the_labelled_quotes(tmp_path):
    import tarfile

    texts = []
    with tarfile.open(SHARED / "data/sessions/sessions.tar.xz") as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            transcript = Transcript.in_file(
                write(tmp_path / "t.jsonl", archive.extractfile(member).read())
            )
            texts += (each.prompt_message().text for each in exchanges(transcript, member.offset))
    lessons = map(json.loads, (SHARED / "data/sessions/lessons.jsonl").read_bytes().splitlines())
    quotes = [lesson["quote"] for lesson in lessons]
    digest = "\n".join(texts)
    assert quotes
    assert [quote for quote in quotes if quote not in digest] == []
