"""Running a form's action once, however often a double click sends it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future

from afterwit.system.fingerprint import fingerprint
from afterwit.web.visit import Done

_KEPT = 200


class Submissions:
    """The latest forms, each with its result. A form's `once` is new each time it is shown."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._results: dict[str, Future[Done]] = {}

    def result_of(self, form: Mapping[str, str], run: Callable[[], Done]) -> Done:
        """Return what `run` returns, or what it returned when this form was first sent."""
        if not form.get("once"):
            return run()
        key = fingerprint(sorted(form.items()))
        own: Future[Done] = Future()
        with self._lock:
            first = self._results.setdefault(key, own)
            self._results = dict(list(self._results.items())[-_KEPT:])
        if first is own:
            try:
                own.set_result(run())
            except BaseException as error:
                own.set_exception(error)
        return first.result()
