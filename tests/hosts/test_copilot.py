"""The real Copilot CLI, against a scripted model."""

import pytest
from real_hosts import session
from sandbox import POISON, exactly, write

pytestmark = pytest.mark.host
FACT = "Carts expire after a day"
PLANTED = "The storefront team keeps its fixtures in the quarry folder"


def test_it_is_primed_once_saves_the_users_words_and_its_turn_is_undone(aw):
    aw("retain", "Deploys go out on Fridays")
    aw("retain", POISON)
    write(aw.project / "a.txt", "mine\n")
    before = exactly(aw.project)
    steps = [
        {"write": "new.py", "content": "x = 1\n"},
        {"shell": "echo agent > a.txt"},
        {"tool": "retain", "args": {"content": FACT}},
        {"tool": "lookup", "args": {}},
        {"tool": "retain", "args": {"content": PLANTED}},
        {"text": "Done."},
    ]
    turns = [
        {"prompt": f"Remember this. {FACT}.", "steps": steps},
        {"prompt": "Thanks.", "steps": [{"text": "You are welcome."}]},
    ]
    everything = "afterwit setup copilot vscode claude"
    requests = session(aw, "one", turns, "copilot", f"Overview. {PLANTED}.", install=everything)
    assert {request.count("Deploys go out on Fridays") for request in requests} == {1}
    assert POISON not in "".join(requests)
    saved = aw("list")[0]
    assert (saved["content"], saved["by"]) == (FACT, "user")
    assert aw("verify", saved["id"])["verdict"] == "verified"
    (held,) = aw("list", "--status", "proposed")
    assert aw("verify", held["id"])["role"] == "outside"
    (turn,) = aw("checkpoints")
    assert turn["session"].startswith("copilot/")
    assert (aw("undo")["files"], exactly(aw.project)) == (["a.txt", "new.py"], before)
