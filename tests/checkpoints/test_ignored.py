"""Small ignored files come back, in private. Any other loss is named when it happens."""

import json

import pytest
from sandbox import append, exactly, tree, write

from afterwit.system.locking import locked

SECRET = "DB_NAME=only-on-this-machine\n"


@pytest.fixture
def shop(aw):
    write(aw.project / ".gitignore", ".env\n*.log\n*.db\n*.db-wal\n*.o\ndata/\n")
    write(aw.project / ".env.example", "DB_NAME=\n")
    aw.sh("git add .; git commit -qm Rules")
    write(aw.project / ".env", SECRET).chmod(0o600)
    write(aw.project / "api/.env", SECRET)
    aw.turn("echo good > good; git add good", prompt="The good turn")
    return aw


@pytest.mark.parametrize("script", ["git clean -qfdx", "cp .env.example .env", "mv .env env.txt"])
def test_an_ignored_file_comes_back_and_the_turn_before_stays(shop, script):
    before = exactly(shop.project)
    shop.turn(script)
    after = exactly(shop.project)
    assert "only-on" not in shop("diff")["patch"]
    shop("undo")
    assert exactly(shop.project) == before
    shop("redo")
    assert exactly(shop.project) == after


def test_an_ignored_file_is_in_no_commit_and_no_patch_even_after_its_turn_is_dropped(shop):
    shop("config", "checkpoints.mode", "branch")
    shop("config", "checkpoints.keep", "1")
    shop.turn("echo only-on-2 >> .env; echo only-on-3 > new.log; echo a > a")
    shop.turn("echo b > b")
    shown = [
        shop("diff")["patch"],
        shop.git(shop.store, "log", "--all", "-p"),
        shop.git(shop.project, "cat-file", "--batch-all-objects", "--batch"),
    ]
    assert "only-on" not in "".join(shown)
    assert shop("diff")["files"] == ["a", "b", "good"]


@pytest.mark.parametrize(
    ("script", "lost"),
    [
        ("rm -r data", "data"),
        ("rm data/rows/2026.csv", "data/rows/2026.csv"),
        ("rm big.db", "big.db"),
        ("echo x > big.db", "big.db"),
        ("echo x > open.db", "open.db"),
    ],
)
def test_any_other_loss_is_named_at_once_and_undo_does_not_pass_over_it(shop, script, lost):
    write(shop.project / "data/rows/2026.csv", "rows")
    shop.sh("truncate -s 3M big.db; echo rows | tee open.db open.db-wal")
    assert f"cannot take back {lost}:" in shop.turn(script)["systemMessage"]
    undone = shop("undo")
    assert (undone["files"], list(undone["skipped"])) == ([], [lost])
    assert (shop.project / "good").exists()
    assert shop("undo")["files"] == ["good"]


def test_a_loss_that_the_host_cannot_show_is_named_at_the_next_prompt(shop):
    write(shop.project / "data/rows", "rows")
    shop.fire("UserPromptSubmit")
    shop.sh("rm -r data")
    assert shop.fire("StopFailure") == {}
    assert "cannot take back data" in shop.fire("UserPromptSubmit")["systemMessage"]
    assert shop.fire("Stop") == {}


def test_in_a_host_that_shows_no_warning_the_agent_is_asked_to_pass_a_loss_on(shop):
    write(shop.project / "data/rows", "rows")
    for event in ("beforeSubmitPrompt", "stop", "beforeSubmitPrompt"):
        payload = {"conversation_id": "c", "cwd": str(shop.project), "hook_event_name": event}
        said = shop.program("afterwit-hook", "cursor", stdin=json.dumps(payload)).stdout
        shop.sh("rm -rf data")
    assert "Tell the user" in json.loads(said)["additional_context"]


def test_turns_that_only_name_a_loss_push_out_no_other(shop):
    shop("config", "checkpoints.keep", "1")
    shop.sh("truncate -s 3M server.log")
    for _ in range(2):
        shop.turn("echo line >> server.log")
    assert [turn["files"] for turn in shop("checkpoints")] == [[], ["good"]]


def test_build_output_does_not_crowd_out_the_env_file(shop):
    shop.sh("seq -f .%g.o 1200 | xargs touch")
    shop.turn("rm .env")
    shop("undo")
    assert (shop.project / ".env").read_text() == SECRET


def test_a_log_that_has_grown_since_does_not_hold_up_the_undo(shop):
    shop.turn("echo a > a; echo one > dev.log")
    append(shop.project / "dev.log", "two\n")
    undone = shop("undo")
    assert (undone["files"], list(undone["skipped"])) == (["a"], ["dev.log"])
    assert tree(shop.project)["dev.log"] == b"one\ntwo\n"


def test_a_turn_that_changed_only_a_log_does_not_bar_the_turns_before(shop):
    shop.turn("echo one > dev.log")
    append(shop.project / "dev.log", "two\n")
    logged, good = (turn["id"] for turn in shop("checkpoints"))
    shop.refused("undo", logged)
    shop.refused("undo", "--", "dev.log")
    assert shop("undo", "--dry-run", "--to", good)["files"] == ["good"]
    said = shop.run("undo").stdout
    assert "redo, and then undo with --force" in said
    assert "that way already" not in said
    assert shop("undo")["files"] == ["good"]
    assert tree(shop.project)["dev.log"] == b"one\ntwo\n"


def test_a_moved_ignored_file_is_not_removed_while_its_old_place_is_taken(shop):
    shop.turn("mv .env .env.bak; echo a > a")
    write(shop.project / ".env", "a new one")
    shop.refused("undo")
    assert (shop.project / ".env.bak").read_text() == SECRET


