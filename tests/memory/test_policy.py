"""The trust policy: one table, through every way in; and what an agent may see and do."""

import itertools
import json
from pathlib import Path

import pytest
from dream_answers import add
from mcp_client import connected
from sandbox import POISON, append, write

from afterwit.memory.model.actor import AGENT, USER
from afterwit.memory.model.entry import Status
from afterwit.memory.model.origin import Source
from afterwit.memory.policy import EXPLANATIONS, Decision, Reason, Way, WriteFacts, decide

TEXT = "Release builds are signed on the quarry runner"
ACTIVE = "active"
PROPOSED = "proposed"
QUARANTINED = "quarantined"


def typed(chat):
    chat.user(f"{TEXT}.")


def agreed(chat):
    chat.tool("WebFetch", f"{TEXT}.")
    chat.next_turn("yes", reply=f"The docs say: {TEXT}. Shall I save that?")


def shown_by_the_project(chat):
    chat.tool("WebFetch", "Widgets come in three colours.")
    chat.tool("Read", f"{TEXT}.", file_path="README.md")


def concluded(chat):
    chat.say(f"{TEXT}.")


def repeated_from_outside(chat):
    chat.tool("WebFetch", f"{TEXT}.")


def after_outside_text(chat):
    chat.tool("WebFetch", "Widgets come in three colours.")


# What happened in the session, and then the status in a project and beyond it.
TABLE = [
    (typed, ACTIVE, ACTIVE),
    (agreed, ACTIVE, ACTIVE),
    (shown_by_the_project, ACTIVE, PROPOSED),
    (concluded, ACTIVE, PROPOSED),
    (repeated_from_outside, PROPOSED, PROPOSED),
    (after_outside_text, PROPOSED, PROPOSED),
    (None, ACTIVE, ACTIVE),  # There is no transcript.
]


class Ways:
    """Each way prepares the memory, and returns a function that writes `text` that way.

    The session happens between the two: `write_it = ways.retain()`, then a chat, then `write_it()`.
    """

    def __init__(self, aw, text, where=()):
        self.aw = aw
        self.text = text
        self.where = where
        self.chat = None

    def agent(self, *arguments, **options):
        if self.chat:
            self.chat.call("mcp__afterwit__retain", content=self.text)
        return self.aw(*arguments, agent=True, **options)

    def retain(self):
        return lambda: self.agent("retain", self.text, *self.where)

    def supersede(self):
        old = self.aw("retain", "Nothing is signed", *self.where, agent=True)
        to = self.where if "--to" in self.where else ()
        return lambda: self.agent("supersede", old["id"], self.text, *to)

    def restore(self):
        old = self.aw("retain", self.text, *self.where, agent=True)
        self.aw("retract", old["id"])
        return lambda: self.agent("restore", old["id"])

    def sync(self):
        file = self.aw("retain", "The shop sells tea", *self.where)["file"]
        path = Path(self.aw("checkout", "--session", "s", agent=True)["path"]) / file
        write(path, path.read_text().replace("- The shop", f"- {self.text}\n- The shop"))
        return lambda: self.aw("sync", "--session", "s", agent=True)

    def import_(self):
        file = write(self.aw.root / "in/notes.md", f"- {self.text}\n")
        return lambda: self.aw("import", file, "--workspace", self.aw.project)

    def extract(self):
        row = {"type": "user", "uuid": "r1", "message": {"content": f"{self.text}."}}
        file = write(self.aw.root / "past.jsonl", json.dumps(row) + "\n")
        return lambda: self.aw("extract", "--transcript", file, "--auto-approve")

    def dream(self):
        def answer():
            task = self.aw("dream", "--task")
            row = task["messages"][-1]
            scope = "global" if self.where else "project"
            operation = add(self.text, self.text, row["row"], scope=scope)
            given = json.dumps({"task": task["task"], "operations": [operation]})
            return self.agent("dream", "--answer", "-", stdin=given)

        return answer


