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
    """Raised when an entry's status does not allow the operation."""

    code = "wrong_status"


class NotAllowed(AfterwitError):
    """Raised when the caller lacks the right, as an agent does for what only the user may do."""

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
    """Raised when one of afterwit's own files is damaged, or is of a newer format."""

    code = "bad_state"


class BadModel(AfterwitError):
    """Raised when a model is missing or does not work."""

    code = "bad_model"


class StaleTask(AfterwitError):
    """Raised for an answer to a dream's task that is no longer waiting."""

    code = "stale_task"


class Declined(AfterwitError):
    """Raised when afterwit or the user chooses not to go on. Nothing is broken."""

    code = "declined"


class Clash(AfterwitError):
    """Raised when a change collides with another writer's."""

    code = "clash"


class Changed(Clash):
    """Raised when what a person decided on is no longer as it was shown to them."""

    code = "changed"


class NeedsForce(Clash):
    """Raised for a clash that `--force` overrides."""


class RemoteHasPurgedText(Clash):
    """Raised by a sync that cannot push: only a forced push can replace the remote's history."""

    def __init__(self, url: str, command: str) -> None:
        super().__init__(
            f"{url} still has a purged text in its history, so nothing is pushed until you replace "
            f"that history. This drive has all else that it holds. If git says `stale info`, "
            f"run `afterwit sync` for a new command.\n    {command}"
        )
        self.command = command


class NothingToDo(AfterwitError):
    code = "nothing_to_do"


class Busy(AfterwitError):
    """Raised when another process holds a lock for too long."""

    code = "busy"


class ConcurrentWrite(Busy):
    """Raised when a program that does not take our lock has written in the meantime.

    Nothing was changed, and a second try may well succeed.
    """


class Unreachable(AfterwitError):
    code = "unreachable"


class NoGit(AfterwitError):
    code = "no_git"


class GitFailed(AfterwitError):
    code = "git_failed"


class StorageFailed(AfterwitError):
    code = "storage_failed"


def as_afterwit_error(error: Exception) -> AfterwitError:
    """Return any exception as one that can be reported to the user."""
    if isinstance(error, AfterwitError):
        return error
    if isinstance(error, OSError):
        cause = str(error.strerror or error)
        if error.filename:
            cause += f" ({error.filename})"
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            return StorageFailed(f"{cause}. Free some space, then try again.")
        return StorageFailed(f"{cause}. Put that right, then try again.")
    return AfterwitError(
        f"Unexpected {type(error).__name__}: {error}. This is a bug in afterwit; please report it."
    )
