"""Which project sees which entry."""

import pytest
from sandbox import write

from afterwit.config.workspace import normalise_remote


@pytest.mark.parametrize("with_git", [False, True])
@pytest.mark.parametrize("twins", [("work/app", "home/app"), ("a-b", "a/b"), ("项目甲", "项目乙")])
def test_a_note_never_appears_in_a_twin_project(aw, twins, with_git):
    one, other = (aw.repository(name) if with_git else aw.folder(name) for name in twins)
    aw("retain", "Only for the first", cwd=one)
    aw("retract", aw("retain", "Once for the second", cwd=other)["id"])
    aw("retain", "Only for the second", cwd=other)
    assert aw.texts("recall", "only", cwd=one) == ["Only for the first"]
    assert aw.texts("list", cwd=other) == ["Only for the second"]
    assert (
        "second"
        not in aw.hook(cwd=one) + aw.run("log", cwd=one).stdout + aw.run("memory", cwd=one).stdout
    )
    assert len(aw("list", "--all-workspaces")) == 2


@pytest.mark.parametrize("to", ["drive", "project"])
def test_a_note_outlives_the_worktree_it_was_saved_in(aw, to):
    worktree = aw.root / "feature"
    aw.git(aw.project, "worktree", "add", "-q", worktree)
    aw("retain", "Learned in a worktree", "--to", to, cwd=worktree)
    aw.git(aw.project, "worktree", "remove", worktree)
    for folder in (aw.project, aw.folder("shop/src/deep")):
        assert aw.texts("recall", "worktree", cwd=folder) == ["Learned in a worktree"]


def test_clones_share_a_memory_and_no_credential_is_stored(aw):
    first = aw.repository("one", "https://bot:hunter2hunter2@GitHub.com/Acme/shop.git")
    second = aw.repository("two", "git@github.com:acme/shop")
    aw.git(aw.root, "clone", "-q", first, "three")
    assert aw("retain", "Shared by all clones", cwd=first)["workspace"] == "github.com/acme/shop"
    assert (
        aw.texts("list", cwd=second)
        == aw.texts("list", cwd=aw.root / "three")
        == ["Shared by all clones"]
    )
    assert b"hunter2" not in aw.stored(but=[first / ".git/config"])


def test_a_project_keeps_its_notes_as_it_gains_git_a_remote_and_a_new_place(aw):
    folder = aw.folder("young")
    first = aw("retain", "Before git", cwd=folder)
    aw.repository("young")
    aw("retain", "Before the remote", cwd=folder)
    aw.git(folder, "commit", "-q", "--amend", "--allow-empty", "-m", "A better first commit")
    aw.git(folder, "remote", "add", "origin", "https://example.com/acme/young")
    assert len(aw("list", cwd=folder)) == 2
    aw("retain", "With the remote", cwd=folder)
    elsewhere = aw.repository("elsewhere", "git@example.com:acme/young.git")
    assert len(aw("list", cwd=elsewhere)) == 3
    assert aw("retain", "Before git", cwd=elsewhere)["id"] == first["id"]


def test_a_moved_repository_keeps_its_notes_and_a_new_one_in_its_place_has_none(aw):
    aw("retain", "About the shop")
    moved = aw.project.rename(aw.root / "moved")
    aw.folder("shop")
    aw.git(aw.project, "init", "-q")
    aw.git(aw.project, "commit", "-q", "--allow-empty", "-m", "Something else")
    assert (aw.texts("list", cwd=moved), aw.texts()) == (["About the shop"], [])


def test_a_fork_stays_apart_and_cannot_take_the_notes_away(aw):
    aw("retain", "About the original")
    aw.git(aw.root, "clone", "-q", aw.project, "fork")
    fork = aw.root / "fork"
    aw.git(fork, "remote", "set-url", "origin", "https://example.com/other/shop")
    aw("retain", "About the fork", cwd=fork)
    assert aw.texts() == ["About the original"]
    aw.git(aw.project, "remote", "add", "origin", "https://example.com/acme/shop")
    assert (aw.texts(), aw.texts("list", cwd=fork)) == (["About the original"], ["About the fork"])


def test_an_entry_with_a_profile_shows_only_on_such_a_machine(aw):
    aw("retain", "True anywhere")
    aw("config", "profile", "Work")
    assert aw("retain", "The proxy is on port 3128")["profile"] == "work"
    assert len(aw("list")) == 2
    at_home = {"AFTERWIT_PROFILE": "home"}
    assert aw.texts("list", "--all-workspaces", env=at_home) == ["True anywhere"]
    assert "proxy" not in aw.hook(env=at_home)


def test_at_home_a_person_writes_globally_and_an_agent_must_choose(aw):
    aw.git(aw.home, "init", "-q")
    assert "workspace" not in aw("retain", "For everywhere", cwd=aw.home)
    assert aw.refused("retain", "For where?", cwd=aw.home, agent=True)["error"] == "no_project"
    aw("retain", "For the shop", "--workspace", aw.project, cwd=aw.home, agent=True)
    assert aw.texts("list", cwd=aw.home) == ["For everywhere"]
    assert len(aw("list")) == 2
    below = aw.folder("home of user/scratch")
    assert aw("retain", "For the scratch folder", cwd=below)["workspace"] == str(below)


def test_a_named_file_keeps_its_scope(aw):
    other = aw.repository("other")
    assert (
        aw("retain", "Staging has one worker", "--file", "notes/staging")["file"]
        == "notes/staging.md"
    )
    assert aw.texts("list", cwd=other) == []
    assert (
        "belongs to"
        in aw.refused("retain", "x y", "--file", "notes/staging.md", cwd=other)["detail"]
    )
    write(aw.drive / "people.md", "# People\n")
    aw("retain", "Support owns refunds", "--file", "people.md")
    assert aw.texts("list", cwd=other) == ["Support owns refunds"]


@pytest.mark.parametrize(
    "url",
    [
        "git@Example.com:Acme/shop.git",
        "ssh://git@example.com:2222/acme/shop",
        "https://u:p@ss/w@example.com/acme/shop/?token=x",
    ],
)
def test_every_address_of_a_repository_is_one_name(url):
    assert normalise_remote(url) == "example.com/acme/shop"