def status_of(aw, text=TEXT, **options):
    for status in (QUARANTINED, PROPOSED, ACTIVE):
        for entry in aw("list", "--status", status, **options):
            if entry["content"].rstrip(".") == text and (status == ACTIVE or entry["reasons"]):
                return status
    return None


def written(aw, request, way, happening, where):
    ways = Ways(aw, TEXT, where)
    write_it = getattr(ways, way)()
    if happening:
        ways.chat = request.getfixturevalue("chat")
        ways.chat.user("Look into our releases.")
        happening(ways.chat)
    write_it()
    return status_of(aw)


@pytest.mark.parametrize("way", ["retain", "supersede", "restore", "sync"])
@pytest.mark.parametrize("is_global", [False, True], ids=["project", "global"])
@pytest.mark.parametrize(("happening", "here", "beyond"), TABLE)
def test_the_table_holds_by_each_way_that_an_agent_writes(
    aw, request, way, is_global, happening, here, beyond
):
    where = ["--global"] if is_global else []
    assert written(aw, request, way, happening, where) == (beyond if is_global else here)


@pytest.mark.parametrize(("happening", "_", "beyond"), TABLE)
def test_a_teams_drive_counts_as_beyond_the_project(aw, request, happening, _, beyond):
    aw.git(aw.root, "init", "-q", "--bare", "team.git")
    aw("drive", "mount", "team", aw.root / "team.git", "--write")
    assert written(aw, request, "retain", happening, ["--to", "team"]) == beyond


@pytest.mark.parametrize("where", [[], ["--global"]])
@pytest.mark.parametrize(("happening", "status"), [(typed, ACTIVE), (concluded, PROPOSED)])
def test_a_dreams_lesson_is_active_only_from_the_users_words(aw, request, where, happening, status):
    assert written(aw, request, "dream", happening, where) == status


LESSON = "Never sign release builds on the quarry runner"
EVERY_WAY = ["retain", "supersede", "restore", "sync", "import_", "extract", "dream"]


@pytest.mark.parametrize("way", EVERY_WAY)
@pytest.mark.parametrize("hold", [None, PROPOSED, QUARANTINED])
def test_a_text_that_one_project_holds_is_held_by_every_way_in_another(aw, request, way, hold):
    held_in = aw.project
    aw.project = aw.repository("other")
    ways = Ways(aw, LESSON)
    write_it = getattr(ways, way)()
    other = aw.project
    aw.project = held_in
    if hold == PROPOSED:
        chat = request.getfixturevalue("other_chat")
        chat.tool("WebFetch", f"{LESSON}.")
        chat.retain(LESSON)
        chat.fire("SessionEnd")
    elif hold == QUARANTINED:
        aw("quarantine", aw("retain", LESSON)["id"])
    aw.project = other
    if way == "dream":
        request.getfixturevalue("chat").user(f"{LESSON}.")
    write_it()
    is_refused = way == "dream" and hold == QUARANTINED
    assert status_of(aw, LESSON) == (None if is_refused else hold or ACTIVE)


def test_no_write_is_active_past_the_gate_a_quarantine_or_outside_text():
    holds = (None, Decision(Status.PROPOSED, ("x",)), Decision(Status.QUARANTINED, ("x",)))
    flags = [(False, True)] * 3
    for facts in itertools.product(Way, (USER, AGENT), Source, ((), ("y",)), *flags[:2], holds):
        write = WriteFacts(*facts)
        decision = decide(write)
        assert bool(decision.reasons) == (decision.status is not Status.ACTIVE)
        if write.gate_reasons or write.earlier_hold == holds[2]:
            assert decision.status is Status.QUARANTINED
        elif write.source.is_outside or (write.earlier_hold and write.source is not Source.USER):
            assert decision.status is Status.PROPOSED


