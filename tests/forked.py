"""Running afterwit's programs in forks of a process that has imported them already.

Each run is a process of its own, with its own folder, environment and streams. It only saves
Python's start and the compiling of patterns, which are most of a short command.
`pytest --fresh-processes` does without it.
"""

import ast
import atexit
import gc
import importlib
import json
import os
import pkgutil
import re
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from contextlib import ExitStack
from importlib.metadata import entry_points
from pathlib import Path

import fork_coverage

PROGRAMS = ("afterwit", "afterwit-hook")
# These load numpy, which starts threads, or the MCP SDK, which slows each fork, or are scripts.
NOT_PRELOADED = (
    "__main__",
    "worker",
    "gateway",
    "server",
    "web",
    "embedder",
    "similarity",
    "semantic",
    "download",
)
IMPORTED_LATE = ("ctypes", "encodings.utf_8_sig", "tomlkit")
TIMEOUT = 120
COVERAGE_VARIABLES = ("COVERAGE_PROCESS_START", "COVERAGE_FILE")


class ForkServers:
    """One server for `afterwit servers`, which has the MCP SDK loaded, and one for the rest."""

    def __init__(self):
        self._plain = ForkServer()
        self._with_the_sdk = ForkServer("afterwit.gateway.router")

    def run(self, command, **options):
        server = self._with_the_sdk if command[1:2] == ["servers"] else self._plain
        return server.run(command, **options)

    def close(self):
        self._plain.close()
        self._with_the_sdk.close()


class ForkServer:
    def __init__(self, *more_modules):
        self._more_modules = more_modules
        self._lock = threading.Lock()
        self._requests = None
        self._process = None

    def run(self, command, *, cwd, env, stdin):
        """Run a program to its end, as `subprocess.run` does."""
        with ExitStack() as stack:
            streams = [stack.enter_context(tempfile.TemporaryFile()) for _ in range(3)]
            streams[0].write(stdin.encode(errors="surrogateescape"))
            streams[0].seek(0)
            ours, theirs = map(stack.enter_context, socket.socketpair())
            self._send([each.fileno() for each in (theirs, *streams)])
            theirs.close()
            ours.sendall(json.dumps([command, str(cwd), env]).encode() + b"\n")
            status = int(ours.recv(16))
            return subprocess.CompletedProcess(command, status, *map(text_of, streams[1:]))

    def close(self):
        """Stop the server, and wait until it has saved the coverage."""
        if self._process:
            self._requests.shutdown(socket.SHUT_WR)
            self._process.wait()

    def _send(self, descriptors):
        with self._lock:
            if not self._requests:
                self._requests, theirs = socket.socketpair()
                kept = {
                    name: os.environ[name]
                    for name in ("LD_LIBRARY_PATH", *COVERAGE_VARIABLES)
                    if name in os.environ
                }
                with theirs:
                    env = {"LANG": "C.UTF-8", "HOME": os.devnull, **kept}
                    command = [sys.executable, __file__, *self._more_modules]
                    self._process = subprocess.Popen(command, stdin=theirs, env=env)
            socket.send_fds(self._requests, [b"."], descriptors)


def text_of(stream):
    stream.seek(0)
    return stream.read().decode(errors="surrogateescape").replace("\r\n", "\n")


def preload():
    """Import and compile what the programs would, and return the main function of each."""
    from markdown_it import MarkdownIt

    import afterwit

    def import_below(package):
        for found in pkgutil.iter_modules(package.__path__):
            if found.name not in NOT_PRELOADED:
                module = importlib.import_module(f"{package.__name__}.{found.name}")
                if found.ispkg:
                    import_below(module)

    sys.path.pop(0)
    re._MAXCACHE = 10_000  # The usual 512 would not keep all that is compiled here.
    import_below(afterwit)
    for name in IMPORTED_LATE:
        importlib.import_module(name)
    MarkdownIt().parse("A note")
    compile_the_gate()
    compile_inline_patterns(Path(afterwit.__file__).parent)
    compile_deferred_patterns()
    scripts = entry_points(group="console_scripts")
    return {name: scripts[name].load() for name in PROGRAMS}


def compile_the_gate():
    """Compile each rule, which a command does only when a text has one of its cues."""
    from afterwit.screen.gate import screen
    from afterwit.screen.instructions import RULES
    from afterwit.screen.rule import Reading
    from afterwit.screen.secret_patterns import SECRET_PATTERNS

    screen("Deploys go out on Fridays")
    for rule in RULES:
        rule.matches(Reading.of(""))
    for secret in SECRET_PATTERNS:
        re.compile(secret.pattern)


def compile_inline_patterns(package):
    """Put the pattern of each call such as `re.sub("…", …)` into the cache of `re`."""
    call = re.compile(r"""\bre\.(?!compile|escape)\w+\(\s*(r?"(?:[^"\\\n]|\\.)+"),""")
    for source in package.rglob("*.py"):
        for literal in call.findall(source.read_text(encoding="utf-8")):
            re.compile(ast.literal_eval(literal))


def compile_deferred_patterns():
    """Put those into the cache of `re` too."""
    from afterwit.system.patterns import deferred

    kind = type(deferred(""))
    for pattern in [each for each in gc.get_objects() if type(each) is kind]:
        pattern.search("")


def serve(more_modules):
    mains = preload()
    for name in more_modules:
        importlib.import_module(name)
    requests = socket.socket(fileno=os.dup(0))
    with fork_coverage.gathered():
        gc.freeze()
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        while descriptors := socket.recv_fds(requests, 1, 4)[1]:
            if not os.fork():
                requests.close()
                supervise(mains, *descriptors)
            for descriptor in descriptors:
                os.close(descriptor)


def supervise(mains, channel, *streams):
    """Run one program in a child, and report its exit status."""
    import posix

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    connection = socket.socket(fileno=channel)
    request = json.loads(connection.makefile("rb").readline())
    child = os.fork()
    if not child:
        become(mains, streams, *request)
    _, status = os.waitpid(child, 0)
    connection.sendall(b"%d" % os.waitstatus_to_exitcode(status))
    posix._exit(0)  # Coverage patches `os._exit` to save, and this process has nothing to save.


def become(mains, streams, command, cwd, env):
    status = 0
    try:
        for number, descriptor in enumerate(streams):
            os.dup2(descriptor, number)
        signal.alarm(TIMEOUT)
        os.chdir(cwd)
        os.environ.clear()
        os.environ.update(env)
        time.tzset()
        sys.argv = command
        mains[command[0]]()
    except SystemExit as leaving:
        status = leaving.code or 0
    except BaseException:
        traceback.print_exc()
        status = 1
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


if __name__ == "__main__":
    serve(sys.argv[1:])
