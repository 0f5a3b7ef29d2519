"""The user's yes or no to a daily dream with a model."""

from __future__ import annotations

from collections.abc import Iterable

from afterwit import hosts
from afterwit.config import settings
from afterwit.config.settings import Settings
from afterwit.dream.llm.presets import PRESETS
from afterwit.system import files, programs

OFF = "off"
TOKENS_PER_SESSION = 1_000
CHOICES = (*PRESETS, OFF)


def candidates(options: Settings, host_names: Iterable[str]) -> list[str]:
    """Return the installed agent programs to offer as the model.

    There are none if the user has been asked before, has named a model, or has no daily dream.
    """
    if options.dream.has_a_model or not options.dream.is_daily:
        return []
    if (options.home / "dreams" / "asked").exists():
        return []
    with_a_preset = (name for name in host_names if name in PRESETS)
    return [name for name in with_a_preset if programs.find(hosts.named(name).program)]


def terms(options: Settings) -> str:
    """Return the text that tells the user what they agree to."""
    return (
        "A daily dream can learn from past and new sessions. Your agent runs it, on your account, "
        "with no tools. Sent, from all projects and hosts: notes, prompts, the ends of replies and "
        "files like AGENTS.md; secrets masked, no tool output. "
        f"Cost: about {TOKENS_PER_SESSION:,} tokens a session, at most "
        f"{options.dream.daily_tokens:,} a day."
    )


def record(options: Settings, choice: str) -> None:
    """Make `choice` the only model of dreams, and remember that the user was asked."""
    if choice != options.dream.command:
        if options.dream.has_a_model:  # The address and the model's name were another program's.
            for key in ("dream.url", "dream.model", "dream.command"):
                settings.store(key, None)
        if choice != OFF:
            settings.store("dream.command", choice)
    (files.private_folder(options.home, "dreams") / "asked").touch()