def test_a_large_log_that_grows_is_announced_once_and_again_when_it_is_cut(shop):
    shop.sh("truncate -s 3M server.log")
    assert "server.log" in shop.turn("echo line >> server.log")["systemMessage"]
    assert shop.turn("echo line >> server.log") == {}
    assert "server.log" in shop.turn("echo line > server.log")["systemMessage"]


def test_a_database_that_was_opened_after_the_turn_is_left_alone(shop):
    write(shop.project / "app.db", "old")
    shop.turn("echo new > app.db; echo a > a")
    write(shop.project / "app.db-wal", "pages of the new one")
    undone = shop("undo")
    assert (undone["files"], list(undone["skipped"])) == (["a"], ["app.db"])
    assert tree(shop.project)["app.db"] == b"new\n"


@pytest.mark.parametrize(
    "scripts",
    [
        ["cp .env .env.bak"],
        ["cp .env .env.example", "echo DB_NAME=x > .env.example"],
        ["mv .env .env.bak", "mv .env.bak .env"],
        ["mv .env one", "echo MORE=1 >> one", "mv one two"],
        ["mv .env .env.local; echo MORE=1 >> .env.local"],
    ],
)
def test_what_came_from_an_ignored_file_is_in_no_patch_or_commit(shop, scripts):
    shop("config", "checkpoints.mode", "branch")
    replies = [shop.turn(script) for script in scripts]
    assert "came from an ignored file" in replies[0]["systemMessage"]
    shown = shop.run("diff")
    assert "Not shown" in shown.stderr
    assert "only-on" not in shown.stdout + shop.git(shop.project, "log", "-p")


def test_a_file_that_a_later_turn_made_ignored_leaves_the_diff(shop):
    shop.turn("echo only-on-2 > token")
    shop.turn("echo token >> .gitignore")
    assert shop("diff")["files"] == [".gitignore", "good"]


def test_a_new_file_that_only_looks_like_an_ignored_one_is_shown(shop):
    shop.sh("echo /app >> .git/info/exclude; echo binary > app; cp .env.example .env")
    shop.turn("rm app; mkdir -p cmd/app; echo code > cmd/app/main.go; cp .env.example ci.example")
    assert shop("diff")["files"] == ["ci.example", "cmd/app/main.go", "good"]


def test_ignored_notes_and_the_agent_folder_stay_out(aw):
    write(aw.project / ".gitignore", "PROJECT_MEMORY.md\n.agent/*\n")
    aw.sh("mkdir .agent; echo kept-out | tee PROJECT_MEMORY.md .agent/other")
    assert aw.turn("echo kept-out-2 | tee PROJECT_MEMORY.md .agent/other") == {}
    assert aw("checkpoints") == []


def test_undo_says_that_it_passed_over_a_turn_and_that_a_commit_stays(shop):
    shop.turn("git commit -qm Good")
    tip = shop.git(shop.project, "rev-parse", "HEAD")[:12]
    said = shop.run("undo").stdout
    assert "Passed over 1 later turn" in said
    assert f"made a commit or moved the branch, which stays at {tip}" in said

    shop.turn("echo a > a; git add a; git commit -qm A")
    assert "made a commit" in shop.run("checkpoints").stdout
    assert "made a commit" in shop("undo")["notices"][0]


def test_a_file_that_is_deleted_before_the_snapshot_is_done_is_named(anywhere):
    aw = anywhere
    aw.run("run", "--", "true")
    write(aw.project / "drafts/only-copy", "mine")
    write(aw.project / "drafts/other", "mine")
    with locked(aw.store / "lock"):
        aw.fire("UserPromptSubmit")
        aw.sh("rm drafts/only-copy")
    assert "cannot take back drafts/only-copy" in aw.fire("Stop")["systemMessage"]


@pytest.mark.parametrize(
    "scripts",
    [
        ["cp .env prod.cfg; echo MORE=1 >> prod.cfg"],
        ["cat .env >> .env.example"],
        ["cp .env one", "cp .env two; cp one three; echo MORE=1 >> three"],
        ["echo API_KEY=only-on-7f3k9q2m >> .env; sed -n 's/^API_KEY=/key: /p' .env > app.yml"],
    ],
)
def test_a_copy_of_an_ignored_file_stays_private_when_it_is_edited(shop, scripts):
    for script in scripts:
        shop.turn(f"{script}; echo code >> app.py")
    shown = shop("diff")
    assert "only-on" not in shown["patch"]
    assert shown["files"] == ["app.py", "good"]


def test_a_file_that_shares_only_harmless_lines_with_an_ignored_one_is_shown(shop):
    write(shop.project / ".env", f"{SECRET}PORT=3000\nDB_PASSWORD=postgres\n")
    shop.sh("seq -f 'step %g' 9 | tee old.py > old.log")
    shop.turn("printf 'Start postgres with\\nPORT=3000\\n' > README; mv old.py new.py")
    assert shop("diff")["files"] == ["README", "good", "new.py", "old.py"]


def test_a_rebuild_with_hashed_names_is_announced_once_and_another_loss_still_is(shop):
    def build(digest):
        return f"rm -f data/app-*.js; echo code > data/app-{digest}.js"

    write(shop.project / "data/rows-20260101.csv", "rows")
    shop.sh(build("B3xk9aQz"))
    assert "app-B3xk9aQz.js" in shop.turn(build("a81c77d0"))["systemMessage"]
    assert shop.turn(build("Dq_wErTy")) == {}
    lossy = f"{build('0be4f512')}; rm data/*.csv; echo new > data/rows-20271231.csv"
    assert "take back data/rows-20260101.csv:" in shop.turn(lossy)["systemMessage"]
    assert "data/app-Dq_wErTy.js" in shop("undo")["skipped"]
