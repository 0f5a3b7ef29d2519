"""Putting one question to the model that the user has named: an OpenAI-compatible endpoint, or a command."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import urllib.request
from concurrent.futures import Future
from concurrent.futures import TimeoutError as Late
from contextlib import suppress
from http.client import HTTPException

from afterwit import background
from afterwit.errors import BadModel
from afterwit.settings import DreamOptions

KEY_VARIABLE = "AFTERWIT_DREAM_API_KEY"
_CLAUDE = ("claude", "-p", "--tools", "", "--strict-mcp-config", "--safe-mode", "--no-session-persistence")
_LONGEST_ANSWER = 1_000_000


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """The notes and the key go to the address that was named, and no other."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def ask(options: DreamOptions, instructions: str, question: str) -> object:
    """The JSON of its answer."""
    try:
        if options.command == "claude":
            model = ("--model", options.model) if options.model else ()
            command = [*_CLAUDE, *model, "--system-prompt", instructions, "--output-format", "json"]
            text = json.loads(_run(command, question, options.seconds))["result"]
        elif options.command:
            text = _run(shlex.split(options.command), f"{instructions}\n\n{question}", options.seconds)
        else:
            text = _within(options, instructions, question)
        # Models like to put a fence or a sentence around it.
        return json.loads(text[text.index("{") : text.rindex("}") + 1])
    except (Late, subprocess.TimeoutExpired, TimeoutError):
        raise BadModel(f"The model gave no answer in {options.seconds} seconds.") from None
    except (OSError, HTTPException) as error:
        raise BadModel(f"The model could not be asked: {error}.") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise BadModel("The model's answer is not the JSON that it was asked for.") from None


def _within(options: DreamOptions, instructions: str, question: str) -> str:
    """A socket's timeout would let a server that drips its answer take for ever."""
    answer: Future[str] = Future()

    def work() -> None:
        try:
            answer.set_result(_post(options, instructions, question))
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return answer.result(options.seconds)


def _post(options: DreamOptions, instructions: str, question: str) -> str:
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": question}]
    key = os.environ.get(KEY_VARIABLE, "").strip()
    request = urllib.request.Request(
        options.url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions",
        json.dumps({"model": options.model, "messages": messages}).encode(),
        {"Content-Type": "application/json", **({"Authorization": f"Bearer {key}"} if key else {})},
    )
    with urllib.request.build_opener(_NoRedirects).open(request, timeout=options.seconds) as response:
        return str(json.loads(response.read(_LONGEST_ANSWER))["choices"][0]["message"]["content"])


def _run(command: list[str], stdin: str, seconds: int) -> str:
    """In an empty folder, where an agent finds no project's settings; and so that no hook of ours answers it."""
    env = {name: value for name, value in os.environ.items() if name != "CLAUDECODE"} | {background.NESTED: "1"}
    program = [shutil.which(command[0]) or command[0], *command[1:]]
    pipe = subprocess.PIPE
    with (
        tempfile.TemporaryDirectory() as empty,
        subprocess.Popen(
            program, cwd=empty, env=env, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        ) as run,
    ):
        try:
            output, complaint = run.communicate(stdin.encode(errors="replace"), seconds)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                run.kill() if sys.platform == "win32" else os.killpg(run.pid, signal.SIGKILL)
    if run.returncode:
        raise OSError(
            f"{command[0]} exited with {run.returncode}: {(complaint or output).decode(errors='replace')[-200:]}"
        )
    return output[:_LONGEST_ANSWER].decode(errors="replace")
