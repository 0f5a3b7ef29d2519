"""Two peers that search past Claude Code sessions, run with only loopback reachable (Linux).

Each run is this file again, in a network namespace of its own. There it serves MiniLM as an
OpenAI-style endpoint, has the peer index the machine's sessions, and asks the peer's MCP server.
"""

import json
import os
import socket
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
import peers
from bench import Machine
from stdio_client import connected
from tokenizers import Tokenizer

PACKAGES = {
    "agentsview": ["agentsview==0.46.1"],
    "mempalace": ["mempalace==3.11.0", "tokenizers<1"],
}
AGENTSVIEW = str(peers.CACHE / "agentsview/bin/agentsview")
MEMPALACE = str(peers.CACHE / "mempalace/bin/mempalace")
PORT = 8384
ENDPOINT = f"http://127.0.0.1:{PORT}/v1"
MAX_TOKENS = 256  # MiniLM's window.
SESSIONS_WANTED = 5
UUID_LENGTH = 36
LIMITS = (10, 50, 100)  # Both peers return passages, and many may be of one session.
VARIABLES = {
    "AGENTSVIEW_TELEMETRY_ENABLED": "0",
    "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1",
    "ANONYMIZED_TELEMETRY": "False",
    "DO_NOT_TRACK": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "MEMPALACE_EMBEDDING_MODEL": "openai-compat",
    "MEMPALACE_EMBEDDING_API_URL": ENDPOINT,
    "MEMPALACE_EMBEDDING_API_MODEL": "all-MiniLM-L6-v2",
}
# Its docs fit chunks to the model's window, at two characters a token.
AGENTSVIEW_CONFIG = f"""
[vector]
enabled = true
include_automated = true
[vector.embeddings]
model = "all-MiniLM-L6-v2"
dimension = 384
max_input_chars = 500
[vector.embeddings.servers.local]
endpoint = "{ENDPOINT}"
concurrency = 1
timeout = "5m"
"""


class Run(NamedTuple):
    index_cpu: float  # Seconds of the first index: the peer's processes and the endpoint.
    rankings: list[list[str]]  # For each query, distinct session ids, best first.
    query_ms: float  # The median wall time of a query over MCP, after a warm-up.


def install() -> None:
    for name, packages in PACKAGES.items():
        folder = peers.CACHE / name
        if (folder / "bin" / name).exists():
            continue
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        command = [folder / "bin/pip", "install", "-qq", "--disable-pip-version-check", *packages]
        subprocess.run(command, check=True)
    peers.install_model()


def agentsview(box: Machine, queries: list[str]) -> Run:
    return _without_a_network("agentsview", box, queries)


def mempalace(box: Machine, queries: list[str]) -> Run:
    return _without_a_network("mempalace", box, queries)


def _without_a_network(peer: str, box: Machine, queries: list[str]) -> Run:
    unshare = ["unshare", "-n", *(["--map-root-user"] if os.geteuid() else [])]
    script = [sys.executable, __file__, peer, str(box.home), str(box.project)]
    output = _OfflineMachine(*box).run([*unshare, *script], json.dumps(queries))
    return Run(*json.loads(output))


class _OfflineMachine(Machine):
    @property
    def env(self) -> dict[str, str]:
        return super().env | VARIABLES


def _run_agentsview(box: Machine, queries: list[str]) -> Run:
    config = box.home / ".agentsview/config.toml"
    config.parent.mkdir()
    config.write_text(AGENTSVIEW_CONFIG)
    # A daemon is no child of this process, so its CPU time would be missed.
    directly = ["env", "AGENTSVIEW_NO_DAEMON=1", AGENTSVIEW]
    index_cpu = _cpu_seconds(box, [*directly, "sync"], [*directly, "embeddings", "build"])
    # These are the arguments that its own skill tells an agent to pass.
    advised = {"include_active": True, "include_one_shot": True, "include_automated": True}

    def search(query: str, limit: int) -> list[str]:
        [reply] = client.call(
            "search_content", pattern=query, mode="hybrid", limit=min(limit, 50), **advised
        )
        # Without vectors, it falls back on keywords.
        if reply["effective_mode"] != "hybrid" or reply["coverage"]["semantic"].get("missing"):
            sys.exit(f"agentsview lacks vectors: {reply}")
        # It lists a branch of a session separately, with a suffix on the session's id.
        return [match["session_id"][:UUID_LENGTH] for match in reply["matches"] or []]

    try:
        with connected(box, AGENTSVIEW, "mcp") as client:
            return Run(index_cpu, *_ask(search, queries))
    finally:
        box.run([AGENTSVIEW, "daemon", "stop"])


def _run_mempalace(box: Machine, queries: list[str]) -> Run:
    sessions = str(box.home / ".claude/projects")
    index_cpu = _cpu_seconds(box, [MEMPALACE, "mine", sessions, "--mode", "convos", "--direct"])

    def search(query: str, limit: int) -> list[str]:
        [reply] = client.call("mempalace_search", query=query, limit=limit)
        if "error" in reply or "fallback" in reply:
            sys.exit(f"MemPalace lacks vectors: {reply}")
        return [Path(result["source_file"]).stem for result in reply["results"]]

    with connected(box, f"{MEMPALACE}-mcp") as client:
        return Run(index_cpu, *_ask(search, queries))


def _cpu_seconds(box: Machine, *commands: list[str]) -> float:
    """Run the commands, and return the CPU time that they and this process's endpoint took."""
    before = sum(os.times()[:4])
    for command in commands:
        box.run(command)
    return sum(os.times()[:4]) - before


def _ask(
    search: Callable[[str, int], list[str]], queries: list[str]
) -> tuple[list[list[str]], float]:
    """Return the rankings, and the median milliseconds of each query's first, smallest search."""
    for warm_up in ("How are the tests run?", "Why did the build fail?"):
        search(warm_up, LIMITS[0])
    rankings = []
    times = []
    for query in queries:
        start = time.perf_counter()
        found = search(query, LIMITS[0])
        times.append((time.perf_counter() - start) * 1000)
        for limit in LIMITS[1:]:
            if len(set(found)) < SESSIONS_WANTED:
                found += search(query, limit)
        rankings.append(list(dict.fromkeys(found)))
    return rankings, statistics.median(times)


def _serve_embeddings() -> None:
    """Start the endpoint. Like afterwit, it embeds one text at a time, on one thread."""
    tokenizer = Tokenizer.from_file(str(peers.MODEL / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = onnxruntime.InferenceSession(peers.MODEL / "onnx/model_quantized.onnx", options)

    def embed(text: str) -> list[float]:
        ids = np.array([tokenizer.encode(text).ids], np.int64)
        masks = {"attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector = model.run(None, {"input_ids": ids, **masks})[0][0].mean(axis=0)
        return (vector / np.linalg.norm(vector)).tolist()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
            data = [{"index": at, "embedding": embed(text)} for at, text in enumerate(texts)]
            self.send_response_only(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"data": data}).encode())

    server = HTTPServer(("127.0.0.1", PORT), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()


def main(peer: str, home: str, project: str) -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("An interface other than loopback exists.")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    _serve_embeddings()
    run = {"agentsview": _run_agentsview, "mempalace": _run_mempalace}[peer]
    print(json.dumps(run(_OfflineMachine(Path(home), Path(project)), json.load(sys.stdin))))


if __name__ == "__main__":
    main(*sys.argv[1:])
