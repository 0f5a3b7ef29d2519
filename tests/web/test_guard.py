import socket
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest


def ask(url, method="GET", target=None, body=None, **headers):
    address = urlsplit(url)
    connection = HTTPConnection(address.netloc, timeout=60)
    connection.request(method, target or f"/?{address.query}", body, headers)
    return connection.getresponse()


def test_only_the_printed_address_on_loopback_gets_the_page(aw, url):
    aw("retain", "Deploys go out on Fridays")
    page = ask(url)
    assert urlsplit(url).hostname == "127.0.0.1"
    assert page.status == 200
    assert b"Fridays" in page.read()
    assert page.headers["Content-Security-Policy"].startswith("default-src 'none'")
    assert {
        ask(url, target=target).status
        for target in ("/", "/?token=guess", "/?token=%FF", "/static/keys.js")
    } == {403}
    assert ask(url, Host=f"rebound.example:{urlsplit(url).port}").status == 403


def test_a_form_from_another_site_changes_nothing(aw, url):
    own = f"http://{urlsplit(url).netloc}"
    for headers in ({}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}):
        assert ask(url, "POST", body="action=add&content=Planted", **headers).status == 403
    assert aw.texts() == []
    assert ask(url, "POST", body="action=add&content=Mine", Origin=own).status == 303
    assert aw.texts() == ["Mine"]


@pytest.mark.parametrize("target", ["/entry?id=zz&", "/?page=-1&", "/dreams?page=99999999999&"])
def test_a_bad_address_is_explained(url, target):
    page = ask(url, target=target + urlsplit(url).query)
    text = page.read()
    assert page.status == 400
    assert b"That did not work" in text
    assert b"Unexpected" not in text


def test_an_agent_cannot_open_it_and_a_taken_port_is_named(aw):
    assert aw.refused("ui", "--no-open", agent=True)["error"] == "not_allowed"
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert (
            "cannot be used"
            in aw.refused("ui", "--no-open", "--port", taken.getsockname()[1])["detail"]
        )
