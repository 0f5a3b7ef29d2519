"""An authorisation server, and an MCP server that wants its tokens, on one port of loopback."""

import base64
import hashlib
import json
import secrets
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit


class Authority(ThreadingHTTPServer):
    """It checks PKCE and the resource, and each refresh token is good for one use."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.base = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.base}/mcp"
        self.access, self.refresh, self.codes = set(), set(), {}
        self.log = []
        self.lifetime = 3600
        self.denies = False


@contextmanager
def running():
    with Authority() as authority:
        threading.Thread(target=authority.serve_forever, args=[0.05], daemon=True).start()
        yield authority
        authority.shutdown()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        base, (_, _, path, query, _) = self.server.base, urlsplit(self.path)
        if path == "/.well-known/oauth-protected-resource/mcp":
            self.answer({"resource": self.server.url, "authorization_servers": [f"{base}/as"]})
        elif path == "/.well-known/oauth-authorization-server/as":
            names = ("authorization", "token", "registration")
            endpoints = {f"{name}_endpoint": f"{base}/as/{name}" for name in names}
            self.answer({"issuer": f"{base}/as", "response_types_supported": ["code"], **endpoints})
        elif path == "/as/authorization":
            asked, code = dict(parse_qsl(query)), secrets.token_hex()
            self.server.log.append(f"page for {asked['client_id']}")
            self.server.codes[code] = asked["code_challenge"]
            outcome = {"error": "access_denied"} if self.server.denies else {"code": code}
            back = urlencode({"state": asked["state"], **outcome})
            self.answer({}, 302, Location=f"{asked['redirect_uri']}?{back}")
        else:
            self.answer({}, 405)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.path == "/as/registration":
            self.server.log.append("registration")
            self.answer(json.loads(body) | {"client_id": "new"}, 201)
        elif self.path == "/as/token":
            self.token(dict(parse_qsl(body)))
        elif self.headers.get("Authorization", "").removeprefix("Bearer ") in self.server.access:
            self.mcp(json.loads(body))
        else:
            self.answer({}, 401, **{"WWW-Authenticate": "Bearer"})

    def token(self, form):
        server = self.server
        server.log.append(form["grant_type"])
        if form["grant_type"] == "refresh_token":
            is_good = form["refresh_token"] in server.refresh
            server.refresh.discard(form["refresh_token"])
        else:
            digest = hashlib.sha256(form["code_verifier"].encode()).digest()
            challenge = base64.urlsafe_b64encode(digest).decode().rstrip("=")
            is_good = server.codes.pop(form["code"], None) == challenge
        if not is_good or form.get("resource") != server.url:
            self.answer({"error": "invalid_grant"}, 400)
            return
        tokens = {"access_token": secrets.token_hex(), "refresh_token": secrets.token_hex()}
        server.access.add(tokens["access_token"])
        server.refresh.add(tokens["refresh_token"])
        self.answer(tokens | {"token_type": "Bearer", "expires_in": server.lifetime})

    def mcp(self, request):
        if "id" not in request:
            self.answer({}, 202)
            return
        result = {
            "initialize": {
                "protocolVersion": "2025-11-25",
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "mock", "version": "1"},
            },
            "tools/list": {"tools": [{"name": "who", "inputSchema": {"type": "object"}}]},
            "tools/call": {"content": [{"type": "text", "text": '"you"'}]},
        }[request["method"]]
        self.answer({"jsonrpc": "2.0", "id": request["id"], "result": result})

    def answer(self, data, status=200, **headers):
        body = json.dumps(data).encode()
        self.send_response(status)
        headers |= {"Content-Type": "application/json", "Content-Length": len(body)}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
