import os
import re
import sys
from pathlib import Path

import pytest
from chats import Chat
from forked import ForkServers
from hypothesis import HealthCheck, settings
from sandbox import Sandbox

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption(
        "--fresh-processes", action="store_true", help="Start Python anew for every command."
    )


def pytest_configure(config):
    if sys.platform == "linux" and not config.getoption("--fresh-processes"):
        Sandbox.fork_server = ForkServers()


@pytest.hookimpl(trylast=True)
def pytest_sessionfinish():
    if Sandbox.fork_server:
        Sandbox.fork_server.close()


@pytest.fixture
def aw(tmp_path_factory):
    return Sandbox(tmp_path_factory.mktemp("box"))


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def downloaded(tmp_path_factory):
    """The model's folder, fetched as a user would."""
    box = Sandbox(tmp_path_factory.mktemp("model"))
    network = {
        name: value
        for name, value in os.environ.items()
        if re.search("^HF_HUB_|_PROXY$|SSL|_CA_", name.upper())
    }
    return Path(box("models", env={"HF_HUB_OFFLINE": "0"} | network)["folder"])


@pytest.fixture
def with_model(aw, downloaded):
    aw("config", "recall.model", downloaded)
    return aw


@pytest.fixture(params=["with git", "without git"])
def anywhere(request, aw):
    """For what must work the same either way."""
    if request.param == "without git":
        aw.project = aw.folder("plain")
    return aw


@pytest.fixture(autouse=True)
def away_from_the_real_home(tmp_path_factory, monkeypatch):
    """For the code that runs in this process. The programs get `Sandbox.env`."""
    for name in [
        name
        for name in os.environ
        if name.startswith(("AFTERWIT_", "CLAUDE", "DEVIN_", "GIT_", "XDG_"))
    ]:
        monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path_factory.getbasetemp() / "no home"))


@pytest.fixture
def chat(aw):
    return Chat(aw)


@pytest.fixture
def other_chat(aw):
    return Chat(aw, "other")


@pytest.fixture
def with_history(aw):
    del aw.env["AFTERWIT_HISTORY"]
    return aw
