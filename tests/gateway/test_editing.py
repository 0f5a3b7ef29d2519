"""`servers add` and `servers remove`."""

import json

from listed_servers import server
from sandbox import write

BY_HAND = (
    '\ufeff// Mine\r\n{\r\n\t"Servers": {\r\n'
    '\t\t"old": {"command": "x", "disabled": true}, // Later\r\n\t},\r\n}\r\n'
)


def test_adding_and_removing_keep_the_rest_of_the_file_and_are_not_for_an_agent(aw):
    real = write(aw.home / "dotfiles/mcp.json", BY_HAND)
    (aw.home / ".afterwit").mkdir()
    (aw.home / ".afterwit/mcp.json").symlink_to(real)
    command = [server()["command"], *server()["args"], "--json", "--help"]
    aw("servers", "add", "new", "--env", "A=b=c", "--", *command)
    assert [each["tools"] for each in aw("servers")] == [[], ["new__echo"]]
    aw("servers", "add", "web", "http://127.0.0.1:1/mcp", "--header", "X-Pass: ${PASS}")
    added = real.read_bytes()
    for piece in (b'"A": "b=c"', b'"--help"', b'"X-Pass": "${PASS}"', b"// Later\r\n"):
        assert piece in added

    for arguments in (["add", "mine", "--", "x"], ["remove", "new"]):
        promoted = {"AFTERWIT_MCP_PROMOTE": "1"}
        assert aw.refused("servers", *arguments, agent=True, env=promoted)["error"] == "not_allowed"
    for arguments in (
        ["add", "old", "--", "x"],
        ["add", "none"],
        ["add", "", "--", "x"],
        ["add", "ftp", "ftp://127.0.0.1/"],
        ["add", "bare", "--env", "A", "--", "x"],
        ["remove", "none"],
    ):
        assert aw.refused("servers", *arguments)["error"] == "bad_input"
    assert real.read_bytes() == added

    aw("servers", "remove", "new")
    aw("servers", "remove", "web")
    assert real.read_bytes() == BY_HAND.encode()
    write(real, "{broken")
    assert "mcp.json:1" in aw.refused("servers", "add", "new", "--", "x")["detail"]
    assert real.read_text() == "{broken"


def test_what_the_user_typed_is_trusted_and_means_the_files_that_are_here(aw):
    script = write(aw.project / "serve.js", "")
    aw("servers", "add", "mine", "--", "node", "serve.js")
    mine = aw.home / ".afterwit/mcp.json"
    assert json.loads(mine.read_text())["mcpServers"]["mine"]["args"] == [str(script)]
    assert mine.stat().st_mode & 0o077 == 0
    aw("servers", "add", "ours", "--project", "--", "node", "serve.js")
    assert aw("servers", "trust", "--dry-run") == []
    ours = aw.project / ".afterwit/mcp.json"
    text = ours.read_text()
    aw("servers", "remove", "ours")
    write(ours, text)
    assert [each["name"] for each in aw("servers", "trust", "--dry-run")] == ["ours"]


def test_a_secret_does_not_go_into_a_projects_list(aw):
    add = ("servers", "add", "s", "--project", "--env")
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    assert "${KEY}" in aw.refused(*add, f"KEY={token}", "--", "s")["detail"]
    assert not (aw.project / ".afterwit/mcp.json").exists()
    aw(*add, "KEY=${KEY}", "--", "s")
