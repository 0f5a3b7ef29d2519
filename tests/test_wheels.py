"""afterwit installs without a compiler. uv resolves it for each system, and installs nothing."""

import os
import runpy
import subprocess
from pathlib import Path

import pytest
import tomlkit
from packaging.tags import mac_platforms
from sandbox import SCRIPTS

pytestmark = pytest.mark.install
ROOT = Path(__file__).parents[1]
# Taken before any test changes HOME, where uv has its settings and its cache.
OWN_ENV = dict(os.environ)
PYTHONS = ("3.10", "3.11", "3.12", "3.13", "3.14")
WINDOWS = "x86_64-pc-windows-msvc"
INTEL_MAC = "x86_64-apple-darwin"
ARM_MAC = "aarch64-apple-darwin"
GLIBC = "x86_64-manylinux_2_28"
MUSL = "x86_64-unknown-linux-musl"
PLATFORMS = {
    WINDOWS: ["win_amd64"],
    INTEL_MAC: list(mac_platforms((13, 0), "x86_64")),
    ARM_MAC: list(mac_platforms((13, 0), "arm64")),
    GLIBC: ["manylinux_2_28_x86_64", "manylinux_2_17_x86_64"],
    MUSL: ["musllinux_1_2_x86_64"],
}


def uv_pip(*arguments):
    env = OWN_ENV | {"MACOSX_DEPLOYMENT_TARGET": "13.0"}
    command = [SCRIPTS / "uv", "pip", *arguments]
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    assert done.returncode == 0, f"{arguments}: {done.stderr}"
    return done.stderr


def wheels_for(system, python):
    return ["--only-binary=:all:", "--python-platform", system, "--python-version", python]


def runtime_on(system):
    """Return the requirements that the build adds on a machine of that kind."""
    runtime_for = runpy.run_path(ROOT / "hatch_build.py")["runtime_for"]
    project = tomlkit.parse((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    lines = runtime_for(PLATFORMS[system], project["optional-dependencies"]["meaning"])
    return "\n".join(lines).replace("platform_version != ''", "os_name != ''")


def test_what_an_installer_chooses_has_wheels_for_every_system(tmp_path):
    without = []
    for system in PLATFORMS:
        added, chosen = tmp_path / f"{system}.in", tmp_path / f"pylock.{system}.toml"
        added.write_text(runtime_on(system))
        # An installer takes the newest version, even where only an older one has a wheel.
        universal = ["--universal", "--python-version", PYTHONS[0]]
        uv_pip("compile", "pyproject.toml", added, *universal, "-o", chosen)
        install = ["install", "--dry-run", "--offline", "--target", tmp_path / "none", "-r", chosen]
        for python in PYTHONS:
            plan = uv_pip(*install, *wheels_for(system, python))
            if "onnxruntime" not in plan:
                without.append((system, python))
    on_musl = [(MUSL, python) for python in PYTHONS]
    assert without == [(INTEL_MAC, "3.14"), (ARM_MAC, "3.14"), *on_musl]
