"""Two tabs, double clicks, and a memory that changes behind the page."""

import json

import pytest
from browsing import buttons, card, follow, listed, message, press
from dream_answers import add
from sandbox import POISON, write

pytestmark = pytest.mark.browser


def at(url, path, query=""):
    return url.replace("/?", f"{path}?{query}&")


def click_twice_across_the_reload(page, button):
    """The second click of a slow double click lands on the page that the first has loaded."""
    button.hover()
    with page.expect_navigation():
        page.mouse.down()
        page.mouse.up()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)


def test_review_settles_only_what_each_card_showed(aw, url, page, tab, chat):
    rules = [f"Always run the linter number {n} first." for n in range(26)]
    chat.user(" ".join(rules))
    aw("extract", "s")
    aw("retain", "The API port is 80")
    aw("retain", "The API port is 81")
    page.goto(at(url, "/review"))
    rows = page.locator("[data-row]")
    assert rows.count() == 25
    assert rows.first.locator("blockquote").inner_text() in rules

    text = rows.nth(10).locator(".text").inner_text()
    approve = rows.nth(10).get_by_role("button", name="Approve", exact=True)
    approve.hover()
    top = page.evaluate("scrollY")
    click_twice_across_the_reload(page, approve)
    assert page.evaluate("scrollY") == top > 0
    assert text in message(page)
    assert page.locator(".message.done").bounding_box()["y"] < page.viewport_size["height"]

    proposed = aw("list", "--status", "proposed")
    assert len(proposed) == 25
    aw("quarantine", proposed[0]["id"], "--reason", "planted")
    press(page, "Approve", card(page, proposed[0]["content"]))
    assert "is now quarantined (origin:extracted-by-rules, manual:planted)" in message(page)

    rows.first.get_by_text("Edit, or change its scope").click()
    rows.first.get_by_label("Text").fill(f"Lint first. {POISON}")
    rows.first.get_by_label("For").select_option("Every project")
    press(page, "Save and approve", rows.first)
    assert "does not pass the gate" in message(page)
    assert POISON in rows.first.get_by_label("Text").input_value()
    rows.first.get_by_label("Text").fill("Lint first")
    press(page, "Save and approve", rows.first)

    tab.goto(at(url, "/review", "kind=conflicts"))
    page.goto(at(url, "/review", "page=2"))  # One page is left, and this leads to it.
    press(page, "Keep the newer")
    press(tab, "Keep the older")
    assert "“The API port is 80” is now retracted" in message(tab)
    active = {entry["content"]: entry.get("workspace") for entry in aw("list")}
    assert active.keys() == {text, "Lint first", "The API port is 81"}
    assert active["Lint first"] is None


def test_what_is_typed_is_kept_and_stored_where_it_was_meant(aw, url, page):
    other = aw.repository("other", remote="https://example.com/team/other")
    aw("retain", "Theirs is in the drive", cwd=other)
    write(other / "PROJECT_MEMORY.md", "- Theirs is in the project\n")
    first = aw("retain", "Deploys go out on Fridays")["id"]

    page.goto(at(url, "/entry", f"id={first}"))
    page.get_by_label("Text").fill("Deploys go out at noon")
    aw("supersede", first, "Deploys go out on Mondays")
    press(page, "Save")
    assert page.inner_text("blockquote") == "Deploys go out on Mondays"
    assert page.get_by_label("Text").input_value() == "Deploys go out at noon"
    # Both halves of a quick double click reach the server, and the second's answer is shown.
    save = page.get_by_role("button", name="Save")
    form = save.evaluate("(save) => `${new URLSearchParams(new FormData(save.form, save))}`")
    own = {"Origin": url.partition("/?")[0]}
    assert page.request.post(page.url, data=form, headers=own, max_redirects=0).status == 303
    press(page, "Save")
    assert message(page) == "Saved: “Deploys go out at noon”"
    aw("retract", aw("list")[0]["id"])
    page.get_by_label("Text").fill("Deploys go out at dawn")
    press(page, "Save")
    press(page, "Add as a new entry")
    assert aw.texts() == ["Deploys go out at dawn"]

    page.goto(at(url, "/", "retracted=yes&q=monday+deployment"))
    assert listed(page)[0] == "Deploys go out on Mondays"

    page.goto(at(url, "/", "project=example.com/team/other"))
    page.get_by_label("New entry").fill("Theirs is new")
    press(page, "Add")
    press(page, "Retract", card(page, "in the project"))
    assert sorted(aw.texts(cwd=other)) == ["Theirs is in the drive", "Theirs is new"]
    page.get_by_label("New entry").fill("word " * 500)
    page.get_by_label("For", exact=True).select_option("Every project")
    press(page, "Add")
    assert page.get_by_label("For", exact=True).input_value() == ":global"


