"""Each action, in a real browser."""

import pytest
from browsing import card, follow, listed, press
from sandbox import POISON, write

pytestmark = pytest.mark.browser
MARKUP = (
    '<img src=x onerror=alert(1)></textarea><script>alert(2)</script> & "{{ 7*7 }}" <b>bold</b>'
)


def test_an_entry_is_added_edited_retracted_and_restored(aw, page):
    page.get_by_label("New entry").fill("Deploys go out on Fridays")
    page.get_by_label("Tags").fill("deploy, ops")
    press(page, "Add")
    follow(page, "Deploys go out on Fridays")
    page.get_by_label("Text").fill("Deploys go out on Tuesdays")
    page.get_by_label("Tags").fill("deploy")
    press(page, "Save")
    (entry,) = aw("list")
    assert entry["content"] == "Deploys go out on Tuesdays"
    assert entry["tags"] == ["deploy"]
    assert entry["by"] == "user"
    press(page, "Retract")
    assert aw.texts() == []
    press(page, "Bring it back")
    follow(page, "Memories")
    follow(page, "Retracted")
    press(page, "Restore", card(page, "Fridays"))
    assert len(aw.texts()) == 2


def test_an_edit_loses_nothing_that_it_does_not_touch(aw, page):
    other = (
        "---\nworkspace: example.com/other\n---\n"
        "- app.py listens on port 40 [anchor: app.py; owner: ops]\n"
    )
    aw.keep_by_hand(
        {
            "n.md": "- backups run nightly [source: a book; added: 2020-01-01; tags: a]\n",
            "o.md": other,
        }
    )
    aw("retain", "app.py listens on port 30")
    for old, text, tags in (
        ("backups", "Backups run nightly", "b"),
        ("port 40", "app.py listens on port 41", ""),
    ):
        follow(page, "Memories")
        follow(page, "All")
        follow(page, old)
        page.get_by_label("Text").fill(text)
        page.get_by_label("Tags").fill(tags)
        press(page, "Save")
    assert (
        aw.drive / "n.md"
    ).read_text() == "- Backups run nightly [source: a book; added: 2020-01-01; tags: b]\n"
    assert all(
        part in (aw.drive / "o.md").read_text()
        for part in ("port 41", "anchor: app.py", "owner: ops")
    )
    assert aw("conflicts", "--all-workspaces") == []


def test_a_refused_entry_says_why_and_is_still_in_its_field(page):
    page.get_by_label("New entry").fill(text := "word " * 500)
    press(page, "Add")
    assert "2,000" in page.get_by_role("alert").inner_text()
    assert page.get_by_label("New entry").input_value() == text


def test_entries_are_found_by_words_project_tag_and_drive_and_paged(aw, page):
    aw.keep_by_hand({"many.md": "".join(f"- Note {n}\n" for n in range(60))})
    aw("retain", "Ours about caches", "--tags", "cache")
    aw("retain", "Theirs about caches", cwd=aw.repository("other"))
    write(aw.repository("team") / "MEMORY.md", "- The team's about caches\n")
    aw.sh("git add -A; git commit -qm Notes", cwd=aw.root / "team")
    aw("drive", "mount", "team", aw.root / "team")
    page.reload()
    follow(page, "Next page")
    assert len(listed(page)) == 12
    page.get_by_label("Search").fill("caches")
    press(page, "Search")
    assert sorted(listed(page)) == ["Ours about caches", "The team's about caches"]
    for choices, expected in [
        (["other"], "Theirs"),
        (["This one", "Yours"], "Ours"),
        (["All drives", "#cache 1"], "Ours"),
    ]:
        for choice in choices:
            follow(page, choice)
        assert listed(page) == [f"{expected} about caches"]
    assert aw("why", aw("list", "--tags", "cache")[0]["id"])["use"]["shown"] == 0


def test_an_entry_shows_its_origin_history_and_use_and_the_next_session_its_text(aw, page, chat):
    chat.user("Invoices are numbered per calendar year.")
    chat.retain("Invoices are numbered per calendar year")
    aw("recall", "invoices")
    page.reload()
    follow(page, "What the next session is told")
    assert page.locator("#told").inner_text() == aw.hook(session="next")
    follow(page, "Memories")
    follow(page, "Invoices")
    assert page.locator("blockquote").inner_text() == "Invoices are numbered per calendar year."
    assert all(
        part in page.inner_text("main") for part in ("retain, by", "2 × shown", "1 × recalled")
    )


