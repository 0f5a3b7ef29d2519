"""Runs a server, and leaves none of its processes behind: not when it crashes, nor when the gateway is killed.

It is run as a script, by a bare Python, as the leader of a process group. On Windows the SDK's job object does this.
"""

import os
import signal
import subprocess
import sys
import threading
import time

_GRACE = 0.3


def main(gateway: int, command: list[str]) -> None:
    server = subprocess.Popen(command)
    signal.signal(
        signal.SIGTERM, signal.SIG_IGN
    )  # After the start, or the server would inherit that.
    for stream in (0, 1):  # So that the gateway sees the end of the server's output.
        os.close(stream)
    waiting = threading.Thread(target=server.wait, daemon=True)
    waiting.start()
    while waiting.is_alive() and os.getppid() == gateway:
        waiting.join(0.5)
    try:
        if server.returncode:
            os.write(2, b"\nIt exited with status %d.\n" % server.returncode)
    finally:
        os.close(2)
        os.killpg(0, signal.SIGTERM)
        time.sleep(_GRACE)
        os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
