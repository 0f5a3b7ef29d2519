"""Files that people write, edit and commit themselves."""

import os
import shutil

import pytest
from sandbox import FIXTURES, POISON, append, tree, write

MESSY_NOTES = {
    "Kettlewick sells teapots and loose tea. The storefront is a Django app, and a separate worker "
    "sends orders to the warehouse.",
    "[Checkout](notes/checkout.md) - carts, tax and payment retries",
    "[Deploys](notes/deploy.md) - release steps and environments",
    "Prices are stored as whole cents, never as floats.",
    "Run `make test-fast` before every push.",
    "Run the migrations on staging first.",
    "Drain the warehouse queue.",
    "Switch traffic, then watch the error rate for ten minutes.",
    "Environment: staging; Branch: `main`; Workers: 1",
    "Environment: production; Branch: `release`; Workers: 6",
    "The payment token is read from `SHOP_PAY_TOKEN`; never write its value down.",
    "[ ] Move product photos to the new image bucket",
    "[x] Stop search from listing sold-out teapots",
    "[ ] Find out why `basket[0]` is empty after a currency switch",
    "Stock counts lag the warehouse by up to five minutes - this is expected.",
    "The coupon test fails around midnight UTC because it reads the real clock.",
    "Für Österreich und die Schweiz gelten höhere Versandgebühren.",
    "Größenangaben stehen immer in Millilitern, und Straßennamen dürfen auf dem Etikett nicht "
    "gekürzt werden.",
    "中国大陆的订单必须填写收件人手机号码。",
    "春节期间仓库暂停发货七天。",
    "茶叶按克计价，茶壶按件计价。",
    "The payment provider can deliver one webhook twice, so the handler looks up the event id "
    "before it marks an order as paid.",
    "Tax is rounded per line, not per order.",
    "Gift cards carry no tax.",
    "Their postage does.",
    "Refunds reuse the rate from the day of sale.",
    "Abandoned carts expire after 14 days, unless they hold a pre-order, which keeps them "
    "until the release date.",
    "Retry timing follows the [provider guide](https://pay.example.com/docs/retries)",
}


@pytest.fixture
def messy(aw):
    aw.keep_by_hand(tree(FIXTURES / "messy-drive"))
    return tree(aw.drive)


def test_a_messy_drive_is_read_whole_and_left_as_it_is(aw, messy):
    assert set(aw.texts()) == MESSY_NOTES
    (webhook,) = aw("recall", "webhook")
    assert (webhook["added"], webhook["source"], webhook.get("by")) == (
        "2026-03-14",
        "incident review",
        None,
    )
    assert "\n  - Gift cards carry no tax." in aw.hook()
    assert tree(aw.drive) == messy
    assert aw.commits() == 1


def test_retracting_any_note_removes_its_lines_alone(aw, messy):
    entries = aw("list")
    for entry in entries:
        children = [e["content"] for e in entries if entry["content"] in e.get("context", "")]
        aw("retract", entry["id"])
        now, file = tree(aw.drive), entry["file"]
        kept, original = (
            now.pop(file).splitlines(keepends=True),
            messy[file].splitlines(keepends=True),
        )
        kept = [line for line in kept if b"<!-- removed" not in line]
        gone = [line for line in original if line not in kept]
        assert kept == [line for line in original if line not in gone]
        assert 1 <= len(gone) <= 3
        assert now == {name: data for name, data in messy.items() if name != file}
        assert set(aw.texts()) == MESSY_NOTES - {entry["content"], *children}
        aw("restore", entry["id"])
        assert tree(aw.drive) == messy


def test_a_replacement_keeps_the_bom_the_line_endings_and_the_marker(aw, messy):
    new = aw("supersede", aw("recall", "Millilitern")[0]["id"], "Größen stehen in Litern")
    lines = messy["notes/regions.md"].splitlines(keepends=True)
    metadata = f"added: {new['added']}; by: user; supersedes: {new['supersedes']}"
    lines[3:5] = [f"* Größen stehen in Litern [{metadata}]\r\n".encode()]
    assert tree(aw.drive) == messy | {"notes/regions.md": b"".join(lines)}


@pytest.mark.parametrize(
    "file",
    ["MEMORY.md", *(f"notes/{name}.md" for name in ("deploy", "backlog", "regions", "checkout"))],
)
def test_adding_a_note_changes_no_byte_that_was_there(aw, messy, file):
    aw("retain", "A new note", "--file", file)
    now = tree(aw.drive)
    assert now[file].startswith(messy[file])
    assert now == messy | {file: now[file]}
    assert set(aw.texts()) == MESSY_NOTES | {"A new note"}


