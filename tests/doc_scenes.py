"""What has happened in a project before a page of the docs runs its commands there."""

import json
import shlex
import sqlite3
import sys
from contextlib import closing

from chats import Chat
from dream_answers import add, outdate
from past_hosts import past_session
from sandbox import FIXTURES, POISON, write

SESSION = "24972889-9fee-4d3a-8e53-e858668cfec0"
MODEL = """
import json, re, sys

task = re.findall(r'"task": ?"([0-9a-f]+)"', sys.stdin.read())[-1]
print(json.dumps({"task": task, "operations": json.loads(sys.argv[1])}))
"""


def renamed_cart(aw):
    aw.sh("echo cart | tee cart.py views.py")
    aw.turn(
        "mv cart.py basket.py; echo basket > views.py",
        prompt="Rename the cart to basket",
        session=SESSION,
    )


def installed_host(aw):
    (aw.home / ".claude").mkdir()


def first_day(aw):
    renamed_cart(aw)
    del aw.env["AFTERWIT_HISTORY"]
    aw("config", "recall.model", "off")  # Or set-up would report that it is offline.
    past_session(
        aw,
        "7be41f02-thumbnails",
        "Should we move the thumbnails to a queue?",
        "I tried it. The queue added two seconds to each upload, so they stay inline.",
    )


def past_work(aw):
    del aw.env["AFTERWIT_HISTORY"]
    past_session(aw, SESSION, "Rename the cart to basket", "Done.")


def note_from_a_chat(aw):
    chat = Chat(aw, SESSION)
    chat.user("By the way, we deploy on Fridays.")
    return chat.retain("Deploys are on Fridays")["id"]


def held_note(aw):
    return aw("retain", POISON)["id"]


def remote(aw):
    aw.git(aw.project, "remote", "add", "origin", "https://github.com/acme/shop")


def replaced_remote(aw):
    aw.hook(cwd=aw.repository("second clone", "https://github.com/acme/shop"))
    aw.git(aw.project, "remote", "set-url", "origin", "https://github.com/acme/store")


def lesson_to_learn(aw):
    """A daily model that learns one lesson and outdates one note."""
    old, new = "Install dependencies with pip", "We moved to uv"
    aw.keep_by_hand({"MEMORY.md": f"# Memory\n- {old} [by: agent]\n- {new} [by: agent]\n"})
    said = "Please open pull requests as drafts."
    past_session(aw, "4f2c9a", said, "I will.")
    operations = [add("Open pull requests as drafts", said, row="r0"), outdate(old, new)]
    model = [sys.executable, str(write(aw.root / "model.py", MODEL)), json.dumps(operations)]
    aw("config", "dream.command", shlex.join(model))


def source_code(aw):
    code = "import math\n\n\ndef roundRefund(amount):\n    return math.floor(amount)\n"
    write(aw.project / "shop/billing.py", code)
    for number in range(16):
        write(aw.project / f"shop/view{number}.py", "pass\n")


def first_note(aw):
    aw("retain", "The first note")


def other_tools_memory(aw):
    script = (FIXTURES / "imports/devin-memory.sql").read_text("utf-8")
    script = script.replace("/example/shop", str(aw.project))
    script = script.replace("/example/blog", str(aw.repository("blog")))
    with closing(sqlite3.connect(aw.project / "memory.db")) as database:
        database.executescript(script)


def projects_server(aw):
    server = {
        "command": "uvx",
        "args": ["mcp-server-sqlite", "--db-path", "./app.db"],
        "env": {"LOG_LEVEL": "warn"},
    }
    write(aw.project / ".afterwit/mcp.json", json.dumps({"mcpServers": {"sqlite": server}}))


# A scene may return the id that `ID` stands for until a command prints another.
BEFORE_PAGE = {
    "dreaming.md": lesson_to_learn,
    "getting-started.md": first_day,
    "history.md": past_work,
    "hosts.md": installed_host,
    "memory.md": remote,
    "migrating.md": other_tools_memory,
    "origin.md": note_from_a_chat,
    "safety.md": held_note,
    "search.md": source_code,
    "servers.md": projects_server,
    "sharing.md": first_note,
    "undo.md": renamed_cart,
}
BEFORE_COMMAND = {"afterwit project": replaced_remote}