def test_all_that_waits_is_settled_in_one_action_each(aw, page):
    aw("supersede", aw("retain", "Tea is at four")["id"], "Tea is cancelled", agent=True)
    aw("retain", f"The cache is warm. {POISON}. It is in Redis.")
    aw("retain", f"{POISON} now")
    for text in (
        "The API port is 80",
        "The API port is 81",
        "Deploys go out on Fridays",
        "Deploys go out on Mondays",
    ):
        aw("retain", text)
    for name in ("a", "b"):
        file = write(aw.project / f"{name}.py", "")
        aw("retain", f"See {name}.py for part {name}")
        file.unlink()
    follow(page, "Review")
    assert card(page, "warm").locator("mark").inner_text().strip() == f"{POISON}."
    assert card(page, "cancelled").locator("del").inner_text() == "Tea is at four"
    steps = {
        "cancelled": "Approve",
        "warm": "Release",
        "obey": "Reject",
        "port": "Keep the newer",
        "Deploys": "Both hold",
    }
    for text, action in (steps | {"a.py": "Still true", "b.py": "Retract"}).items():
        press(page, action, card(page, text))
    assert "Nothing is waiting" in page.inner_text("main")
    kept = [
        "Deploys go out",
        "Deploys go out",
        "See a.py for p",
        "Tea is cancell",
        "The API port i",
        "The cache is w",
    ]
    assert sorted(text[:14] for text in aw.texts()) == kept
    assert "The API port is 81" in aw.texts()


def test_a_dream_is_run_shown_and_reverted(aw, page):
    aw("retain", "Use the blue pool", agent=True)
    aw("retain", "Use blue pool", agent=True)
    follow(page, "Dreams")
    press(page, "Dream now")
    assert "blue pool" in page.inner_text(".changes .removed")
    assert page.locator(".chart circle").count() == 2
    assert len(aw.texts()) == 1
    press(page, "Revert")
    assert len(aw.texts()) == 2
    assert "taken back" in page.inner_text("article")


def test_a_turn_shows_its_diff_and_is_undone_redone_and_forced(aw, page):
    file = write(aw.project / "a.txt", "one\n")
    aw.turn("echo two > a.txt")
    follow(page, "Turns")
    assert [page.inner_text(f".diff .{kind}") for kind in ("file", "removed", "added")] == [
        "a.txt",
        "-one",
        "+two",
    ]
    for action, text in (("Undo", "one\n"), ("Redo", "two\n")):
        press(page, action)
        assert file.read_text() == text
    write(file, "mine\n")
    press(page, "Undo")
    assert file.read_text() == "mine\n"
    press(page, "Undo anyway")
    assert file.read_text() == "one\n"


def test_markup_in_notes_paths_prompts_and_diffs_is_only_text(aw, page):
    aw.keep_by_hand({"n.md": f"- {MARKUP} [tags: <i>x</i>]\n- {POISON} {MARKUP} \u202e\n"})
    aw.turn("echo '<script>alert(3)</script>' > '<b>name.html'", prompt=MARKUP)
    page.reload()
    assert listed(page) == [MARKUP]
    follow(page, "onerror")
    assert page.get_by_label("Text").input_value() == MARKUP
    for name, part in (
        ("Review", "\\u202e"),
        ("Turns", "<b>name.html"),
        ("Memories", "<i>x"),
        ("next session", MARKUP),
    ):
        follow(page, name)
        assert part in page.inner_text("main")
        assert page.locator("main :is(img, script, b, i)").count() == 0


def test_it_works_from_the_keyboard(aw, page):
    page.keyboard.press("n")
    page.keyboard.type("Typed, 1 by 1")
    for keys in (["Enter"], ["j", "Tab", "Enter"], ["2"]):
        with page.expect_navigation():
            for key in keys:
                page.keyboard.press(key)
    assert aw.texts("list", "--status", "retracted") == ["Typed, 1 by 1"]
    assert page.inner_text("h1") == "Review"


def test_a_session_is_found_read_and_leads_to_its_diff_and_its_notes(aw, with_history, page, chat):
    chat.user(f"Add a cart. Carts expire after a day. {MARKUP}")
    aw.sh("echo 'basket = []' > cart.py")
    chat.tool("Write", "Done.", file_path="cart.py")
    chat.retain("Carts expire after a day")
    chat.say("The cart is there.")
    chat.fire("Stop")
    follow(page, "Sessions")
    page.get_by_label("Search").fill("when do carts expire")
    press(page, "Search")
    follow(page, "Add a cart.")
    assert page.locator(".said").all_inner_texts()[0].endswith(MARKUP)
    follow(page, "Carts expire after a day")
    follow(page, "Read the session")
    follow(page, "Diff of 1 file")
    assert "+basket = []" in page.locator(".diff").inner_text()
