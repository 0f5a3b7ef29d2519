"""The daily dream, where nobody is watching."""

from __future__ import annotations

import os
import sys

from afterwit.config import settings
from afterwit.dream.service import Dreams
from afterwit.memory.model.actor import AGENT
from afterwit.memory.service import Memory
from afterwit.screen.masking import mask
from afterwit.system import error_log
from afterwit.system.errors import as_afterwit_error

if __name__ == "__main__":
    try:
        if sys.platform != "win32":
            os.nice(10)
        memory = Memory(settings.Settings.load(sys.argv[1]), None, AGENT)
        Dreams(memory).dream(if_due=True)
        problems = memory.notices
    except Exception as error:
        problems = [str(as_afterwit_error(error))]
    for problem in problems:
        error_log.record(settings.home(), f"dream: {mask(problem)}")
