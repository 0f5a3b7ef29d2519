"""Runs a server, and leaves none of its processes behind if it crashes or the gateway is killed.

It is run as a script, by a bare Python, as the leader of a process group. On Windows the SDK's job
object does this instead.
"""

import os
import signal
import subprocess
import sys
import threading
import time

_STDIN = 0
_STDOUT = 1
_STDERR = 2
_SECONDS_BEFORE_KILL = 0.3


def main(gateway_pid: int, command: list[str]) -> None:
    """Run the command until it or the gateway ends, then kill the whole process group."""
    server = subprocess.Popen(command)
    # Only after the start, or the server would inherit this.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    # Close our copies, so that the gateway sees the end of the server's output.
    os.close(_STDIN)
    os.close(_STDOUT)

    waiter = threading.Thread(target=server.wait, daemon=True)
    waiter.start()
    while waiter.is_alive() and os.getppid() == gateway_pid:
        waiter.join(0.5)
    try:
        if server.returncode:
            os.write(_STDERR, b"\nIt exited with status %d.\n" % server.returncode)
    finally:
        os.close(_STDERR)
        os.killpg(0, signal.SIGTERM)
        time.sleep(_SECONDS_BEFORE_KILL)
        os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
