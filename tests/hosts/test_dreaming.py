"""Dreams through real agent programs, in a session and as the daily model."""

import json
import sys

import pytest
from dream_answers import add, outdate, remove
from real_hosts import HARNESS, HOSTS_DIR, session
from sandbox import write

pytestmark = pytest.mark.host
PIP, UV, MINE = "Install with pip", "We moved to uv for installing", "Staging is mine"
SAID, LESSON = "and please open it as a draft, as always", "Open pull requests as a draft"


@pytest.fixture
def notes(aw):
    for text in (PIP, UV):
        aw("retain", text, "--global", agent=True)
    aw("retain", MINE, "--global")


def told(aw, host):
    return session(aw, "next", [{"prompt": "Hello.", "steps": [{"text": "Hello."}]}], host)[0]


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_a_dream_in_the_session_changes_what_the_next_is_told(aw, notes, host):
    session(aw, "first", [{"prompt": SAID, "steps": [{"text": "Opened."}]}], host)
    task = aw("dream", "--task")
    row = task["messages"][0]["row"]
    bad = [
        add("Open drafts", "an invented quote", row),
        add("Open 3 drafts", "as a draft", row),
        remove(MINE),
    ]
    answer = {
        "task": task["task"],
        "operations": [add(LESSON, "open it as a draft", row), outdate(PIP, UV), *bad],
    }
    steps = [{"tool": "dream"}, *[{"tool": "dream", "args": answer}] * 2, {"text": "Done."}]
    heard = session(aw, "dreaming", [{"prompt": "Dream.", "steps": steps}], host)[-1]
    why = (
        SAID,
        "does not stand in the row",
        "lack: 3",
        "yields only to later words",
        "it has been answered",
    )
    assert [part for part in why if part not in heard] == []
    next_one = told(aw, host)
    assert [text in next_one for text in (LESSON, UV, MINE, PIP, "drafts")] == [
        True,
        True,
        True,
        False,
        False,
    ]


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "opencode"])
def test_the_largest_task_reaches_the_agent_whole(aw, chat, host):
    for number in range(300):
        chat.user(f"Request{number} is about “{number}”, and {'so on ' * 20}")
    steps = [{"tool": "dream"}, {"text": "Done."}]
    heard = session(aw, "dreaming", [{"prompt": "Dream.", "steps": steps}], host)[-1]
    prompts = [
        each["text"].split()[0]
        for each in aw("dream", "--task")["messages"]
        if "Request" in each["text"]
    ]
    assert (len(prompts) > 50, [each for each in prompts if f"{each} " not in heard]) == (True, [])


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "opencode"])
def test_a_daily_dream_by_preset_has_no_tools_and_changes_what_the_next_session_is_told(
    aw, notes, chat, host
):
    private = write(aw.home.parent / "private.txt", "The contents of a private file")
    chat.user(f"Compare it with @{private} {SAID}")
    aw("setup", host, "--no-models", "--dream-with", host)
    if host == "gemini":
        aw("config", "dream.model", "gemini-2.5-pro")
    log = aw.root / "requests.jsonl"
    answer = json.dumps({"operations": [add(LESSON, "open it as a draft"), outdate(PIP, UV)]})
    beside = [sys.executable, HARNESS / "beside_the_model.py", host, log, answer]
    env = {"HOSTS_DIR": HOSTS_DIR, "PATH": f"{aw.env['PATH']}:/usr/sbin:/sbin"}
    done = aw.program("unshare", "-rn", *beside, "afterwit", "dream", "--if-due", env=env)
    assert (done.returncode, done.stderr) == (0, "")
    (request,) = (json.loads(line)["body"] for line in log.read_text().splitlines() if SAID in line)
    tools = [tool for tool in request.get("tools") or () if tool != {"functionDeclarations": []}]
    assert (tools, "additional_tools" in str(request), "contents of a private" in str(request)) == (
        [],
        False,
        False,
    )
    assert len([*aw.state.parent.glob("sessions/*.json")]) == 1  # No hook fired.
    assert aw("dream", "--task") == {}  # And the dream left no session to dream about.
    assert [
        path for path in aw.home.rglob("*") if path.is_file() and SAID.encode() in path.read_bytes()
    ] == []
    next_one = told(aw, host)
    assert [text in next_one for text in (LESSON, UV, PIP)] == [True, True, False]
