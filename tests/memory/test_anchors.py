"""An entry is stale when the code that it names has changed, and only then."""

import pytest
from sandbox import write

from afterwit.config.workspace import Workspace
from afterwit.memory.read.anchors import Anchors

NOTE = "round_total in src/cart.py rounds half up"
CART = "def round_total(cents):\n    return int(cents + 0.5)\n"
CHANGED = CART.replace("0.5", "0.4")
# In each, every 1 is part of the definition of `target`, and no 2 is.
SOURCES = {
    "a.py": "x = 2\n@cache(\n  1,\n)\ndef target(\n  a=1,\n):\n  s = '''(\n1'''\n# 2\n  return 1\n"
    "target(2)\n",
    "b.py": "target = [\n  1,\n]\ndef f():\n  target = 2\n",
    "a.ts": "export const target = (a = 1) => {\n  /[(]/.test(`}\n`);\n"
    "  return 1;\n};\ntarget(2);\n",
    "a.js": "class A {\n  async #target(a) {\n    return 1; // 2\n  }\n"
    "  b() { this.#target(2) }\n}\n",
    "a.go": "func (c *Cart) target() int {\n  return 1\n}\nvar b = 2\n",
    "a.rs": "#[cfg(a1)]\npub fn target<'a>(a: &'a T)\nwhere\n  T: A1,\n{\n  1\n}\nfn b() { 2 }\n",
    "A.java": "class A {\n  @B(1)\n  public List<T> target(int a,\n    int b) throws E {\n"
    "    return 1;\n  }\n  int c = target(2);\n}\n",
    "a.c": "int target(int);\nstatic int\ntarget(int a)\n{\n#if A1\n  return 1;\n#endif\n}\n"
    "int b = 2;\n",
    "a.cs": "class A\n{\n  public int target() => 1;\n  int b = 2;\n}\n",
    "a.kt": "private fun Cart.target(a: Int) =\n  a + 1\nval b = 2\n",
    "a.swift": "public func target() -> Int {\n  return 1\n}\nlet b = 2\n",
    "a.php": "<?php\nfunction target($a)\n{\n  return 1;\n}\ntarget(2);\n",
    "a.rb": "def self.target\n  <<-A\n1\nA\nrescue\n  1\nend\nb = 2\n",
    "a.sh": "target() {\n  case $# in\n    a) echo 1;;\n  esac\n  echo 1\n}\ntarget 2\n",
    "a.yml": "a:\n  target:\n  - 1\n  - 1\n  b: 2\n",
    "a.json": '{\n  "target": {\n    "a": 1\n  },\n  "b": 2\n}\n',
    "a.toml": "target = 1\nb = 2\n",
}


def staleness(folder, name, before, after):
    anchor = f"{name}#target"
    (folder / name).write_bytes(before.encode())
    hashes = Anchors(Workspace(folder)).hashes_of(anchor)
    (folder / name).write_bytes(after.encode())
    found = Anchors(Workspace(folder)).stale(anchor, hashes)
    return "".join(str(each).removeprefix(f"{anchor} ") for each in found)


@pytest.mark.parametrize("name", SOURCES)
def test_only_a_change_within_the_definition_counts(tmp_path, name):
    source = SOURCES[name]
    for place in (place for place, character in enumerate(source) if character == "1"):
        edited = f"{source[:place]}7{source[place + 1 :]}"
        assert staleness(tmp_path, name, source, edited) == "has changed", edited
    for edited in (
        source.replace("2", "7"),
        f"\n\n{source}".replace("\n", "\r\n"),
        f"\ufeff{source}".replace("  ", "\t"),
        "".join(f"    {line}\n" for line in source.splitlines()),
    ):
        assert staleness(tmp_path, name, source, edited) == "", edited


@pytest.mark.parametrize(
    ("after", "said"),
    [
        ("def target(a):\n if a:\n  f('x')\n g()\n", ""),
        ('def target(\n a,\n):\n if a:\n  f("x")\n g()\nclass B:\n def target(): ...\n', ""),
        ("def target(a):\n if a:\n  f('x')\n  g()\n", "has changed"),
        ("def target(a):\n if a:\n  f('x ')\n g()\n", "has changed"),
        ("from other import target\n", "is gone"),
    ],
)
def test_layout_counts_only_where_it_has_meaning(tmp_path, after, said):
    before = "def target(a):\n    if a:\n        f('x')\n    g()\n"
    assert staleness(tmp_path, "a.py", before, after) == said


def test_a_change_shows_in_another_clone_until_it_is_confirmed_or_superseded(aw):
    write(aw.project / "src/cart.py", CART)
    write(aw.project / "PROJECT_MEMORY.md", "# Notes\n")
    entry = aw("retain", NOTE, "--to", "project")
    assert entry["anchor"] == "src/cart.py#round_total"
    # Notes in people's drives have this value, so it must not change.
    assert "anchor_hash: 9e2fea-8059c8" in (aw.project / "PROJECT_MEMORY.md").read_text()
    clone = aw.repository("clone")
    write(clone / "PROJECT_MEMORY.md", (aw.project / "PROJECT_MEMORY.md").read_text())

    def reason_with(code):
        write(clone / "src/cart.py", code)
        (found,) = aw("recall", "rounds", cwd=clone)
        return found.get("stale_reason")

    assert reason_with(CHANGED) == "src/cart.py#round_total has changed"
    assert "stale: the code that it names has changed" in aw.hook(cwd=clone)
    for number, (command, *text) in enumerate(
        (["confirm"], ["supersede", NOTE], ["supersede", f"{NOTE} mostly"])
    ):
        code = f"{CHANGED}    log({number})\n"
        assert reason_with(code)
        aw(command, entry["id"], *text, cwd=clone)
        assert reason_with(code) is None
    assert reason_with("") == "src/cart.py#round_total is gone"


def test_an_entry_without_a_hash_is_stale_only_when_its_symbol_is_gone(aw):
    write(aw.project / "PROJECT_MEMORY.md", f"- {NOTE} [anchor: src/cart.py#round_total]\n")
    write(aw.project / "src/cart.py", CHANGED)
    (entry,) = aw("list")
    assert "stale" not in entry
    write(aw.project / "src/cart.py", "")
    assert aw("list")[0]["stale"] is True
    aw("quarantine", entry["id"])
    assert "cart" not in str(aw("list", "--status", "quarantined", agent=True))
