"""Undo reverses one turn, and nothing of the user's."""

import os
import time

import pytest
from sandbox import append, exactly, tree, write

TEN_LINES = "".join(f"{number}\n" for number in range(10))


def test_a_turn_that_uses_only_the_shell_is_undone_and_redone(anywhere):
    aw = anywhere
    aw.sh("echo one > a; echo two > b; echo three > c; mkdir empty gone")
    before = exactly(aw.project)
    aw.turn(
        "sed -i.bak s/one/1/ a; rm a.bak b; rmdir gone; mv c empty/c; "
        "mkdir -p x/y z; echo new > x/y/d"
    )
    after = exactly(aw.project)
    assert aw("undo", "--dry-run")["files"] == ["a", "b", "c", "empty/c", "x/y/d"]
    assert exactly(aw.project) == after
    aw("undo")
    assert (exactly(aw.project), aw("checkpoints")) == (before, [])
    aw("redo")
    assert exactly(aw.project) == after


def test_undo_goes_further_back_each_time_and_redo_retraces_it(anywhere):
    aw, states = anywhere, [{}]
    for number in range(3):
        aw.turn(f"echo {number} >> log", prompt=f"Step {number}")
        aw.turn("true")
        states.append(tree(aw.project))
    assert [turn["subject"] for turn in aw("checkpoints")] == [
        f"agent checkpoint: Step {n}" for n in (2, 1, 0)
    ]
    for command, expected in (("undo", states[2::-1]), ("redo", states[1:])):
        for state in expected:
            aw(command)
            assert tree(aw.project) == state
        assert aw.refused(command)["error"] == "nothing_to_do"


def test_a_named_turn_is_undone_alone_and_the_users_edits_around_it_stay(aw):
    file = write(aw.project / "a.py", TEN_LINES)
    aw.sh("sed -i s/0/before/ a.py")
    aw.turn("sed -i s/3/first/ a.py")
    aw.turn("sed -i s/6/second/ a.py")
    aw.sh("sed -i s/9/after/ a.py; chmod +x a.py")
    aw("undo", aw("checkpoints")[1]["id"][:5])
    assert " ".join(file.read_text().split()) == "before 1 2 3 4 5 second 7 8 after"
    assert file.stat().st_mode & 0o100
    assert aw.refused("undo", "zz")["error"] == "unknown_id"


def test_a_clash_changes_nothing_and_redo_takes_force_back(anywhere):
    aw = anywhere
    write(aw.project / "a.py", TEN_LINES)
    aw.turn("sed -i s/3/agent/ a.py; echo new > c.py")
    aw.sh("sed -i 's/agent/mine/; s/9/elsewhere/' a.py; echo mine > b.py")
    mine = exactly(aw.project)
    refusal = aw.refused("undo")
    assert refusal["error"] == "clash"
    assert "a.py" in refusal["detail"]
    assert exactly(aw.project) == mine
    aw("undo", "--force")
    assert tree(aw.project) == {
        "a.py": TEN_LINES.replace("9", "elsewhere").encode(),
        "b.py": b"mine\n",
    }
    aw("redo")
    assert exactly(aw.project) == mine


def test_what_a_forced_redo_overwrites_comes_back_with_undo(aw):
    file = write(aw.project / "a", "old\n")
    aw.turn("echo agent > a")
    aw("undo")
    write(file, "mine\n")
    assert aw.refused("redo")["error"] == "clash"
    aw("redo", "--force")
    assert file.read_text() == "agent\n"
    aw("undo")
    assert file.read_text() == "mine\n"


def test_the_projects_own_git_is_never_touched(aw):
    write(aw.project / "a", TEN_LINES)
    aw.sh("echo b > b; git add .; git commit -qm A; echo s > b; git stash -q")
    aw.sh("sed -i s/0/staged/ a; git add a")
    aw.sh("sed -i s/9/unstaged/ a")
    aw.fire("UserPromptSubmit", prompt="Commit")
    aw.sh("echo agent > b; git commit -qm Agent b")
    repository = tree(aw.project / ".git")
    aw.fire("Stop")
    assert aw("undo")["files"] == ["b"]
    assert tree(aw.project / ".git") == repository


