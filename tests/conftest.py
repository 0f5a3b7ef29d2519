import os

import pytest
from hypothesis import HealthCheck, settings
from sandbox import Sandbox

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture
def aw(tmp_path_factory):
    return Sandbox(tmp_path_factory.mktemp("box"))


@pytest.fixture(params=["with git", "without git"])
def anywhere(request, aw):
    """For what must work the same either way."""
    if request.param == "without git":
        aw.project = aw.folder("plain")
    return aw


@pytest.fixture(autouse=True)
def away_from_the_real_home(tmp_path_factory, monkeypatch):
    """For the code that runs in this process. The programs get `Sandbox.env`."""
    for name in [name for name in os.environ if name.startswith(("AFTERWIT_", "CLAUDE", "DEVIN_", "GIT_", "XDG_"))]:
        monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path_factory.getbasetemp() / "no home"))
