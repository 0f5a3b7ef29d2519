"""The mode `branch`: each turn is also a commit of the project's own."""

import random

import pytest
from made_up_secrets import made_up
from sandbox import tree, write


@pytest.fixture(autouse=True)
def committed(aw):
    aw("config", "checkpoints.mode", "branch")
    aw.sh("seq 20 > a; echo b > b; git add .; git commit -qm Mine")


def subjects(aw):
    return aw.sh("git log --format=%s").splitlines()[:-1]


def added(aw, command):
    return [
        line[1:]
        for line in aw.sh(command).splitlines()
        if line.startswith("+") and not line.startswith("+++")
    ]


def test_the_commit_holds_the_turn_alone_and_undo_resets_it(aw):
    aw.sh("sed -i s/^1$/staged/ a; git add a; sed -i s/^20$/unstaged/ a; echo mine > draft")
    before = (tree(aw.project), aw.sh("git ls-files -s; git rev-parse HEAD"))
    warning = aw.turn(
        "sed -i s/^10$/agent/ a; echo new > c; rm b; echo more >> draft", prompt="Tidy"
    )["systemMessage"]
    assert aw.sh("git log --oneline --grep='^agent checkpoint:'").endswith(
        " agent checkpoint: Tidy\n"
    )
    assert aw.sh("git show --name-status --format=") == "M\ta\nD\tb\nA\tc\n"
    assert [added(aw, f"git {c}") for c in ("show", "diff --cached", "diff")] == [
        ["agent", "new"],
        ["staged"],
        ["unstaged"],
    ]
    assert "draft" in warning
    after = (tree(aw.project), aw.sh("git ls-files -s; git rev-parse HEAD"))
    for command, expected in (("undo", before), ("redo", after)):
        aw(command)
        assert (tree(aw.project), aw.sh("git ls-files -s; git rev-parse HEAD")) == expected


def test_no_secret_gets_into_the_projects_repository(aw):
    note, token = made_up(random.Random(3))["github"]
    warning = aw.turn(f"echo '{note}' | tee -a new b; echo fine > c", prompt=note)["systemMessage"]
    assert aw.sh("git show --name-only --format=") == "c\n"
    assert "b, new" in warning
    assert token not in aw.sh("git cat-file --batch-all-objects --batch")


def test_a_rename_does_not_carry_the_users_work_in(aw):
    aw.sh("echo mine >> a; echo draft > draft")
    aw.turn("mv a 0; mv draft 1")
    assert subjects(aw) == ["Mine"]


@pytest.mark.parametrize(
    "then",
    [
        "echo c > c; git add c; git commit -qm Later",
        "git clone -q --bare . ../r; git remote add -f r ../r",
    ],
)
def test_a_commit_that_is_built_on_or_pushed_stays(aw, then):
    aw.turn("echo agent > b")
    aw.sh(then)
    history = subjects(aw)
    aw("undo")
    assert (subjects(aw), aw.sh("git status --porcelain")) == (history, " M b\n")


def test_nothing_is_committed_during_a_merge(aw):
    aw.sh("git switch -qc other; echo 1 > b; git commit -qam One")
    aw.sh("git switch -q -; echo 2 > b; git commit -qam Two")
    aw.sh("git merge other || true")
    index = aw.sh("git ls-files -s")
    assert "merge is under way" in aw.turn("echo 3 > b")["systemMessage"]
    assert (subjects(aw), aw.sh("git ls-files -s")) == (["Two", "Mine"], index)
    assert aw("undo")["files"] == ["b"]


def test_what_the_agent_committed_itself_is_not_committed_twice(aw):
    aw.turn("echo 1 > b; echo c > c; git add .; git commit -qm Own; echo 2 > b")
    assert (added(aw, "git show"), aw.sh("git status --porcelain")) == (["2"], "")


def test_the_commit_follows_the_projects_line_ending_rules(aw):
    write(aw.project / ".git/info/attributes", "* text eol=crlf\n")
    aw.sh("rm b; git checkout -q b")
    aw.turn("printf 'c\\r\\n' >> b")
    assert aw.sh("git cat-file -s HEAD:b; git status --porcelain") == "4\n"


def test_a_first_commit_is_made_and_taken_back(aw):
    aw.project = aw.folder("new")
    aw.sh("git init -q")
    aw.turn("echo a > a")
    assert aw.sh("git ls-tree --name-only HEAD; git status --porcelain") == "a\n"
    aw("undo")
    assert aw.sh("git rev-list --all; git status --porcelain") == ""


def test_a_locked_index_costs_the_commit_and_not_the_checkpoint(aw):
    aw.turn("echo agent > b; touch .git/index.lock")
    assert (subjects(aw), aw("undo")["files"]) == (["Mine"], ["b"])


@pytest.mark.parametrize(
    "script", ["mv a n; sed -i s/^3$/x/ n", "mv z b", "sed -i '$d' a; sed -i '1i mine' a"]
)
def test_the_users_lines_do_not_get_in_at_another_place(aw, script):
    aw.sh("echo mine >> a; echo mine too > z")
    aw.turn(script)
    assert "mine" not in aw.sh("git log -p --format=")


def test_a_secret_does_not_get_in_by_replacing_another_or_by_moving(aw):
    (dummy, _), (note, token) = (made_up(random.Random(n))["github"] for n in (1, 2))
    aw.sh(f"echo '{dummy}' > b; git commit -qam Dummy")
    aw.turn(f"echo '{note}' > b; echo '{note}' >> a")
    aw.turn(f"sed -i '$d' a; sed -i '1i {note}' a")
    assert token not in aw.sh("git log -p")


def test_a_file_that_git_is_told_to_overlook_stays_so(aw):
    aw.turn("git update-index --skip-worktree b; echo agent > b")
    assert (subjects(aw), aw.sh("git ls-files -v b")) == (["Mine"], "S b\n")


def test_work_that_the_turn_took_from_the_stash_is_not_committed(aw):
    aw.sh("echo mine >> a; git stash -q")
    aw.turn("git stash pop")
    assert subjects(aw) == ["Mine"]