def test_a_file_that_the_turn_made_ignored_is_never_deleted(anywhere):
    aw = anywhere
    write(aw.project / "notes.log", "mine\n")
    aw.turn(
        "printf 'data/\\n*.log\\n' > .gitignore; mkdir data; "
        "echo rows > data/db; echo agent >> notes.log"
    )
    aw("undo")
    assert tree(aw.project) == {"data/db": b"rows\n", "notes.log": b"mine\n"}


@pytest.mark.parametrize("rules", [".gitignore", ".git/info/exclude", "data/.gitignore"])
def test_a_file_that_was_ignored_before_the_turn_is_never_saved_or_deleted(aw, rules):
    write(aw.project / rules, "*\n" if rules.startswith("data") else "data/\n")
    write(aw.project / "data/key", "private bytes\n")
    aw.turn(f"rm {rules}; echo a > a")
    assert "data/key" not in aw("undo")["files"]
    assert (aw.project / "data/key").exists()
    assert "private bytes" not in aw.git(aw.store, "cat-file", "--batch-all-objects", "--batch")


@pytest.mark.parametrize("rules", ["shop/.gitignore", "home of user/.config/git/ignore"])
def test_a_file_is_no_longer_shown_once_the_user_ignores_it(aw, rules):
    aw.turn("echo old > .env")
    write(aw.root / rules, ".env\n")
    aw.turn("echo private > .env; echo a > a")
    assert "private" not in aw("diff")["patch"] + aw.git(aw.store, "log", "--all", "-p")
    assert aw("undo")["files"] == [".env", "a"]
    assert (aw.project / ".env").read_text() == "old\n"


def test_a_tracked_file_is_covered_though_a_rule_matches_it(aw):
    aw.sh("echo dist/ > .gitignore; mkdir dist")
    aw.sh("echo kept > dist/app.js; echo junk > dist/map; git add -f dist/app.js")
    aw.turn("echo agent | tee dist/app.js dist/map")
    assert aw("undo")["files"] == ["dist/app.js"]


def test_edits_in_nested_repositories_are_undone_and_their_git_is_left_alone(anywhere):
    aw = anywhere
    aw.sh("git init -q lib; echo a > lib/a; git -C lib add a; git -C lib commit -qm A")
    aw.sh("git init -q lib/new")
    aw.sh("echo b > lib/new/b; git init -q bare")
    before, repository = exactly(aw.project), tree(aw.project / "lib/.git")
    aw.turn("echo agent | tee lib/a lib/new/b lib/c bare/d")
    aw("undo")
    assert (exactly(aw.project), tree(aw.project / "lib/.git")) == (before, repository)


def test_line_endings_and_filters_change_no_byte(aw):
    write(
        aw.home / ".gitconfig",
        '[core]\nautocrlf = true\n[filter "up"]\nclean = tr a-z A-Z\nrequired = true\n',
    )
    write(aw.project / ".gitattributes", "* text=auto ident filter=up\n")
    for name, ending in {"crlf": "\r\n\r\n", "lf": "\n\n", "mixed": "\r\n\n"}.items():
        write(aw.project / name, f"$Id: x ${ending}")
    before = exactly(aw.project)
    aw.turn("echo agent | tee crlf lf mixed")
    aw("undo")
    assert exactly(aw.project) == before


def test_links_come_back_as_links_and_nothing_is_written_through_one(aw):
    outside = write(aw.root / "outside/file", "theirs\n").parent
    aw.sh("echo plain > plain; ln -s ../outside/file link; mkdir folder; echo inner > folder/file")
    before = exactly(aw.project)
    aw.turn(
        "rm -r plain link folder; ln -s ../outside/file plain; "
        "echo x > link; ln -s ../outside folder"
    )
    aw("undo")
    assert exactly(aw.project) == before
    aw.turn("echo agent > folder/file")
    aw.sh("rm -r folder; ln -s ../outside folder")
    aw("undo", "--force")
    assert (exactly(aw.project), tree(outside)) == (before, {"file": b"theirs\n"})


