"""Programs come from PATH, and never from the project."""

import os
import sys

import pytest
from sandbox import write

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="It plants a script for sh.")


def plant(aw, name):
    """Put a program into the project, and return the file that it makes if it is run."""
    mark = aw.root / f"{name} ran"
    write(aw.project / name, f"#!/bin/sh\n: > '{mark}'\n").chmod(0o755)
    return mark


@posix_only
@pytest.mark.parametrize("entry", [".", "", "../shop"])
def test_a_git_in_the_project_is_not_run(aw, entry):
    mark = plant(aw, "git")
    env = {"PATH": entry + os.pathsep + aw.env["PATH"]}
    aw("retain", "Deploys go out on Fridays", env=env)
    assert not mark.exists()


@posix_only
def test_run_takes_a_program_from_the_project_only_by_its_path(aw):
    mark = plant(aw, "build")
    env = {"PATH": "." + os.pathsep + aw.env["PATH"]}
    assert aw.run("run", "--", "build", env=env).returncode == 127
    assert not mark.exists()
    assert aw.run("run", "--", "./build", env=env).returncode == 0
    assert mark.exists()
