"""Undo on a disk that ignores case and Unicode form, as a Mac's does."""

import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest
from sandbox import eventually, exactly, tree, write

pytestmark = pytest.mark.mount
DISK = Path(__file__).parents[1] / "harness/caseless_disk.py"
COMPOSED = unicodedata.normalize("NFC", "café.txt")
DECOMPOSED = unicodedata.normalize("NFD", "café.txt")


@pytest.fixture(params=["project alone", "store too"])
def mac(request, aw):
    mount = aw.folder("disk")
    command = [sys.executable, DISK, aw.folder("backing"), mount]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as disk:
        eventually(lambda: mount.is_mount() or disk.poll() is not None)
        if not mount.is_mount():
            complaint = disk.stderr.read()
            assert "fuse:" in complaint or "fusermount" in complaint, complaint
            pytest.skip(f"FUSE cannot be mounted here: {complaint}")
        try:
            aw.project = aw.repository("disk/shop")
            aw("config", "code.index", "off")
            aw.run("run", "--", "true")
            if request.param == "store too":  # What `git init` finds out on such a disk.
                aw.git(aw.store, "config", "core.ignoreCase", "true")
            yield aw
        finally:
            disk.terminate()


def rename(old, new):
    return f"mv {old} moving; mv moving {new}"


def test_renames_in_spelling_alone_are_undone_and_redone_exactly(mac):
    for name in ("button.tsx", COMPOSED, "edited.py", "src/deep/a", ".env"):
        write(mac.project / name, f"only copy of {name}\n")
    write(mac.project / ".gitignore", ".env\n.ENV\n")
    before = exactly(mac.project)
    renames = [
        rename("button.tsx", "Button.tsx"),
        rename(COMPOSED, DECOMPOSED),
        rename("edited.py", "Edited.py"),
        rename("src", "Src"),
        rename(".env", ".ENV"),
    ]
    mac.turn("; ".join([*renames, "echo more >> Edited.py"]))
    after = exactly(mac.project)
    mac("undo")
    assert exactly(mac.project) == before
    mac("redo")
    assert exactly(mac.project) == after
    mac("undo", "--", "Button.tsx")
    assert tree(mac.project)["button.tsx"] == b"only copy of button.tsx\n"


def test_a_respelled_folder_goes_back_with_what_the_user_has_put_in_it(mac):
    write(mac.project / "src/a", "a\n")
    mac.turn(rename("src", "Src"))
    write(mac.project / "Src/mine", "mine\n")
    mac.turn("mv Src/a Src/A.tmp; mv Src/A.tmp Src/A")
    mac("undo", "--to", mac("checkpoints")[1]["id"])
    assert tree(mac.project) == {"src/a": b"a\n", "src/mine": b"mine\n"}


def test_the_users_file_of_another_spelling_is_never_overwritten(mac):
    write(mac.project / "readme", "old\n")
    mac.turn("rm readme")
    write(mac.project / "README", "mine\n")
    assert mac.refused("undo")["error"] == "clash"
    assert "README" in mac("undo", "--force")["skipped"]["readme"]
    assert tree(mac.project) == {"README": b"mine\n"}
