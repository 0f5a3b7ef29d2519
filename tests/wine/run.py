"""Run tests with Windows Python under Wine: `python tests/wine/run.py FOLDER [PYTEST ARGUMENTS]`.

It needs x86-64 Linux with wine, micromamba, uv and git. The first run builds Wine's prefix and the
Python in FOLDER. Git for Windows is not used: `git.exe` has this machine's git do the work.
"""

import io
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import git_relay
import random_dll

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PYTHON = "3.14"
DOORS = {"afterwit": "cli", "afterwit-hook": "hooks", "afterwit-mcp": "server"}
# Wine gives the time of a folder's last change as that of its making, so each change would make it
# another project. afterwit is told that the disk records none.
NO_BIRTH_TIMES = "from afterwit.system import birth_time\nbirth_time.birth_time = lambda path: 0\n"
TESTS = "tests/system/test_on_windows.py"


def on_windows(path):
    return "Z:" + str(path).replace("/", "\\")


def wine(folder, *command):
    """Run a Windows program with a home of its own, and return its exit status."""
    places = ("python", "python/Library/bin", "python/Scripts", "git")
    env = {
        "HOME": str(folder / "home"),
        "LANG": "C.UTF-8",
        "PATH": os.environ["PATH"],
        "WINEDEBUG": "-all",
        "WINEPATH": ";".join(on_windows(folder / place) for place in places),
        "WINEPREFIX": str(folder / "prefix"),
    }
    # Under Wine, Python starts only if its streams are pipes.
    with subprocess.Popen(
        ["wine", *command],
        cwd=ROOT,
        env=env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        process.stdin.close()
        while output := process.stdout.read1():
            sys.stdout.buffer.write(output)
            sys.stdout.flush()
    return process.returncode


def build_prefix(folder):
    (folder / "home").mkdir(parents=True, exist_ok=True)
    wine(folder, "winecfg", "-v", "win10")
    overrides = r"HKCU\Software\Wine\DllOverrides"
    wine(folder, "reg", "add", overrides, "/v", "ucrtbase", "/d", "native,builtin", "/f")
    dll = folder / "prefix/drive_c/windows/system32/bcryptprimitives.dll"
    if not dll.exists():
        dll.write_bytes(random_dll.build())


def build_python(python):
    if not (python / "python.exe").exists():
        create = ["micromamba", "create", "-qy", "-p", python, "--platform", "win-64"]
        subprocess.run([*create, "-c", "conda-forge", f"python={PYTHON}", "pip"], check=True)
    (python / "DLLs/_wmi.pyd").unlink(missing_ok=True)  # Wine 8 lacks what it calls.
    packages = python / "Lib/site-packages"
    target = ["--python-platform", "windows", "--python-version", PYTHON, "--target", packages]
    wanted = ["-e", f"{ROOT}[meaning]", "pytest", "hypothesis"]
    subprocess.run(["uv", "pip", "install", "-q", *target, *wanted], check=True)
    # uv names the source by its path on Linux.
    (packages / "afterwit-source.pth").write_text(on_windows(ROOT / "src"))
    (packages / "sitecustomize.py").write_text(NO_BIRTH_TIMES)


def write_program(python, path, source, options=""):
    """Write an `.exe` that runs Python source, as pip does for a script."""
    launcher = next(python.rglob("distlib/t64.exe")).read_bytes()
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("__main__.py", source)
    first_line = f'#!"{on_windows(python / "python.exe")}"{options}\n'
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(launcher + first_line.encode() + archive.getvalue())


def build(folder):
    build_prefix(folder)
    build_python(folder / "python")
    write_programs(folder)


def write_programs(folder):
    python = folder / "python"
    for name, door in DOORS.items():
        source = f"from afterwit.{door} import main\n"
        if door == "hooks":  # Each call of git starts a Python here.
            source += "main._DEADLINE_SECONDS = 60\n"
        source += "raise SystemExit(main.main())"
        write_program(python, python / f"Scripts/{name}.exe", source)
    write_program(python, folder / "git/git.exe", (HERE / "git_client.py").read_text(), " -S")


def main():
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    folder = Path(sys.argv[1]).resolve()
    if not (folder / "git/git.exe").exists():
        build(folder)
    boxes = folder / "boxes"
    shutil.rmtree(boxes, ignore_errors=True)
    pytest = ["-m", "pytest", "-p", "no:cacheprovider", f"--basetemp={on_windows(boxes)}"]
    with git_relay.serving(folder):
        python = on_windows(folder / "python/python.exe")
        sys.exit(wine(folder, python, *pytest, *(sys.argv[2:] or [TESTS])))


if __name__ == "__main__":
    main()
