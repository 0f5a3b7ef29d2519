"""The daily dream, where nobody is watching."""

from __future__ import annotations

import os
import sys

from afterwit import faults, settings
from afterwit.dream.operations import Dreams
from afterwit.errors import explained
from afterwit.memory.actor import AGENT
from afterwit.memory.operations import Memory
from afterwit.screen.masking import mask

if __name__ == "__main__":
    try:
        if sys.platform != "win32":
            os.nice(10)
        memory = Memory(settings.Settings.load(sys.argv[1]), None, AGENT)
        Dreams(memory).dream(if_due=True)
        problems = memory.notices
    except Exception as error:
        problems = [str(explained(error))]
    for problem in problems:
        faults.record(settings.home(), f"dream: {mask(problem)}")
