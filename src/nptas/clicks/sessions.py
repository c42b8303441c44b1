"""Cutting clicks into sessions. The cuts take each owner's clicks together, in time order."""

import numpy as np
from numpy.typing import NDArray

from nptas.clicks.log import Codes, Indices, Seconds, stable_order

Starts = NDArray[np.bool_]  # whether each click opens a session

PAPER_SESSION_SECONDS = 1800


def by_owner(kept: NDArray[np.bool_], by_time: Indices, owner: Codes, time: Seconds) -> Indices:
    """The kept rows with each owner's together, in time order. Many logs are so already."""
    rows = np.flatnonzero(kept)
    steps = np.diff(owner[rows])
    if np.all((steps > 0) | ((steps == 0) & (np.diff(time[rows]) >= 0))):
        return rows
    rows = by_time[kept[by_time]]
    return rows[stable_order(owner[rows])]


def owner_starts(owner: Codes) -> Starts:
    starts = np.ones(len(owner), bool)
    starts[1:] = owner[1:] != owner[:-1]
    return starts


def ends(starts: Starts) -> Starts:
    """Whether each click is the last before a start."""
    return np.roll(starts, -1)


def count_within(starts: Starts) -> Indices:
    """1, 2, 3 and so on, from 1 again at each start."""
    places = np.arange(len(starts))
    return places + 1 - np.maximum.accumulate(places * starts)


def cut_when_idle(starts: Starts, time: Seconds, idle: float) -> Starts:
    """A click `idle` seconds or more after the one before opens a session."""
    return starts | (np.diff(time, prepend=0) >= idle)


def cut_as_in_paper(starts: Starts, time: Seconds) -> Starts:
    """A click 30 minutes or more after the session's first opens a session."""
    owner_first = np.flatnonzero(starts)
    lasting = time[ends(starts)] >= time[owner_first] + PAPER_SESSION_SECONDS
    rows = np.flatnonzero(np.repeat(lasting, np.diff(owner_first, append=len(starts))))
    # Complex numbers sort by their real part first, so one search finds the owner and the time.
    keys = np.cumsum(starts[rows]) + 1j * time[rows]
    opens = np.append(starts[rows], True)
    first = np.flatnonzero(opens[:-1])
    while len(first):
        following = np.searchsorted(keys, keys[first] + 1j * PAPER_SESSION_SECONDS)
        first = following[~opens[following]]
        opens[first] = True
    starts = starts.copy()
    starts[rows] = opens[:-1]
    return starts
