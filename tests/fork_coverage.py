"""The coverage of forks, gathered in the process that they come from.

Left to itself, coverage.py has each fork create a database, which costs as much as a short command.
"""

import atexit
import json
import os
import sys
import tempfile
from contextlib import contextmanager


@contextmanager
def gathered():
    """Add the lines that forks run in this block to this process's coverage, if that is on."""
    measurement = "coverage" in sys.modules and sys.modules["coverage"].Coverage.current()
    if not measurement:
        yield
        return

    import posix

    measurement.save()  # So that no fork reports the imports again.
    # Coverage.py has no public way to do either of these.
    atexit.unregister(measurement._atexit)
    unsaved = measurement._collector.data

    def report_and_exit(status):
        sys.settrace(None)
        lines = {file: list(numbers) for file, numbers in unsaved.copy().items() if numbers}
        try:
            os.write(reports.fileno(), json.dumps(lines).encode() + b"\n")
        finally:
            posix._exit(status)

    with tempfile.TemporaryFile("a+b") as reports:
        os._exit = report_and_exit
        yield
        reports.seek(0)
        for report in reports:
            for file, numbers in json.loads(report).items():
                unsaved.setdefault(file, set()).update(numbers)
    measurement.save()
