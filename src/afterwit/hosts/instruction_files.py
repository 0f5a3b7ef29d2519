"""Finding and reading `CLAUDE.md`, `AGENTS.md` and `GEMINI.md`. Nothing here writes them.

A note is not primed if the host has loaded it already, so a file counts as loaded only if that is
sure. Where a setting of the host's may change what it loads, the files concerned do not count.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from afterwit.hosts.host import config_folder, folder

_MAX_BYTES = 64 * 1024  # Of all files together. It bounds the time of a hook.
_MAX_FILES = 50
_MAX_SETTINGS_BYTES = 1024 * 1024
_CODEX_MAX_BYTES = 32 * 1024  # Of a project's files together. Codex cuts off the rest.
_CLAUDE_IMPORT_DEPTH = 4
_CLAUDE_MEMORY_LINES = 200  # Of its own memory's index, it loads only the start.
_CLAUDE_MEMORY_BYTES = 25_000
_GEMINI_IMPORT_DEPTH = 5
_GEMINI_TRUST_FILE = "trustedFolders.json"
_CLAUDE_NAMES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_CODEX_NAMES = ("AGENTS.override.md", "AGENTS.md")
_IMPORT = r"(?<!\S)@(\S+\.md)(?!\S)"
_CODE_OR_COMMENT = r"(?s)(```|~~~).*?(?:\1|\Z)|`[^`\n]*`|<!--.*?(?:-->|\Z)"


def loaded_by(session: str, working_folder: str) -> list[str]:
    """Return the texts that the host of a session, named `HOST/ID`, has put into its context."""
    read_files = _HOSTS.get(session.partition("/")[0])
    if not read_files or not working_folder:
        return []
    reader = _Reader()
    try:
        read_files(reader, Path(working_folder).resolve())
    except (OSError, RuntimeError):  # The second is for a loop of links, or no home folder.
        return []
    return list(reader.texts.values())


def of_project(root: Path) -> dict[str, str]:
    """Return the texts of a project's files for any host, by their paths from its root.

    A cloned repository can link to or import anything, so only its own Markdown is read.
    """
    root = root.resolve()
    reader = _Reader(confined_to=root)
    for name in (*_CLAUDE_NAMES, *_CODEX_NAMES, "GEMINI.md"):
        reader.read(root / name, _GEMINI_IMPORT_DEPTH, imports_within=root)
    for rule in _rules_in(root / ".claude"):
        reader.read(rule, _CLAUDE_IMPORT_DEPTH, imports_within=root)
    return {path.relative_to(root).as_posix(): text for path, text in reader.texts.items()}


class _Reader:
    """Reads files and what they import: each once, and no more than `_MAX_BYTES` in all."""

    def __init__(self, confined_to: Path | None = None) -> None:
        self.texts: dict[Path, str] = {}
        self._confined_to = confined_to
        self._bytes_left = _MAX_BYTES

    def read(
        self,
        file: Path,
        import_depth: int = 0,
        *,
        imports_within: Path | None = None,
        max_bytes: int = _MAX_BYTES,
    ) -> None:
        if not _is_a_file(file) or len(self.texts) >= _MAX_FILES:
            return
        real = file.resolve()
        if real in self.texts or not self._may_read(real):
            return
        limit = max(0, min(max_bytes, self._bytes_left))
        data = _first_bytes(real, limit + 1)
        if len(data) > limit:  # Half a sentence may say something else than the whole.
            data = data[:limit].replace(b"\r\n", b"\n").rpartition(b"\n")[0]
            data = data[: max(0, data.rfind(b"\n\n"), data.rfind(b"\n- "))]
        self._bytes_left -= len(data)
        text = data.decode("utf-8-sig", errors="replace")
        self.texts[real] = text
        if not import_depth:
            return
        for imported in _imports(text, real.parent):
            if not imports_within or imported.is_relative_to(imports_within):
                self.read(imported, import_depth - 1, imports_within=imports_within)

    def _may_read(self, real: Path) -> bool:
        if not self._confined_to:
            return True
        return real.is_relative_to(self._confined_to) and real.suffix.lower() == ".md"


def _read_claude_files(reader: _Reader, working_folder: Path) -> None:
    """Read what Claude Code loads: the user's files, and those of each folder up to `/`.

    `AGENTS.md` counts only if it is imported. In place of a missing `CLAUDE.md` it is loaded by
    some versions and settings, and not by others.
    """
    # After a compaction, the agent's shell may be elsewhere than where the session began.
    start = Path(os.environ.get("CLAUDE_PROJECT_DIR") or working_folder).resolve()
    home = folder("CLAUDE_CONFIG_DIR", "~/.claude")
    folders = _up_to_the_top(start)
    settings = [home / "settings.json"]
    for each in _up_to_the_repository(start):
        settings += [each / ".claude/settings.json", each / ".claude/settings.local.json"]
    if os.environ.get("CLAUDE_CODE_DISABLE_CLAUDE_MDS") or _mention(settings, "claudeMdExcludes"):
        return
    for file in _unconditional([home / "CLAUDE.md", *_rules_in(home)]):
        reader.read(file, _CLAUDE_IMPORT_DEPTH)
    if _up_to_the_repository(start)[-1] not in _up_to_the_top(working_folder):
        return  # It has moved to another checkout.
    for each in folders:
        files = [*(each / name for name in _CLAUDE_NAMES), *_rules_in(each / ".claude")]
        for file in _unconditional(files):
            # An import from outside the starting folder needs the user's approval.
            reader.read(file, _CLAUDE_IMPORT_DEPTH, imports_within=start)
    is_memory_changed = os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY") or _mention(
        settings, "autoMemory"
    )
    if not is_memory_changed:
        slug = re.sub("[^A-Za-z0-9]", "-", str(_up_to_the_repository(start)[-1]))
        index = home / "projects" / slug / "memory/MEMORY.md"
        lines = _first_bytes(index, _CLAUDE_MEMORY_BYTES).splitlines(keepends=True)
        reader.read(index, max_bytes=sum(map(len, lines[:_CLAUDE_MEMORY_LINES])))


def _read_codex_files(reader: _Reader, working_folder: Path) -> None:
    """Read what Codex loads: the user's file, and one a folder from the repository's root down."""
    home = folder("CODEX_HOME", "~/.codex")
    for file in _existing(home / name for name in _CODEX_NAMES)[:1]:
        reader.read(file)
    folders = _up_to_the_repository(working_folder)
    settings = [home / "config.toml", *(each / ".codex/config.toml" for each in folders)]
    if _mention(settings, "project_root_markers", '"untrusted"'):
        return
    limits = re.findall(r"(?m)^\s*project_doc_max_bytes\s*=\s*(\d[\d_]{0,15})", _joined(settings))
    bytes_left = min([_CODEX_MAX_BYTES, *(int(limit.replace("_", "")) for limit in limits)])
    for each in reversed(folders):
        for file in _existing(each / name for name in _CODEX_NAMES)[:1]:
            reader.read(file, max_bytes=bytes_left)
            bytes_left -= file.stat().st_size


def _read_gemini_files(reader: _Reader, working_folder: Path) -> None:
    """Read what Gemini CLI loads: the user's file, and those up to the repository's root."""
    home = folder("GEMINI_CLI_HOME", "~") / ".gemini"
    folders = _up_to_the_repository(working_folder)
    settings = _joined([home / "settings.json", working_folder / ".gemini/settings.json"])
    chosen = re.findall(r'"(?:contextF|f)ileName"\s*:\s*("[^"]*"|\[[^\]]*\])', settings)
    names = re.findall(r'"([^"]+)"', chosen[-1]) if chosen else ["GEMINI.md"]
    # An extension's hooks run even in a folder that is not trusted, whose files are not loaded.
    distrusted = re.findall(r'"([^"]+)"\s*:\s*"DO_NOT_TRUST"', _joined([home / _GEMINI_TRUST_FILE]))
    if any(map(working_folder.is_relative_to, distrusted)):
        folders = []
    for name in names:
        reader.read(home / name, _GEMINI_IMPORT_DEPTH, imports_within=home.resolve())
        for each in folders:
            reader.read(each / name, _GEMINI_IMPORT_DEPTH, imports_within=folders[-1])


def _read_opencode_files(reader: _Reader, working_folder: Path) -> None:
    """Read what OpenCode loads: `AGENTS.md`, or where there is none at all `CLAUDE.md`."""
    switches = [name for name in os.environ if name.startswith("OPENCODE_DISABLE_")]
    takes_claudes = not any("CLAUDE_CODE" in name for name in switches)
    home = folder("OPENCODE_CONFIG_DIR", str(config_folder() / "opencode"))
    folders = _up_to_the_repository(working_folder)
    of_the_user = _existing([home / "AGENTS.md"])
    of_the_project = _existing(each / "AGENTS.md" for each in folders)
    if takes_claudes:
        of_the_user = of_the_user or [Path.home() / ".claude/CLAUDE.md"]
        of_the_project = of_the_project or [each / "CLAUDE.md" for each in folders]
    if "OPENCODE_DISABLE_PROJECT_CONFIG" in switches:
        of_the_project = []
    for file in (*of_the_user, *of_the_project):
        reader.read(file)


_HOSTS: dict[str, Callable[[_Reader, Path], None]] = {
    "claude": _read_claude_files,
    "codex": _read_codex_files,
    "gemini": _read_gemini_files,
    "opencode": _read_opencode_files,
}


def _imports(text: str, beside: Path) -> Iterator[Path]:
    """Yield the Markdown files that a text names with `@`, outside of code and comments."""
    if "@" not in text:
        return
    for name in re.findall(_IMPORT, re.sub(_CODE_OR_COMMENT, "`", text))[:_MAX_FILES]:
        file = Path.home() / name[2:] if name.startswith("~/") else beside / name
        if _is_a_file(file):
            yield file.resolve()


def _rules_in(claude_folder: Path) -> list[Path]:
    rules: list[Path] = []
    for parent, _, names in os.walk(claude_folder / "rules"):
        rules += [Path(parent, name) for name in names if name.endswith(".md")]
        if len(rules) > _MAX_FILES:
            break
    return sorted(rules)[:_MAX_FILES]


def _unconditional(files: Iterable[Path]) -> Iterator[Path]:
    """Yield the files that exist, but for the rules that are loaded only for some paths."""
    for file in _existing(files):
        start = _first_bytes(file, 2000).removeprefix(b"\xef\xbb\xbf")
        if not (start.startswith(b"---") and b"\npaths" in start):
            yield file


def _up_to_the_top(start: Path) -> list[Path]:
    """Return a folder and those above it, without `/`."""
    return [start, *start.parents][:-1]


def _up_to_the_repository(start: Path) -> list[Path]:
    """Return the folders from this one to its repository's root. Outside of one, it is alone."""
    folders = _up_to_the_top(start)
    for count, each in enumerate(folders, 1):
        if (each / ".git").exists():
            return folders[:count]
    return [start]


def _existing(files: Iterable[Path]) -> list[Path]:
    return [file for file in files if _is_a_file(file)]


def _is_a_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # Its name is too long, or its folder is closed.
        return False


def _mention(settings_files: Sequence[Path], *words: str) -> bool:
    text = _joined(settings_files)
    return any(word in text for word in words)


def _joined(settings_files: Sequence[Path]) -> str:
    """Return the text of settings files. Parsing them would cost more than all else here."""
    contents = (_first_bytes(file, _MAX_SETTINGS_BYTES) for file in _existing(settings_files))
    return b"\n".join(contents).decode(errors="replace")


def _first_bytes(file: Path, count: int) -> bytes:
    """Return the start of a file, or nothing if it cannot be read."""
    try:
        with file.open("rb") as opened:
            return opened.read(count)
    except OSError:
        return b""
