import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"


def test_the_second_session_gets_the_fact_alone(aw):
    done = aw.program(sys.executable, EXAMPLES / "two_sessions.py")
    second = done.stdout.partition("Session 2")[2]
    assert "Deploys go out on Fridays" in second, done.stderr
    assert "CI pushes" not in second
    assert "release workflow" not in second
    assert list(aw.home.iterdir()) == []


def test_the_swarm_reaches_its_conclusion(aw):
    done = aw.program(sys.executable, Path(__file__).parents[1] / "examples/swarm/run.py")
    assert (done.returncode, done.stdout.count("by: agent")) == (0, 11), done.stderr
    assert "Conclusion: add jitter" in done.stdout.splitlines()[-2]