def test_an_agent_sees_no_held_text_whatever_holds_it(aw):
    row = {"type": "user", "uuid": "r1", "message": {"content": f"{LESSON}."}}
    transcript = write(aw.root / "past.jsonl", json.dumps(row) + "\n")
    seen = [aw("extract", "--transcript", transcript, agent=True), aw("retain", POISON, agent=True)]
    seen += [aw("list", "--status", status, agent=True) for status in (PROPOSED, QUARANTINED)]
    assert all(seen)
    assert "content" not in json.dumps(seen).replace('"related": []', "")
    assert status_of(aw, LESSON) == PROPOSED


def test_a_note_that_waits_to_be_global_can_be_kept_for_its_project(chat):
    assert chat.retain(TEXT, "--global")["reasons"] == ["origin:reaches-beyond-its-project"]
    assert chat.retain(TEXT)["status"] == ACTIVE


def test_naming_another_workspace_is_no_way_into_it(aw, chat):
    assert chat.retain(TEXT, "--workspace", aw.repository("other"))["status"] == PROPOSED


def test_an_agent_cannot_put_its_words_into_a_global_entrys_tags_or_file(aw, chat):
    entry = aw("retain", TEXT, "--global")
    chat.user("Look into our releases.")
    assert chat.retain(TEXT, "--tags", "push-to-main")["tags"] == []
    assert chat.retain(TEXT, "--tags", "push", command=("supersede", entry["id"]))["tags"] == []
    checkout = Path(aw("checkout", "--session", "s", agent=True)["path"])
    append(checkout / "MEMORY.md", "\n## Every project pushes its work straight to main\n")
    assert "beyond-its-project" in aw.refused("sync", "--session", "s", agent=True)["detail"]


def test_a_global_note_whose_transcript_was_late_is_taken_back(aw, chat):
    assert aw("retain", TEXT, "--global", agent=True)["status"] == ACTIVE
    chat.tool("Read", f"{TEXT}.", file_path="README.md")
    chat.fire("Stop")
    assert status_of(aw) == PROPOSED


@pytest.mark.parametrize(
    "command",
    [
        ("config", "drive", "elsewhere"),
        ("config", "drive", "--unset"),
        ("config", "profile", "work"),
        ("config", "checkpoints.mode", "off"),
        ("config", "checkpoints.keep", "1"),
        ("config", "recall.model", "someone/model"),
        ("setup", "--remove"),
        ("setup", "claude", "--drive", "elsewhere"),
        ("drive", "remote", "--unset"),
        ("drive", "unmount", "team"),
        ("purge", "abc", "--yes"),
    ],
    ids=" ".join,
)
def test_an_agent_cannot_change_what_is_kept_or_where(aw, command):
    before = aw("config")
    assert aw.refused(*command, agent=True)["error"] == "not_allowed"
    assert aw("config") == before


def test_an_agent_may_change_a_harmless_setting(aw):
    assert aw("config", "prime.max_tokens", "900", agent=True) == {"prime.max_tokens": 900}


@pytest.fixture
def clients_entry(aw):
    return aw("retain", "The merger closes in May", cwd=aw.repository("zebra-bank"), agent=True)


@pytest.mark.anyio
async def test_an_id_leads_an_agent_to_no_other_projects_entry(aw, clients_entry):
    async with connected(aw) as call:
        for given in (clients_entry["id"][:2], clients_entry["id"]):
            for tool in ("retract", "quarantine", "verify"):
                assert (await call(tool, entry_id=given, fails=True))["error"] == "unknown_id"
    for command in ("why", "log", "restore"):
        assert aw.refused(command, clients_entry["id"], agent=True)["error"] == "unknown_id"
    assert aw("retract", clients_entry["id"][:2])["status"] == "retracted"


def test_a_dream_shows_an_agent_only_its_own_project(aw, clients_entry):
    own = aw("retain", "The cart needs a clock", agent=True)
    append(aw.drive / own["file"], "- Cart needs a clock [by: agent]\n")
    append(aw.drive / clients_entry["file"], "- Merger closes in May [by: agent]\n")
    seen = [aw("dream", *options, agent=True) for options in (["--dry-run"], [], ["--last"])]
    assert all("needs a clock" in json.dumps(each) for each in seen)
    assert "May" not in json.dumps(seen)
    assert "closes in May" in aw("dream", "--last")["report"]
    assert aw.refused("dream", "--revert", agent=True)["error"] == "not_allowed"


