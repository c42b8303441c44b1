"""Lets Granian send a group's answers together, where the system can be asked to."""

import asyncio
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

_TURN = 0.1


async def group_answers(has_background_work: Callable[[], bool]) -> None:
    """Granian's threads would take the core from the event loop for every answer.

    As batch threads they wait for it. They would also wait for a snapshot or refit, so not then.
    """
    if sys.platform != "linux":
        return
    with suppress(OSError):  # a sandbox may not allow this
        usual = current = os.sched_getscheduler(0)
        while usual == os.SCHED_OTHER:
            wanted = usual if has_background_work() else os.SCHED_BATCH
            for thread in _native_threads() if wanted != current else ():
                with suppress(ProcessLookupError):
                    os.sched_setscheduler(thread, wanted, os.sched_param(0))
            current = wanted
            await asyncio.sleep(_TURN)


def _native_threads() -> set[int]:
    every = {int(task.name) for task in Path("/proc/self/task").iterdir()}
    return every - {thread.native_id for thread in threading.enumerate()}
