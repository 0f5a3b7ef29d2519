"""Notes, turns and sessions follow their project, and reach no other."""

import json
import os
import random
import shutil

import pytest
from chats import Chat
from sandbox import Sandbox, write

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.memory.model.actor import USER
from afterwit.memory.model.draft import Draft
from afterwit.memory.projects import Projects
from afterwit.memory.service import Memory

STARTER = "https://example.com/kits/starter"
SHOP = "https://example.com/acme/shop"
NOTE = "The merger closes in May"


@pytest.fixture(autouse=True)
def no_code_index(aw):
    """Its build would write into folders while they are being deleted."""
    write(aw.home / ".afterwit/config.toml", '[code]\nindex = "off"\n')


def clone(aw, name, remote):
    """A clone of the starter, as if from this remote."""
    aw.git(aw.root, "clone", "-q", aw.project, name)
    point_at(aw, aw.root / name, remote)
    return aw.root / name


def point_at(aw, folder, remote):
    aw.git(folder, "remote", "remove", "origin", check=False)
    if remote:
        aw.git(folder, "remote", "add", "origin", remote)


def told(aw, folder):
    return set(aw.texts("list", cwd=folder))


def question(aw, folder):
    return aw.fire("SessionStart", cwd=folder).get("systemMessage", "")


@pytest.mark.parametrize("first", [None, "https://example.com/a/app"])
@pytest.mark.parametrize("second", [None, "https://example.com/b/site"])
def test_two_clones_of_a_starter_are_apart_and_neither_takes_the_others(aw, first, second):
    one = clone(aw, "one", None)
    aw("retain", NOTE, cwd=one)
    point_at(aw, one, first)
    two = clone(aw, "two", second)
    aw("retain", "About the second", cwd=two)
    assert (told(aw, one), told(aw, two)) == ({NOTE}, {"About the second"})
    assert question(aw, one) == question(aw, two) == ""
    assert NOTE not in aw.run("log", cwd=two).stdout


@pytest.mark.parametrize("remote", [None, SHOP])
def test_notes_from_before_the_starters_remote_was_replaced_go_with_their_clone(aw, remote):
    one = clone(aw, "one", STARTER)
    aw("retain", NOTE, cwd=one)
    point_at(aw, one, remote)
    two = clone(aw, "two", STARTER)
    aw("retain", "About the second", cwd=two)
    aw("retain", "Later", cwd=one)
    assert (told(aw, one), told(aw, two)) == ({NOTE, "Later"}, {"About the second"})


def test_notes_follow_a_renamed_remote_to_its_other_clones_and_machines(aw, tmp_path):
    point_at(aw, aw.project, SHOP)
    first = aw("retain", NOTE)
    point_at(aw, aw.project, f"{SHOP}-v2")
    assert (told(aw, aw.project), question(aw, aw.project)) == ({NOTE}, "")
    assert told(aw, clone(aw, "new", f"{SHOP}-v2")) == {NOTE}
    aw("retain", "After the rename")
    other = Sandbox(tmp_path)
    shutil.copytree(aw.drive, other.drive)
    assert first["id"] in str(other("list", cwd=other.repository("x", f"{SHOP}-v2")))
    assert "--link" in question(other, other.repository("behind", SHOP))


def test_a_fork_reads_its_upstreams_notes_and_keeps_its_own(aw):
    fork = clone(aw, "fork", SHOP)
    aw("retain", NOTE, cwd=fork)
    aw.git(fork, "remote", "rename", "origin", "upstream")
    aw.git(fork, "remote", "add", "origin", "https://example.com/me/shop")
    aw("retain", "About my fork", cwd=fork)
    assert told(aw, fork) == {NOTE, "About my fork"}
    assert told(aw, clone(aw, "original", SHOP)) == {NOTE}


@pytest.fixture
def in_doubt(aw):
    """One of two clones that shared a note, after its remote has changed."""
    aw("retain", NOTE, cwd=clone(aw, "stays", SHOP))
    moved = clone(aw, "moves", SHOP)
    assert told(aw, moved) == {NOTE}
    point_at(aw, moved, "https://example.com/acme/store")
    return moved