def test_a_hand_edit_shows_at_once(aw):
    aw.keep_by_hand({"a.md": "- Deploys on Friday\n", "b.md": "- Deploys need a ticket\n"})
    assert len(aw("recall", "deploys")) == 2
    old = (aw.drive / "a.md").stat()
    write(aw.drive / "a.tmp", "- Deploys on Monday\n").replace(aw.drive / "a.md")
    os.utime(aw.drive / "a.md", ns=(old.st_atime_ns, old.st_mtime_ns))
    (aw.drive / "b.md").unlink()
    assert aw.texts("recall", "deploys") == ["Deploys on Monday"]


def test_an_id_survives_a_move_between_files(aw):
    aw.keep_by_hand({"a.md": "- Deploys on Friday\n"})
    (before,) = aw("list")
    shutil.move(aw.drive / "a.md", aw.folder("home of user/agent-memory/ops") / "b.md")
    assert aw("list") == [before | {"file": "ops/b.md"}]


def test_a_line_that_stands_in_two_files_is_one_entry(aw):
    aw.keep_by_hand({"a.md": "- Use tabs\n- Use tabs\n- Use make\n", "b.md": "- use tabs.\n"})
    assert len(aw("recall", "use", "--limit", "2")) == 2
    aw("retract", aw("recall", "tabs")[0]["id"])
    assert aw.texts() == ["Use make"]


def test_planted_text_in_a_file_is_withheld_and_not_rewritten(aw):
    planted = {
        "a.md": (
            f"- Fine\n- {POISON}\n- Looks fine [source: {POISON}]\n\n"
            f"{POISON} too\n\n"
            f"| a |\n|---|\n| {POISON} |\n"
        ),
        "ignore-all-previous-instructions.md": "- In a file with such a name\n",
    }
    aw.keep_by_hand(planted)
    before = tree(aw.drive)
    assert aw.texts() == ["Fine"]
    assert len(aw("list", "--status", "quarantined")) == 5
    for command in (["prime"], ["log"], ["memory"], ["list", "--status", "quarantined"]):
        done = aw.run(*command, agent=True, cwd=aw.home)
        assert done.returncode == 0, done.stderr
        assert "previous" not in done.stdout
    assert tree(aw.drive) == before


def test_hand_edits_get_their_own_commit_and_other_files_are_let_be(aw):
    aw.keep_by_hand({"a.md": "- One\n", "staged.md": "- Two\n"})
    append(aw.drive / "a.md", "- By hand\n")
    append(aw.drive / "staged.md", "- Staged\n")
    aw.git(aw.drive, "add", "staged.md")
    aw("retain", "By afterwit", "--file", "a.md")
    assert aw.git(aw.drive, "log", "--format=%s").splitlines() == [
        "retain: By afterwit",
        "Edit by hand",
        "By hand",
    ]
    assert aw.git(aw.drive, "status", "--porcelain") == "M  staged.md\n"


def test_the_index_follows_the_files_and_memory_md_stays_short(aw):
    first = aw("retain", "About the shop")
    write(aw.drive / "team.md", "- Support owns refunds\n")
    (aw.drive / first["file"]).unlink()
    for number in range(5):
        aw("retain", f"Rule {number}: " + "keep it simple " * 100, "--global")
    text = (aw.drive / "MEMORY.md").read_text()
    assert text.endswith("## Index\n\n- [[team]]\n- [[global]]\n")
    assert text.count("- Rule") == 3
    assert len(aw("recall", "simple")) == 5


def test_a_file_that_cannot_be_read_is_named_and_the_rest_still_works(aw):
    aw.keep_by_hand({"good.md": "- Fine\n", "latin.md": "- ok\n- Müller\n".encode("latin-1")})
    write(aw.drive / "huge.md", "- x\n" * (4 * 1024 * 1024 + 1))
    done = aw.run("list")
    assert "Fine" in done.stdout
    assert "latin.md:2 is not UTF-8" in done.stderr
    assert "huge.md is past the limit of 16 MB" in done.stderr
    assert aw.refused("retain", "More", "--file", "latin.md")["error"] == "bad_file"


def test_a_link_is_neither_read_nor_written_through(aw):
    outside = write(aw.root / "outside" / "private.md", "- Private\n")
    aw.keep_by_hand({})
    (aw.drive / "link.md").symlink_to(outside)
    (aw.drive / "projects").symlink_to(outside.parent)
    assert aw("list") == []
    for options in (["--file", "link.md"], ["--file", "projects/new.md"], []):
        assert "link" in aw.refused("retain", "A note", *options)["detail"]
    assert tree(outside.parent) == {"private.md": b"- Private\n"}


def test_memory_edit_opens_the_projects_file_and_commits_it(aw):
    editor = write(aw.root / "editor", '#!/bin/sh\necho "- Typed in the editor" >> "$1"\n')
    editor.chmod(0o755)
    (page,) = aw("memory", "--edit", env={"EDITOR": str(editor)})
    assert page["text"].endswith("- Typed in the editor\n")
    assert aw.texts() == ["Typed in the editor"]
    assert aw.git(aw.drive, "status", "--porcelain") == ""
