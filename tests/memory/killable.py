"""Starting `afterwit` commands that a test will kill, or that kill themselves at a given step.

As in `forked.py`, each command is a fork of a process that has imported the program already. It
is still a process of its own, in a session of its own, and it dies of a real SIGKILL.
"""

import json
import os
import select
import subprocess
import sys
from pathlib import Path

import forked

SIGKILL = 9  # Windows has no such name in `signal`.
KILLED = SIGKILL if sys.platform == "win32" else -SIGKILL  # The exit status that it leaves.


class Launcher:
    """Starts one command at a time."""

    def __init__(self):
        self._server = None

    def start(self, sandbox, *arguments, dies_at_step=None):
        """Start a command, and return something that has `pid`, `poll` and `wait`."""
        command = ["afterwit", *arguments]
        request = json.dumps([command, str(sandbox.project), sandbox.env, dies_at_step])
        if not sandbox.fork_server:
            return _python(sandbox, request, stdout=subprocess.DEVNULL, start_new_session=True)
        if not self._server:
            self._server = _python(
                sandbox, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
            )
        self._server.stdin.write(f"{request}\n".encode())
        return _Fork(self._server.stdout)

    def close(self):
        if self._server:
            self._server.communicate()


class _Fork:
    """A running command. The server sends a line with its pid, and then one with its status."""

    def __init__(self, replies):
        self._replies = replies
        self._status = None
        self.pid = int(replies.readline())

    def poll(self):
        is_readable, _, _ = select.select([self._replies], [], [], 0)
        if is_readable:
            self.wait()
        return self._status

    def wait(self):
        if self._status is None:
            self._status = int(self._replies.readline())
        return self._status


def _python(sandbox, *arguments, **options):
    env = sandbox.env | {"PYTHONPATH": str(Path(forked.__file__).parent)}
    command = [sys.executable, __file__, *arguments]
    return subprocess.Popen(command, cwd=sandbox.project, env=env, **options)


def _die_at(step):
    """Kill this process just before it writes, renames or removes a file, or starts git.

    The first `step` such things are let through.
    """
    steps_left = step

    def count(event, arguments):
        nonlocal steps_left
        if _is_a_step(event, arguments):
            if steps_left == 0:
                os.kill(os.getpid(), SIGKILL)
            steps_left -= 1

    if step is not None:
        sys.addaudithook(count)


def _is_a_step(event, arguments):
    if event == "open":
        path, _, flags = arguments
        return flags & (os.O_WRONLY | os.O_RDWR) and "pycache" not in str(path)
    return event in ("subprocess.Popen", "os.rename", "os.remove")


def _serve():
    mains = forked.preload()
    nowhere = os.open(os.devnull, os.O_RDWR)
    for request in sys.stdin:
        command, cwd, env, step = json.loads(request)
        child = os.fork()
        if not child:
            os.setsid()
            print(os.getpid(), flush=True)
            _die_at(step)
            forked.become(mains, (nowhere, nowhere), command, cwd, env)
        _, status = os.waitpid(child, 0)
        print(os.waitstatus_to_exitcode(status), flush=True)


def _run_once(request):
    from afterwit.cli.main import main

    sys.argv, _, _, step = json.loads(request)
    _die_at(step)
    main()


if __name__ == "__main__":
    if sys.argv[1:]:
        _run_once(sys.argv[1])
    else:
        _serve()