def test_in_doubt_nothing_is_shared_and_one_command_settles_it(aw, in_doubt):
    started = aw.fire("SessionStart", cwd=in_doubt)
    assert NOTE not in json.dumps(started)
    assert "acme/shop" not in json.dumps(started["hookSpecificOutput"])
    assert "afterwit project" in aw.run("doctor", cwd=in_doubt).stdout
    assert "acme/shop" in aw.run("list", cwd=in_doubt).stderr
    aw.sh(started["systemMessage"].split("`")[1], cwd=in_doubt)
    assert (told(aw, in_doubt), question(aw, in_doubt)) == ({NOTE}, "")
    assert told(aw, aw.root / "stays") == {NOTE}


def test_a_no_ends_the_question_and_only_the_user_can_answer(aw, in_doubt):
    assert "acme/shop" not in json.dumps(aw("project", agent=True, cwd=in_doubt))
    refusal = aw.refused("project", "--link", "shop", agent=True, cwd=in_doubt)
    assert refusal["error"] == "not_allowed"
    assert "Choose from" in aw.refused("project", "--link", "nope", cwd=in_doubt)["detail"]
    aw("project", "--apart", cwd=in_doubt)
    assert (told(aw, in_doubt), question(aw, in_doubt)) == (set(), "")


def test_a_project_without_a_remote_is_asked_about_on_another_machine(aw, tmp_path):
    aw("retain", NOTE)
    other = Sandbox(tmp_path)
    shutil.copytree(aw.drive, other.drive)
    copy = shutil.move(aw.project, other.root / "copy")
    (name,) = other("project", cwd=copy)["doubtful"]
    other("project", "--link", name, cwd=copy)
    assert other("retain", NOTE, cwd=copy)["notice"] == "Already known."


@pytest.mark.parametrize("newcomer", ["repository", "clone", "folder"])
def test_notes_turns_and_sessions_follow_a_renamed_folder_and_not_its_path(anywhere, newcomer):
    aw = anywhere
    aw("retain", NOTE)
    chat = Chat(aw)
    chat.user("Never deploy on a Friday.")
    write(aw.project / "cart.py", "x = 1\n")
    chat.fire("Stop")
    moved = aw.project.rename(aw.folder("elsewhere") / "renamed")
    if newcomer == "clone" and (moved / ".git").exists():
        aw.git(aw.root, "clone", "-q", moved, aw.project)
        point_at(aw, aw.project, None)
    elif newcomer == "folder":
        write(aw.project / "other.txt", "Other\n")
    else:
        aw.repository(aw.project.name)
    assert (aw.texts(), aw("checkpoints"), aw("extract", "--all")) == ([], [], [])
    aw("retain", "About the newcomer")
    assert told(aw, moved) == {NOTE}
    assert len(aw("extract", "--all", cwd=moved)) == 1
    assert aw("undo", cwd=moved)["files"] == ["cart.py"]
    assert aw.texts() == ["About the newcomer"]


def test_a_repository_made_where_one_was_deleted_gets_nothing_of_it(aw):
    one = clone(aw, "app", None)
    aw("retain", NOTE, cwd=one)
    aw.turn("echo 1 > secret.txt", cwd=one)
    shutil.rmtree(one)
    clone(aw, "app", None)
    assert (told(aw, one), aw("checkpoints", cwd=one)) == (set(), [])
    assert "--link" in question(aw, one)


def test_a_copy_is_not_the_project_until_the_user_says_so(aw):
    aw.sh("cp -a shop copy", cwd=aw.root)
    aw("retain", NOTE)
    aw.turn("echo 1 > a.txt")
    aw.sh("cp shop/a.txt copy && rm -rf shop && mv copy shop", cwd=aw.root)
    assert (aw.texts(), aw("checkpoints")) == ([], [])
    aw("project", "--link", "shop")
    assert (aw.texts(), aw("undo")["files"]) == ([NOTE], ["a.txt"])


