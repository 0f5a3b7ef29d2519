"""afterwit installs without a compiler. uv resolves it for each system, and installs nothing."""

import os
import subprocess
from pathlib import Path

import pytest
import tomlkit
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


def uv_pip(*arguments, stdin=""):
    env = OWN_ENV | {"MACOSX_DEPLOYMENT_TARGET": "13.0"}
    command = [SCRIPTS / "uv", "pip", *arguments]
    done = subprocess.run(command, cwd=ROOT, env=env, input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, f"{arguments}: {done.stderr}"
    return done.stdout


def wheels_for(system, python):
    return ["--only-binary=:all:", "--python-platform", system, "--python-version", python]


def test_what_an_installer_chooses_has_wheels_for_every_system(tmp_path):
    # An installer takes the newest version, even where only an older one has a wheel.
    chosen = tmp_path / "pylock.toml"
    uv_pip("compile", "pyproject.toml", "--universal", "--python-version", PYTHONS[0], "-o", chosen)
    install = ["install", "--dry-run", "--offline", "--target", tmp_path / "none", "-r", chosen]
    for system in (WINDOWS, INTEL_MAC, ARM_MAC, GLIBC, MUSL):
        for python in PYTHONS:
            uv_pip(*install, *wheels_for(system, python))


def test_the_step_that_doctor_advises_brings_the_models_runtime():
    project = tomlkit.parse((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    (runtime,) = (line for line in project["optional-dependencies"]["meaning"] if "onnx" in line)
    for system in (WINDOWS, INTEL_MAC, ARM_MAC, GLIBC):
        chosen = uv_pip("compile", "-", "--no-deps", *wheels_for(system, "3.13"), stdin=runtime)
        assert "onnxruntime==" in chosen