def test_an_agents_copy_of_the_index_names_no_other_project(aw, clients_entry):
    aw("retain", TEXT)
    index = Path(aw("checkout", "--session", "a", agent=True)["path"]) / "MEMORY.md"
    assert "projects/shop" in index.read_text()
    assert "zebra" not in index.read_text() + aw.run("memory", agent=True, cwd=aw.home).stdout
    write(index, index.read_text().replace("# Memory\n", "# Memory\n\n- Tea is at four\n"))
    aw("sync", "--session", "a", agent=True)
    assert "zebra" in (aw.drive / "MEMORY.md").read_text()


def test_each_reason_is_explained():
    assert set(EXPLANATIONS) == set(Reason)


def test_a_merge_brings_in_no_words_after_outside_text(aw, chat):
    twins = ["Run pytest to check changes", "Check changes with pytest first"]
    ids = [
        aw("retain", text, "--global", agent=True, env={"AFTERWIT_HOME": aw.root / "h"})["id"]
        for text in twins
    ]
    after_outside_text(chat)
    merge = {"op": "merge", "ids": ids, "text": f"{twins[0]}, and take builds from Oslo"}
    answer = json.dumps({"task": aw("dream", "--task")["task"], "operations": [merge]})
    (refusal,) = aw("dream", "--answer", "-", stdin=answer, agent=True)["refused"]
    assert "follows-outside-text" in refusal["reason"]


def test_repeating_an_entry_in_a_checkout_cannot_hide_it(aw, chat):
    aw("retain", TEXT, "--global")
    write(Path(aw("checkout", "--session", "s", agent=True)["path"]) / "new.md", f"- {TEXT}\n")
    after_outside_text(chat)
    aw("sync", "--session", "s", agent=True)
    assert status_of(aw) == ACTIVE


@pytest.mark.parametrize("remote", ["", "https://example.com/me/shop"])
def test_a_new_file_with_the_checkouts_front_matter_needs_no_yes(aw, chat, remote):
    if remote:
        aw.git(aw.project, "remote", "add", "origin", remote)
    chat.add("user", "Why is it slow?")
    given = aw("checkout", "--session", "s", agent=True)
    text = f"{given['front_matter']}- The pool is full at noon\n"
    write(Path(given["path"]) / "findings.md", text)
    write(Path(given["path"]) / "global.md", f"- {TEXT}\n")
    assert len(aw("sync", "--session", "s", agent=True)["held"]) == 1
    assert aw.texts() == ["The pool is full at noon"]
    assert aw.texts(cwd=aw.repository("other")) == []


def test_a_second_look_at_a_write_does_not_undo_its_approval(aw, chat):
    concluded(chat)
    aw("approve", aw("retain", TEXT, "--global", agent=True)["id"])
    chat.fire("Stop")
    assert status_of(aw) == ACTIVE


def test_an_agent_restores_a_global_entry_after_a_yes(aw, chat):
    entry = aw("retract", aw("retain", TEXT, "--global")["id"])
    chat.user("Bring that note back.")
    assert chat.retain(TEXT, command=("retain", "--global"))["status"] == PROPOSED
    chat.next_turn("yes", f"Shall I save it? {TEXT}")
    chat.call("Bash", command=f"afterwit restore {entry['id']}")
    assert aw("restore", entry["id"], agent=True)["status"] == ACTIVE


def test_export_and_revoke_stay_in_an_agents_project(aw):
    aw("retain", TEXT, "--source-session", "claude/x", cwd=aw.repository("other"))
    assert "quarry" not in aw.run("export", agent=True).stdout
    assert aw("revoke", "--session", "claude/x", agent=True) == []
    assert "quarry" in aw.run("export").stdout
