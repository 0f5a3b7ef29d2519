import json

import pytest

RIVERS = [
    "amazon",
    "danube",
    "elbe",
    "ganges",
    "hudson",
    "indus",
    "jordan",
    "loire",
    "mekong",
    "niger",
    "nile",
    "rhine",
    "seine",
    "thames",
    "volga",
    "yukon",
]


@pytest.fixture
def fill(aw):
    """A drive with these lines of an agent's, and enough others for a tenth to be something."""

    def fill(*lines, others=32, **files):
        plain = (f"The {RIVERS[n % 16]} service has job {n}" for n in range(others))
        stamped = (
            line if line.endswith("]") else f"{line} [added: 2026-01-01; by: agent]"
            for line in (*lines, *plain)
        )
        index = "# Memory\n\n## Index\n\n" + "".join(
            f"- [[{name}]]\n" for name in ("notes", *files)
        )
        texts = {f"{name}.md": text for name, text in files.items()}
        aw.keep_by_hand(
            {"MEMORY.md": index, "notes.md": "".join(f"- {line}\n" for line in stamped), **texts}
        )

    return fill


@pytest.fixture
def answer(aw):
    """Answers the task that waits with these operations."""

    def answer(*operations, **options):
        task = aw("dream", "--task", **options)["task"]
        return aw(
            "dream",
            "--answer",
            "-",
            stdin=json.dumps({"task": task, "operations": operations}),
            **options,
        )

    return answer