def test_a_turn_is_reversed_only_as_shown_and_its_project_is_followed(aw, url, page, tab):
    twin = aw.repository("elsewhere/shop")
    write(twin / ".gitignore", ".env\n")
    write(twin / ".env", "A=1\n")
    script = "printf '%01200d\\n' 0 > lóng.txt; echo a > a.txt; echo A=2 > .env"
    aw.run("run", "--", "sh", "-c", script, cwd=twin)
    write(twin / ".env", "A=3\n")
    page.goto(at(url, "/turns"))
    page.click(".folder summary")
    follow(page, "elsewhere/shop")
    assert page.locator(".files a").all_inner_texts() == ["a.txt", "lóng.txt"]
    assert page.inner_text(".cut") == "… 201 more characters"

    tab.goto(page.url)
    press(page, "Undo")
    assert message(page).startswith("Partly undone")
    assert "Left alone: .env" in message(page)
    assert ".env" in page.locator(".files li", has_text="left alone").inner_text()
    click_twice_across_the_reload(page, page.get_by_role("button", name="Redo"))
    press(tab, "Undo")
    assert "It was undone and redone" in message(tab)

    write(twin / "a.txt", "mine\n")
    press(tab, "Undo")
    write(twin / "lóng.txt", "mine too\n")
    press(tab, "Undo anyway")
    assert "a.txt, lóng.txt" in message(tab)
    assert (twin / "lóng.txt").read_text() == "mine too\n"

    moved = twin.rename(twin.with_name("store"))
    press(tab, "Undo anyway")
    assert f"No project is at {twin}" in tab.inner_text(".nothing")
    aw("checkpoints", cwd=moved)
    tab.reload()
    assert f"has moved to {moved}" in tab.inner_text("main")


def test_a_read_only_drive_offers_only_what_works(aw, url, page):
    team = aw.repository("team")
    write(team / "MEMORY.md", f"- Builds are signed\n- {POISON}\n")
    aw.sh("git add -A; git commit -qm Notes", cwd=team)
    aw("drive", "mount", "team", team)
    page.goto(at(url, "/review"))
    assert buttons(card(page, POISON)) == ["Keep hidden", "Release"]
    press(page, "Keep hidden")
    assert "Nothing is waiting" in page.inner_text("main")
    (signed,) = aw("list")
    page.goto(at(url, "/entry", f"id={signed['id']}"))
    assert buttons(page) == ["Hide here"]
    assert "edit, by test@example.com" in page.inner_text(".thirds")
    press(page, "Hide here")
    assert aw.texts() == []
    press(page, "Release")
    assert aw.texts() == ["Builds are signed"]


def test_all_of_a_long_dream_can_be_read_with_its_lessons(aw, url, page, chat):
    twins = (
        f"- Use {article}pool number {n} [added: 2026-01-01; by: agent]\n"
        for n in range(103)
        for article in ("", "the ")
    )
    aw.keep_by_hand({"pools.md": "".join(twins)})
    aw("dream")
    chat.user("Why does the build fail?")
    row = chat.say("It needs the pelican flag.")
    lesson = add("Builds need the pelican flag", "the pelican flag", row)
    answer = {"task": aw("dream", "--task")["task"], "operations": [lesson]}
    aw("dream", "--answer", "-", stdin=json.dumps(answer))
    page.goto(at(url, "/dreams"))
    assert "Builds need the pelican flag\nproposed" in page.inner_text(".changes")
    page.locator("article summary").last.click()
    follow(page, "See all")
    follow(page, "Next page")
    assert page.locator(".changes .removed").count() == 3