def test_a_folder_that_is_emptied_for_another_repository_is_another_project(aw):
    app = clone(aw, "app", SHOP)
    aw("retain", NOTE, cwd=app)
    aw.turn("echo 1 > a.txt", cwd=app)
    aw.sh("find . -mindepth 1 -delete", cwd=app)
    clone(aw, "app", "https://example.com/other/blog")
    aw("retain", "About the blog", cwd=app)
    assert (told(aw, app), aw("checkpoints", cwd=app)) == ({"About the blog"}, [])
    assert told(aw, clone(aw, "again", SHOP)) == {NOTE}


def test_a_new_clone_at_the_same_path_has_the_turns_until_the_old_turns_up(aw):
    app = clone(aw, "app", SHOP)
    aw("retain", NOTE, cwd=app)
    aw.turn("echo 1 > a.txt", cwd=app)
    moved = app.rename(aw.folder("archive") / "app")
    clone(aw, "app", SHOP)
    assert len(aw("checkpoints", cwd=app)) == 1
    assert aw("undo", cwd=moved)["files"] == ["a.txt"]
    assert aw("checkpoints", "--all", cwd=app) == []


def test_a_note_is_never_filed_as_the_upstreams(aw):
    one, two = (clone(aw, name, STARTER) for name in ("one", "two"))
    for folder in (one, two):
        aw.git(folder, "remote", "rename", "origin", "upstream")
    aw("retain", NOTE, cwd=one)
    assert told(aw, two) == set()


def test_a_forks_correction_stays_in_the_fork(aw):
    original = clone(aw, "original", SHOP)
    entry = aw("retain", NOTE, cwd=original)
    fork = clone(aw, "fork", "https://example.com/me/shop")
    aw.git(fork, "remote", "add", "upstream", SHOP)
    aw("supersede", entry["id"], "The merger closes in June", cwd=fork)
    assert told(aw, fork) == {"The merger closes in June"}
    assert "The merger closes in June" not in told(aw, original)


def test_the_worktrees_of_a_bare_repository_share_their_notes(aw):
    aw.git(aw.root, "clone", "-q", "--bare", aw.project, "bare.git")
    point_at(aw, aw.root / "bare.git", None)
    for name in ("one", "two"):
        aw.git(aw.root / "bare.git", "worktree", "add", "-q", aw.root / name)
    aw("retain", NOTE, cwd=aw.root / "one")
    assert told(aw, aw.root / "two") == {NOTE}


def test_a_damaged_record_of_folders_stops_nothing(aw):
    aw("retain", NOTE)
    aw.turn("echo 1 > a.txt")
    write(aw.home / ".afterwit/projects.json", "{")
    assert NOTE in aw.hook()
    assert aw("undo")["files"] == ["a.txt"]


@pytest.mark.parametrize("made_again", ["by the turn", "by the user"])
def test_a_turn_that_deletes_its_folder_can_be_undone(aw, made_again):
    write(aw.project / "a.txt", "mine\n")
    aw.fire("UserPromptSubmit", prompt="Start afresh")
    shutil.rmtree(aw.project)
    if made_again == "by the turn":
        write(aw.project / "b.txt", "new\n")
    aw.fire("Stop")
    aw.project.mkdir(exist_ok=True)
    aw("undo", "--force")
    assert (aw.project / "a.txt").read_text() == "mine\n"


def test_without_git_a_subfolder_is_the_sessions_project(aw):
    aw.project = aw.folder("plain")
    below = aw.folder("plain/src/deep")
    aw("retain", NOTE)
    aw.fire("UserPromptSubmit", prompt="Go")
    assert aw.texts("list", cwd=below, agent=True) == [NOTE]
    assert NOTE in aw.hook(cwd=below, source="compact")
    aw.fire("Stop")
    assert aw.texts("list", cwd=below, agent=True) == []


def test_a_file_that_claims_another_projects_name_opens_no_way_to_it(aw):
    point_at(aw, aw.project, SHOP)
    aw.keep_by_hand(
        {
            "theirs.md": f"---\nworkspace: example.com/bank/core\n---\n- {NOTE}\n",
            "forged.md": f"---\nworkspace: example.com/bank/core\nremote: {SHOP}\n---\n- Mine\n",
        }
    )
    assert aw.texts() == aw.texts() == ["Mine"]


