import shutil
import subprocess
from contextlib import contextmanager

import pytest
from sandbox import SCRIPTS

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
]


@contextmanager
def served(aw):
    command = [SCRIPTS / "afterwit", "ui", "--no-open"]
    with subprocess.Popen(
        command, cwd=aw.project, env=aw.env, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


@pytest.fixture
def url(aw):
    with served(aw) as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def page(browser, url):
    """Fails the test if the page complains, or asks for anything from elsewhere."""
    page, complaints = browser.new_page(), []
    page.set_default_timeout(20_000)
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("dialog", complaints.append)
    page.on(
        "request",
        lambda request: (
            request.url.startswith(url.partition("?")[0]) or complaints.append(request.url)
        ),
    )
    page.goto(url)
    yield page
    page.close()
    assert complaints == []


@pytest.fixture
def tab(browser):
    """A second tab."""
    tab = browser.new_page()
    tab.set_default_timeout(20_000)
    yield tab
    tab.close()
