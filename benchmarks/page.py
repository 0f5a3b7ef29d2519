"""How long the page takes to answer as the memory grows.

Usage: python benchmarks/page.py [ENTRIES ...]
"""

import statistics
import subprocess
import sys
import time
from urllib.request import ProxyHandler, build_opener

from bench import describe, machine
from made_up_notes import Writer, fill_drive

PAGES = {
    "Memories": "/?",
    "Page 100": "/?page=100&",
    "Search": "/?q=build+cache&",
    "Review": "/review?",
}


def milliseconds(url: str) -> float:
    began = time.perf_counter()
    build_opener(ProxyHandler({})).open(url).read()
    return (time.perf_counter() - began) * 1000


def measure(entries: int) -> None:
    with machine() as box:
        box.git("init", "-q")
        box.git("remote", "add", "origin", "https://example.com/acme/shop")
        fill_drive(
            drive := box.home / "agent-memory", Writer().notes(entries), "example.com/acme/shop"
        )
        box.git("init", "-q", cwd=drive)
        box.run(["afterwit", "prime"])
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(
            ["afterwit", "ui", "--no-open"], cwd=box.project, env=box.env, text=True, **pipes
        ) as ui:
            try:
                url = ui.stdout.readline().strip()
                times = [
                    statistics.median(milliseconds(url.replace("/?", path)) for _ in range(5))
                    for path in PAGES.values()
                ]
            finally:
                ui.terminate()
        print(f"| {entries:,} | {' | '.join(f'{each:.0f} ms' for each in times)} |")


if __name__ == "__main__":
    print(f"{describe()}\n\n| Entries | {' | '.join(PAGES)} |\n{'|---:' * (len(PAGES) + 1)}|")
    for count in sys.argv[1:] or ["10000", "100000"]:
        measure(int(count))
