import re
import sys
from pathlib import Path

import pytest
from sandbox import POISON

from afterwit import AfterwitError, Memory


@pytest.fixture
def memory(aw, monkeypatch):
    monkeypatch.setenv("AFTERWIT_HOME", str(aw.state.parent))
    return Memory(aw.project, drive=aw.drive)


def test_it_is_the_command_lines_memory_as_an_agent_has_it(aw, memory):
    old, new = (memory.retain(f"The API port is {port}", tags="api") for port in (80, 81))
    assert new.by == "agent"
    assert new.tags == ("api",)
    assert new.conflicts_with == (old.id,)
    assert len(memory.conflicts()) == 1
    assert memory.retract(old.id).status == "retracted"
    memory.supersede(new.id, "The API port is 82")
    assert (
        [entry.content for entry in memory.recall("port")] == aw.texts() == ["The API port is 82"]
    )
    held = memory.retain(POISON)
    assert held.content == ""
    assert held.reasons == memory.screen(POISON)
    assert memory.entries("quarantined") == [held]
    assert memory.prime() == aw("prime")["text"]
    with pytest.raises(AfterwitError) as refusal:
        memory.retract("ffff")
    assert refusal.value.code == "unknown_id"


def test_the_documented_program_runs(aw):
    (program,) = re.findall(
        r"```python\n(.*?)```", (Path(__file__).parents[1] / "docs/api.md").read_text(), re.DOTALL
    )
    done = aw.program(sys.executable, "-c", program)
    assert done.returncode == 0, done.stderr
    assert "Fridays" in done.stdout, done.stderr
