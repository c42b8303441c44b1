"""Cutting clicks into sessions. All arrays here hold one owner's clicks together, in time order."""

import numpy as np
from numpy.typing import NDArray

from nptas.clicks.log import Codes, Indices, Seconds

Starts = NDArray[np.bool_]  # whether each click opens a session

PAPER_SESSION_SECONDS = 1800


def grouped_rows(owner: Codes) -> Indices:
    """As a stable `argsort`, several times faster."""
    keys = owner.astype(np.int64) << 32 | np.arange(len(owner))
    keys.sort()
    return keys & 0xFFFFFFFF


def owner_starts(owner: Codes) -> Starts:
    starts: Starts = np.diff(owner, prepend=-1) != 0
    return starts


def cut_when_idle(starts: Starts, time: Seconds, idle: float) -> Starts:
    """A click `idle` seconds or more after the one before opens a session."""
    return starts | (np.diff(time, prepend=0) >= idle)


def cut_as_in_paper(starts: Starts, time: Seconds) -> Starts:
    """A click 30 minutes or more after the session's first opens a session."""
    # Complex numbers sort by their real part first, so one search finds the owner and the time.
    keys = np.cumsum(starts) + 1j * time
    starts = np.append(starts, True)
    first = np.flatnonzero(starts[:-1])
    while len(first):
        following = np.searchsorted(keys, keys[first] + 1j * PAPER_SESSION_SECONDS)
        first = following[~starts[following]]
        starts[first] = True
    return starts[:-1]