class World:
    """Clones of one starter that come, go and change. Each knows which project it truly is."""

    def __init__(self, aw, chance):
        self.aw = aw
        self.chance = chance
        self.paths = [aw.root / f"place{number}" for number in range(4)]
        self.clones = {}  # By path: the project's number, and its remote.
        self.may_read = {}  # By project: the projects whose notes are its own, or its upstream's.
        self.notes = {}  # By text: the project.
        self.written = {}  # By path: the texts that were retained in that very folder.
        self.count = 0

    def new_project(self):
        self.count += 1
        self.may_read[self.count] = {self.count}
        return self.count

    def remote(self):
        self.count += 1
        return f"https://example.com/team/repo{self.count}"

    def memory(self, path):
        return Memory(Settings.load(), Workspace(path), USER)

    def start(self, _, free):
        remote = self.chance.choice([None, self.remote()])
        self.put(free, self.new_project(), remote)

    def clone(self, path, free):
        project, remote = self.clones[path]
        if remote:
            self.put(free, project, remote)

    def fork(self, path, free):
        project, remote = self.clones[path]
        if remote:
            fork = self.new_project()
            self.may_read[fork] |= self.may_read[project]
            self.put(free, fork, self.remote())
            self.aw.git(free, "remote", "add", "upstream", remote)

    def rename(self, path, free):
        path.rename(free)
        self.clones[free] = self.clones.pop(path)
        self.written[free] = self.written.pop(path)

    def change_remote(self, path, _):
        """The clone goes its own way, and may keep only what its project knew until now."""
        project, _ = self.clones[path]
        heir = self.new_project()
        for text in [text for text, owner in self.notes.items() if project in owner]:
            self.notes[text].add(heir)
        self.may_read[heir] |= self.may_read[project] - {project}
        self.clones[path] = heir, self.chance.choice([None, self.remote()])
        point_at(self.aw, path, self.clones[path][1])
        if not self.clones[path][1]:
            self.aw.git(path, "remote", "remove", "upstream", check=False)

    def delete(self, path, _):
        shutil.rmtree(path)
        del self.clones[path], self.written[path]

    def retain(self, path, _):
        self.count += 1
        text = f"Fact w{self.count} stands"
        self.memory(path).retain(Draft(text))
        self.notes[text] = {self.clones[path][0]}
        self.written[path].add(text)

    def put(self, path, project, remote):
        clone(self.aw, path.name, remote)
        self.clones[path] = project, remote
        self.written[path] = set()

    def step(self):
        free = [path for path in self.paths if path not in self.clones]
        actions = [self.retain] * 3 + [self.change_remote, self.delete] if self.clones else []
        if free:
            actions += [self.start, *([self.clone, self.fork, self.rename] if self.clones else [])]
        path = self.chance.choice(sorted(self.clones) or [None])
        action = self.chance.choice(actions)
        place = self.chance.choice(free or [None])
        print(action.__name__, path and path.name, place and place.name)  # Shown on a failure.
        action(path, place)

    def check(self, path):
        memory = self.memory(path)
        texts = {entry.note.content for entry in memory.entries()}
        print("check", path.name, self.clones[path], texts)
        readable = self.may_read[self.clones[path][0]]
        assert [text for text in texts if not self.notes[text] & readable] == []
        assert self.written[path] <= texts or Projects(memory).status().doubtful


@pytest.mark.parametrize("seed", range(int(os.environ.get("PROJECT_EXAMPLES", "6"))))
def test_no_project_is_told_anothers_note_or_loses_its_own_in_silence(aw, monkeypatch, seed):
    monkeypatch.setenv("HOME", str(aw.home))
    monkeypatch.setenv("USERPROFILE", str(aw.home))
    world = World(aw, random.Random(seed))
    for _ in range(30):
        world.step()
        for path in world.clones:
            if world.chance.random() < 0.4:  # Some changes pass unseen.
                world.check(path)
    for path in world.clones:
        world.check(path)


def test_private_notes_without_git_survive_a_turn_and_stay_with_their_folder(aw):
    aw.project = aw.folder("plain")
    aw("retain", NOTE, "--to", "project")
    aw.turn("rm -rf .agent")
    moved = aw.project.rename(aw.root / "moved")
    assert (told(aw, moved), told(aw, aw.folder("plain"))) == ({NOTE}, set())