def test_odd_names_and_private_modes_come_back(anywhere):
    aw = anywhere
    for name in (
        "价格 表.txt",
        "größe.py",
        "-rf",
        ":(top)*",
        "line\nbreak",
        "back\\slash",
        "latin\udce9",
        "git~1",
        "k/id",
    ):
        write(aw.project / name, "mine\n")
    aw.sh("chmod 600 k/id größe.py; chmod 700 k")
    before = exactly(aw.project)
    aw.turn('for f in ./*; do [ "$f" = ./größe.py ] || rm -r "$f"; done; chmod 644 größe.py')
    aw.run("undo")
    assert exactly(aw.project) == before


def test_force_does_not_clear_away_what_it_cannot_save(aw):
    aw.sh("echo '*.db' > .gitignore; echo file > a")
    aw.turn("rm a; mkdir a; echo agent > a/b")
    write(aw.project / "a/mine.db", "rows")
    assert aw.refused("undo")["error"] == "clash"
    assert list(aw("undo", "--force")["skipped"]) == ["a"]
    assert (aw.project / "a/mine.db").exists()


def test_project_notes_outlive_their_turn(aw):
    write(aw.project / "PROJECT_MEMORY.md", "")
    aw.turn("afterwit retain 'That approach deadlocks'; echo a > a")
    aw("undo")
    assert aw.texts() == ["That approach deadlocks"]


def test_a_turn_that_switched_branches_needs_force(aw):
    aw.turn("git switch -qc other; echo a > a")
    assert "switched branches" in aw.refused("undo")["detail"]
    assert aw("undo", "--force")["files"] == ["a"]


def test_a_turn_that_deleted_the_whole_project_is_undone(aw):
    # Or the index's first build could write into the project while that is deleted.
    aw("config", "code.index", "off")
    append(write(aw.project / "a", ""), "mine\n")
    aw.turn("rm -rf ../shop")
    aw.project.mkdir()
    aw("undo", "--force")
    assert tree(aw.project) == {"a": b"mine\n"}


def test_an_ignored_file_that_the_turn_moved_is_never_deleted(aw):
    aw.sh("printf '.env\\nkey\\n/app/data\\n' > .gitignore")
    aw.sh("mkdir -p app/data; echo rows > app/data/db; echo a > app/a")
    aw.sh("echo one > .env; echo two > key")
    aw.turn("mv app web; mv .env .env.local; echo more >> .env.local; mv key other; echo new > new")
    assert aw("diff")["files"] == ["app/a", "new", "web/a"]
    assert sorted(aw("undo")["skipped"]) == ["app/data", "web/data/db"]
    assert sorted(tree(aw.project)) == [".env", ".gitignore", "app/a", "key", "web/data/db"]


def test_a_file_that_was_moved_in_from_outside_is_not_deleted_unasked(aw):
    download = write(aw.root / "download.csv", "the only copy")
    a_minute_ago = time.time() - 60  # One from the clock tick before the turn would count as new.
    os.utime(download, (a_minute_ago, a_minute_ago))
    aw.turn("mv ../download.csv .")
    assert "only copy of download.csv" in aw.refused("undo")["detail"]


def test_a_repositorys_own_excludes_file_is_honoured(aw):
    aw.sh("echo private > ../rules; git config core.excludesFile ../rules")
    aw.turn("echo a | tee a private")
    assert aw("diff")["files"] == ["a"]


def test_undo_in_a_nested_repository_does_not_reach_the_project_around_it(aw):
    aw.turn("echo a > a; git init -q nested")
    assert aw.refused("undo", cwd=aw.project / "nested")["error"] == "nothing_to_do"


def test_a_great_many_ignored_files_hide_nothing(aw):
    aw.sh("echo '*.o' > .gitignore; seq -f %g.o 1500 | xargs touch; git add -f 7.o")
    aw.turn("echo agent | tee 7.o 8.o new; rm .gitignore")
    assert aw("undo")["files"] == [".gitignore", "7.o", "new"]
