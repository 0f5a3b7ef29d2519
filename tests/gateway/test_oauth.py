"""Logging in to an HTTP server, against a mock on loopback."""

import json
import sys

import anyio
import mock_oauth
import pytest
from listed_servers import list_in
from mcp_client import connected
from sandbox import eventually, write

pytestmark = pytest.mark.anyio
BROWSER = f"""#!{sys.executable}
import sys, urllib.request
urllib.request.urlopen(sys.argv[1])
"""


@pytest.fixture
def authority(aw):
    write(aw.root / "browser", BROWSER).chmod(0o755)
    aw.env["BROWSER"] = str(aw.root / "browser")
    with mock_oauth.running() as authority:
        yield authority


async def test_a_login_in_a_terminal_reaches_running_sessions_which_renew_it(aw, authority):
    list_in(aw.home, web={"url": authority.url})
    async with connected(aw) as call, connected(aw) as other:
        assert "web__who" not in await call.tools()
        assert "`afterwit servers login web`" in (await call("web__who", fails=True))["detail"]
        assert aw.refused("servers", "login", "web", agent=True)["error"] == "not_allowed"
        assert authority.log == []

        aw("servers", "login", "web")
        await anyio.to_thread.run_sync(eventually, lambda: call.heard)
        assert await call("web__who") == await other("web__who") == "you"
        assert authority.log == ["registration", "page for new", "authorization_code"]
        (file,) = (aw.home / ".afterwit/logins").glob("*.json")
        assert file.stat().st_mode & 0o077 == file.parent.stat().st_mode & 0o077 == 0
        stored = json.loads(file.read_text())
        assert stored["version"] == 1
        assert stored["tokens"]["access_token"].encode() not in aw.stored(but=[file])

        authority.log.clear()
        write(file, json.dumps(stored | {"expires_at": 1}))
        assert await call("web__who") == "you"
        assert authority.log == ["refresh_token"]

        authority.log.clear()
        authority.access.clear()  # Revoked before its time, and both sessions notice at once.
        async with anyio.create_task_group() as tasks:
            for session in (call, other, call, other):
                tasks.start_soon(session, "web__who")
        assert authority.log == ["refresh_token"]

        authority.access.clear()
        authority.refresh.clear()
        assert "`afterwit servers login web`" in (await call("web__who", fails=True))["detail"]
        assert set(authority.log) == {"refresh_token"}

        write(file, json.dumps(stored | {"version": 2}))
        assert "newer afterwit" in (await call("web__who", fails=True))["detail"]
    aw("servers", "remove", "web")
    assert not file.exists()


def test_a_refused_login_stores_nothing_and_a_client_may_be_given(aw, authority):
    list_in(aw.home, web={"url": authority.url, "oauth": {"clientId": "given"}})
    authority.denies = True
    assert "access_denied" in aw.refused("servers", "login", "web")["detail"]
    assert not (aw.home / ".afterwit/logins").exists()
    authority.denies = False
    aw("servers", "login", "web")
    assert authority.log == ["page for given", "page for given", "authorization_code"]
    aw("servers", "logout", "web")
    assert not list((aw.home / ".afterwit/logins").glob("*.json"))
