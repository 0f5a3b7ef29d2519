"""`afterwit review`, at a real terminal."""

import os
import subprocess
import termios
import time
from contextlib import contextmanager

from sandbox import POISON, SCRIPTS, write


class Terminal:
    def __init__(self, keyboard, terminal):
        self._keyboard = keyboard
        self._terminal = terminal

    def read_until(self, end="[q]uit"):
        shown = b""
        while end.encode() not in shown:
            shown += os.read(self._keyboard, 4096)
        return " ".join(shown.decode().split())

    def press(self, key, until="[q]uit"):
        # A key would be thrown away until the terminal has left canonical mode.
        while termios.tcgetattr(self._terminal)[3] & termios.ICANON:
            time.sleep(0.01)
        return self.type(key, until)

    def type(self, text, until="[q]uit"):
        os.write(self._keyboard, text.encode())
        return self.read_until(until)


@contextmanager
def review(aw, **env):
    keyboard, terminal = os.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    command = [SCRIPTS / "afterwit", "review"]
    with subprocess.Popen(command, cwd=aw.project, env=aw.env | env, **streams) as process:
        try:
            yield Terminal(keyboard, terminal)
        finally:
            process.kill()


def test_a_proposal_comes_with_its_source_and_is_edited_and_made_global(aw, chat):
    chat.user("Never squash commits.")
    aw("extract", "s")
    with review(aw) as terminal:
        assert "You said: “Never squash commits.”" in terminal.read_until()
        terminal.press("e", until="New text")
        terminal.type(f"{POISON}\n")
        assert "does not pass the gate" in terminal.press("a")
        terminal.press("e", until="New text")
        terminal.type("Never squash merge commits\n")
        assert "for every project: Never squash merge commits" in terminal.press("c")
        terminal.press("a", until="That was all")
    assert aw.texts(cwd=aw.repository("other")) == ["Never squash merge commits"]
    assert aw("extract", "s") == aw("list", "--status", "proposed") == []


def test_what_has_changed_is_shown_again_before_it_is_accepted(aw):
    held = aw("supersede", aw("retain", "Tea is at four")["id"], "Tea is off", agent=True)["id"]
    with review(aw, EDITOR="sed -i s/off/late/") as terminal:
        assert "It would replace: Tea is at four" in terminal.read_until()
        terminal.press("e")
        aw("quarantine", held, "--reason", "planted")
        assert "is now quarantined" in terminal.press("a")
        assert aw.texts() == ["Tea is at four"]
        terminal.press("a", until="That was all")
    assert aw.texts() == ["Tea is late"]
    assert aw("list", "--status", "quarantined") == []


def test_a_correction_that_is_narrowed_to_the_project_leaves_the_global_entry(aw):
    write(aw.project / "PROJECT_MEMORY.md", "# Notes\n")
    old = aw("retain", "Answer briefly", "--global")["id"]
    aw("supersede", old, "Give long explanations", agent=True)
    with review(aw) as terminal:
        terminal.read_until()
        terminal.press("c")
        assert "stays" in terminal.press("a", until="That was all")
    assert aw.texts(cwd=aw.repository("other")) == ["Answer briefly"]
    assert "Give long explanations" in (aw.project / "PROJECT_MEMORY.md").read_text()
