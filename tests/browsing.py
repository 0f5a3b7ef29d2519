"""What a person does on the page."""


def press(page, name, within=None):
    with page.expect_navigation():
        (within or page).get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name).first.click()


def listed(page):
    return page.locator(".rows .text").all_inner_texts()


def card(page, text):
    return page.locator("[data-row]", has_text=text)


def message(page):
    return page.inner_text(".message.done")


def buttons(within):
    return within.get_by_role("button").all_inner_texts()
