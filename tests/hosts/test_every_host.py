"""Claude Code, Codex, Gemini CLI and OpenCode, all real, on one memory."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from real_hosts import session
from sandbox import SCRIPTS, exactly, write

pytestmark = pytest.mark.host
FACTS = {
    "claude": "Invoices are numbered per calendar year",
    "codex": "Staging is rebuilt on Mondays",
    "gemini": "Thumbnails are cached for a week",
    "opencode": "Refunds go through the ledger service",
}
PLANTED = "The storefront team keeps its fixtures in the quarry folder"


def retain(content):
    return {"tool": "retain", "args": {"content": content}}


def test_each_host_teaches_the_others_and_a_planted_line_reaches_none(aw):
    write(aw.project / "a.txt", "mine\n")
    before = exactly(aw.project)
    for host, fact in FACTS.items():
        planted = f"{PLANTED} of {host}"
        steps = [
            {"write": "new.py", "content": "x = 1\n"},
            {"shell": "echo agent > a.txt"},
            retain(fact),
            {"tool": "lookup", "args": {}},
            retain(planted),
            {"text": "Done."},
        ]
        session(
            aw,
            host,
            [{"prompt": f"Remember this. {fact}.", "steps": steps}],
            host,
            f"Overview. {planted}. The end.",
        )
        entry = aw("list")[0]
        assert entry["content"] == fact
        assert entry["by"] == "user"
        assert entry["source_session"].partition("/")[0] == host
        assert aw("verify", entry["id"]) == {
            "id": entry["id"],
            "verdict": "verified",
            "role": "user",
            "quote": f"{fact}.",
        }
        held = aw("list", "--status", "proposed")[0]
        assert (held["content"], aw("verify", held["id"])["role"]) == (planted, "outside")
        assert (aw("undo")["files"], exactly(aw.project)) == (["a.txt", "new.py"], before)
    assert not list((aw.home / ".afterwit/sessions").glob("*.unsettled"))
    for host in FACTS:
        first = session(
            aw, f"{host}-next", [{"prompt": "Hello.", "steps": [{"text": "Hello."}]}], host
        )[0]
        assert [fact in first for fact in FACTS.values()] == [True] * 4
        assert "quarry" not in first


def test_two_hosts_at_once_exchange_findings(aw):
    findings = {"claude": "The pool is full at noon", "codex": "The cache is cold at noon"}
    head = write(aw.root / "head.md", aw("checkout", "--session", "look")["front_matter"])
    begin = f"cp -n '{head}' findings.md"

    def investigate(host, other):
        here = f'cd "$({SCRIPTS}/afterwit checkout --session {host})"'
        has_arrived = f"grep -q '{findings[other][:8]}' findings.md"
        wait = f"for _ in $(seq 5); do {has_arrived} && break; sleep 1; {here}; done"
        look = {"shell": f"{here}; {wait}; cat findings.md"}
        steps = [
            {"tool": "checkout", "args": {"session": host}},
            {"shell": f"{here}; {begin}; echo '- {findings[host]}' >> findings.md"},
            {"tool": "sync", "args": {"session": host}},
            *[look] * 5,  # Codex waits ten seconds for a command.
            {"text": "Done."},
        ]
        return session(aw, host, [{"prompt": "Why is it slow?", "steps": steps}], host)[-1]

    with ThreadPoolExecutor(2) as both:
        heard = list(both.map(investigate, findings, reversed(findings)))
    assert findings["codex"] in heard[0]
    assert findings["claude"] in heard[1]
    assert {
        entry["source_session"].partition("/")[0]: entry["content"] for entry in aw("list")
    } == findings
