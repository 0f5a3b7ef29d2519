"""What other systems need, as far as any system can show it."""

import os
import shutil
import sys

import pytest
from sandbox import write

IMPOSSIBLE_ON_WINDOWS = ["aux.md", "notes/COM1.old.md", "nul/a.md", "a./b.md", "a /b.md"]


@pytest.mark.parametrize("name", IMPOSSIBLE_ON_WINDOWS)
def test_no_file_is_made_that_windows_could_not_have(aw, name):
    assert aw.refused("retain", "Deploys go out on Fridays", "--file", name)["error"] == "bad_input"


@pytest.mark.skipif(sys.platform == "win32", reason="There can be no such file.")
def test_such_a_file_still_takes_notes_if_it_is_there(aw):
    aw.keep_by_hand({"aux.md": "- Prices are in integer cents\n"})
    aw("retain", "Deploys go out on Fridays", "--file", "aux.md")
    aw("retain", "The cache is flushed hourly", "--file", "auxiliary.md")
    assert "Fridays" in (aw.drive / "aux.md").read_text()


@pytest.mark.skipif(sys.platform == "win32", reason="Its git is a script for sh.")
@pytest.mark.parametrize(
    ("version", "is_enough"),
    [("2.9.5", False), ("2.24.3 (Apple Git-128)", False), ("2.28.0", True), ("3.0.0", True)],
)
def test_doctor_checks_the_version_of_git(aw, version, is_enough):
    script = f"""#!/bin/sh
        case "$*" in *--version) echo "git version {version}";; *) exec '{shutil.which("git")}' "$@";; esac
    """  # noqa: E501
    git = write(aw.root / "old/git", script)
    git.chmod(0o755)
    done = aw.run("doctor", env={"PATH": f"{git.parent}{os.pathsep}{aw.env['PATH']}"})
    assert ("Install git 2.28 or newer" not in done.stdout) == is_enough
    assert (done.returncode == 0) == is_enough
