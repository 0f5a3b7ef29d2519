from sandbox import tree, write


def test_diff_covers_a_session_longer_than_what_is_kept_and_git_applies_it(anywhere):
    aw = anywhere
    aw("config", "checkpoints.keep", "2")
    write(
        aw.home / ".gitconfig", "[diff]\nnoprefix = true\nexternal = false\n[color]\nui = always\n"
    )
    aw.sh("seq 20 > old; printf 'a\\r\\n' > crlf")
    aw.turn("echo other > other", session="earlier")
    start = tree(aw.project)
    for script in (
        "printf '\\0\\377' > bin",
        "mv old größe",
        "printf '\\351\\r\\n' >> crlf",
        "echo a > a",
        "echo b >> a",
    ):
        aw.turn(script)
    assert len(aw("checkpoints")) == 2
    assert "4 files changed" in aw.run("diff", "--stat").stdout
    aw.sh("afterwit diff | git apply --reverse")
    assert tree(aw.project) == start


def test_diff_leaves_out_the_users_edits_and_the_turns_that_were_undone(aw):
    aw.sh("seq 30 > a")
    aw.turn("sed -i s/^1$/first/ a")
    aw.sh("sed -i s/^15$/mine/ a; echo mine > b")
    aw.turn("sed -i s/^30$/second/ a")
    aw.turn("echo undone > c")
    aw("undo")
    assert [line for line in aw("diff")["patch"].splitlines()[4:] if line[0] == "+"] == [
        "+first",
        "+second",
    ]
    assert "first" not in aw("diff", aw("checkpoints")[0]["id"])["patch"]


def test_with_no_turns_there_is_nothing_to_show_and_no_store_is_made(aw):
    assert (aw("checkpoints"), aw.run("diff").stdout) == ([], "")
    assert [aw.refused(command)["error"] for command in ("undo", "redo")] == ["nothing_to_do"] * 2
    assert not (aw.home / ".afterwit/checkpoints").exists()
