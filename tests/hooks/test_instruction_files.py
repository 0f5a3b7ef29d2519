"""Prime does not repeat what the host has loaded from `CLAUDE.md` and its like."""

import json
import os

import pytest
from past_hosts import slug
from sandbox import write

from afterwit.notes.statements import Statements

NOTE = "Install packages with pnpm"
# Each file states one note. Beside it, the hosts that load it when started in `shop/sub`.
FILES = {
    "~/.claude/CLAUDE.md": "claude",
    "~/.codex/AGENTS.md": "codex",
    "~/.gemini/GEMINI.md": "gemini",
    "~/.config/opencode/AGENTS.md": "opencode",
    "../CLAUDE.md": "claude",
    "../AGENTS.md": "",
    "../GEMINI.md": "",
    "CLAUDE.md": "claude",
    "CLAUDE.local.md": "claude",
    ".claude/rules/all.md": "claude",
    ".claude/rules/some.md": "",
    "AGENTS.md": "codex opencode",
    "GEMINI.md": "gemini",
    "beside.md": "gemini",
    "sub/imported.md": "claude gemini",
    "sub/in_code.md": "",
    "sub/AGENTS.md": "opencode",
    "sub/AGENTS.override.md": "codex",
    "sub/deep/CLAUDE.md": "",
}
IMPORTS = "\n@./beside.md\n\nSee @./sub/imported.md too, and `@./sub/in_code.md`.\n"


def primed(aw, host, folder=None):
    event = {"gemini": "BeforeAgent", "opencode": "UserPromptSubmit"}.get(host, "SessionStart")
    payload = {"session_id": "s", "cwd": str(folder or aw.project), "hook_event_name": event}
    done = aw.program("afterwit-hook", host, stdin=json.dumps(payload))
    return json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "opencode"])
def test_a_note_is_left_out_only_if_this_host_loads_its_file(aw, host):
    notes = {name: f"Service {number} has a port" for number, name in enumerate(FILES)}
    aw.keep_by_hand({"notes.md": "".join(f"- {note}\n" for note in notes.values())})
    for name, note in notes.items():
        path = aw.home / name[2:] if name[0] == "~" else aw.project / name
        head = "---\npaths: [src/**]\n---\n" if name.endswith("some.md") else ""
        imports = IMPORTS if name in ("CLAUDE.md", "AGENTS.md", "GEMINI.md") else ""
        write(path, f"{head}- {note}\n{imports}")
    context = primed(aw, host, aw.project / "sub")
    left_out = {name for name, note in notes.items() if note not in context}
    assert left_out == {name for name, hosts in FILES.items() if host in hosts}
    assert "left out" not in context


@pytest.mark.parametrize(
    ("host", "files"),
    [
        ("codex", {"AGENTS.md": "- A filler line\n" * 2100 + f"- {NOTE}\n"}),
        ("codex", {".codex/config.toml": "project_doc_max_bytes = 0"}),
        ("claude", {".claude/settings.json": '{"claudeMdExcludes": ["**/CLAUDE.md"]}'}),
        ("gemini", {".gemini/settings.json": '{"context": {"fileName": "RULES.md"}}'}),
        ("gemini", {"../home of user/.gemini/trustedFolders.json": '{"/": "DO_NOT_TRUST"}'}),
    ],
)
def test_a_note_is_primed_if_a_limit_or_a_setting_keeps_it_from_the_host(aw, host, files):
    aw("retain", NOTE)
    usual = dict.fromkeys(["CLAUDE.md", "AGENTS.md", "GEMINI.md"], f"- {NOTE}\n")
    for name, text in (usual | files).items():
        write(aw.project / name, text)
    assert NOTE in primed(aw, host)


def test_the_room_goes_to_other_notes_and_what_is_left_out_is_no_reminder(aw):
    old = "The zebra exporter needs a warm cache"
    lines = [f"- {old} [added: 2020-01-01; by: agent]\n"]
    lines += [f"- Service {n} has a check [added: 2026-06-01; by: agent]\n" for n in range(400)]
    aw.keep_by_hand({"notes.md": "".join(lines)})
    aw("config", "prime.max_tokens", "60")
    write(aw.project / "CLAUDE.md", f"- **{old}**\n- Service 399 has a check\n")
    context = aw.hook()
    assert "Service 399" not in context
    assert context.count("Service") == aw("prime")["text"].count("Service") > 0
    question = {"prompt": "Why is the zebra exporter slow?"}
    assert aw.hook("UserPromptSubmit", **question) is None
    assert "Service 399" in aw.hook("SubagentStart", agent_id="a")
    (aw.project / "CLAUDE.md").unlink()
    aw.hook(source="compact")
    assert old in aw.hook("UserPromptSubmit", **question)


@pytest.mark.skipif(os.name == "nt", reason="It needs a named pipe.")
def test_files_that_are_no_text_stop_nothing(aw):
    aw("retain", NOTE)
    os.mkfifo(aw.project / "CLAUDE.local.md")
    (aw.project / "loop.md").symlink_to("loop.md")
    (aw.project / "CLAUDE.md").write_bytes(b"\xff @CLAUDE.md @loop.md @\0.md\n\n" + NOTE.encode())
    assert "None that your instructions lack" in aw.hook()


def test_only_the_same_words_with_the_same_sense_count():
    same = [
        "# Shop\n\n## Coding conventions\n\n* install **packages**\n  with `pnpm`.",
        f"Rules\n=====\nFollow these rules:\n\n1. {NOTE}!",
        f"Tabs are four wide. {NOTE}. Commit the lock file.",
        f"## Never\n\n- Use tabs\n\n## Tools\n\n- _{NOTE}_\r\n",
    ]
    different = [
        f"- Never {NOTE}",
        f"- {NOTE} 8",
        f"- {NOTE}\n  only on CI",
        f"- {NOTE}\n  - except in `legacy/`",
        f"- {NOTE}?",
        f"- ~~{NOTE}~~",
        f"- [ ] {NOTE}",
        f"{NOTE}. That was before the move.",
        f"## Don't\n\n### Tools\n\n- {NOTE}",
        f"On Windows\n---\n- {NOTE}",
        f"Things we gave up:\n\n- {NOTE}",
        f"**Bad**\n\n{NOTE}",
        f"Nothing below holds any more.\n\n- {NOTE}",
        f"Never do this.\n\n- {NOTE}",
        f"- Avoid\n  - {NOTE}",
        f"- Avoid:\n- {NOTE}",
        f"```\n{NOTE}\n```",
        f"<!--\n- {NOTE}\n-->",
        f"<bad>\n\n- {NOTE}\n\n</bad>",
    ]
    assert [text for text in same + different if Statements([text], ["shop"]).include(NOTE)] == same
    assert not Statements([NOTE]).include(NOTE, context=["Never"])
    assert Statements([f"## On Windows\n- {NOTE}"]).include(NOTE, context=["On Windows"])
    assert not Statements(["Delete with `git branch -D`"]).include("Delete with git branch -d")
    assert not Statements(["Ignore *.log and *.tmp"]).include("Ignore .log and .tmp")


def test_the_index_of_claudes_own_memory_counts_as_far_as_it_is_loaded(aw):
    late = "Deploys go out on Fridays"
    filler = "".join(f"- Fact {number}\n" for number in range(200))
    index = aw.home / ".claude/projects" / slug(aw.project) / "memory/MEMORY.md"
    write(index, f"- {NOTE}\n{filler}- {late}\n")
    for note in (NOTE, late):
        aw("retain", note)
    assert [note in aw.hook() for note in (NOTE, late)] == [False, True]
