"""The ways in which afterwit refuses or fails. Each message names the cause and the next step."""

from __future__ import annotations

import errno


class AfterwitError(Exception):
    """An expected failure. `code` is stable: scripts read it from `--json` output."""

    code = "failed"


class BadInput(AfterwitError):
    code = "bad_input"


class TooLarge(AfterwitError):
    code = "too_large"


class UnknownId(AfterwitError):
    code = "unknown_id"


class AmbiguousId(AfterwitError):
    code = "ambiguous_id"


class WrongStatus(AfterwitError):
    code = "wrong_status"


class NotAllowed(AfterwitError):
    code = "not_allowed"


class NoProject(AfterwitError):
    code = "no_project"


class BadDrive(AfterwitError):
    code = "bad_drive"


class BadFile(AfterwitError):
    code = "bad_file"


class SecretInFile(AfterwitError):
    code = "secret_in_file"


class BadState(AfterwitError):
    code = "bad_state"


class BadModel(AfterwitError):
    code = "bad_model"


class StaleTask(AfterwitError):
    code = "stale_task"


class Declined(AfterwitError):
    code = "declined"


class Clash(AfterwitError):
    code = "clash"


class NeedsForce(Clash):
    pass


class RemoteHasPurgedText(Clash):
    """Raised by a sync that cannot push, since only a forced push can replace the remote's history."""

    def __init__(self, url: str, command: str) -> None:
        super().__init__(
            f"{url} still has a purged text in its history, so nothing is pushed until you replace "
            f"that history. This drive has everything else that it holds. Run: {command}"
        )
        self.command = command


class NothingToDo(AfterwitError):
    code = "nothing_to_do"


class Busy(AfterwitError):
    code = "busy"


class ConcurrentWrite(Busy):
    """By a program that does not take our lock. Nothing was changed, and a second try may well succeed."""


class Unreachable(AfterwitError):
    code = "unreachable"


class NoGit(AfterwitError):
    code = "no_git"


class GitFailed(AfterwitError):
    code = "git_failed"


class StorageFailed(AfterwitError):
    code = "storage_failed"


def as_afterwit_error(error: Exception) -> AfterwitError:
    """Any exception as one that a door can report."""
    if isinstance(error, AfterwitError):
        return error
    if isinstance(error, OSError):
        place = f" ({error.filename})" if error.filename else ""
        step = (
            "Free some space" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Put that right"
        )
        return StorageFailed(f"{error.strerror or error}{place}. {step}, then try again.")
    return AfterwitError(
        f"Unexpected {type(error).__name__}: {error}. This is a bug in afterwit; please report it."
    )
