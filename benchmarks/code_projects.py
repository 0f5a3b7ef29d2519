"""What the benchmarks of code search share: real projects, and the versions to compare."""

import io
import json
import os
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from bench import Machine
from stdio_client import Client, connected

REPOSITORY = Path(__file__).parents[1]
RELEASE = "995bb4b"  # Version 0.2.0.
ENVIRONMENT = dict(os.environ)  # With the real home, where pip has its settings.


class Version(NamedTuple):
    name: str
    source: Path  # The folder that holds the package `afterwit`.

    def command(self, module: str = "cli") -> list[str]:
        start = f"from afterwit.{module}.main import main; sys.exit(main())"
        return [sys.executable, "-c", f"import sys; sys.path[0] = {str(self.source)!r}; {start}"]

    def home(self, box: Machine) -> Machine:
        """Return the machine with a home of this version's own."""
        home = box.home / self.name
        home.mkdir(exist_ok=True)
        return box._replace(home=home)

    @contextmanager
    def server(self, box: Machine) -> Iterator[Client]:
        own = self.home(box)
        own.run([*self.command(), "index"])  # A first build may outlast a tool's call.
        with connected(own, *self.command("server")) as client:
            yield client


THIS = Version("afterwit", REPOSITORY / "src")


def versions(folder: Path) -> list[Version]:
    """Return this version, and 0.2.0 if the repository's history has it. Both are compiled."""
    found = [THIS]
    command = ["git", "archive", "--format=zip", RELEASE, "src"]
    archive = subprocess.run(command, cwd=REPOSITORY, capture_output=True)
    if archive.returncode:
        print(f"Git has no commit {RELEASE} here, so 0.2.0 is left out.\n")
    else:
        zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(folder)
        found.append(Version("0.2.0", folder / "src"))
    for version in found:
        subprocess.run([sys.executable, "-m", "compileall", "-q", version.source], check=True)
    return found


def search_code(client: Client, **arguments: object) -> list[dict]:
    """Return the tool's results, without the notices that may follow them."""
    reply = client.request("tools/call", {"name": "search_code", "arguments": arguments})
    return json.loads(reply["content"][0]["text"])


def unpacked(package: str, box: Machine, sources: Path | None) -> Machine:
    """Return the machine with a source package, such as `Django-3.2`, as its project."""
    root = box.project / package
    if root.exists():
        return box._replace(project=root)
    if sources:
        shutil.copytree(sources / package, root, ignore=shutil.ignore_patterns(".agent"))
    else:
        name, _, version = package.rpartition("-")
        pip = [shutil.which("pip") or "pip", "download", "--quiet", "--no-deps"]
        options = ["--no-binary", name, "--dest", str(box.project)]
        subprocess.run([*pip, *options, f"{name}=={version}"], check=True, env=ENVIRONMENT)
        shutil.unpack_archive(box.project / f"{package}.tar.gz", box.project)
    return box._replace(project=root)


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(cells)} |")
    print(flush=True)
