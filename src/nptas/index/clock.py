"""The index's clock: the latest click time, except for dates that the traffic does not bear out."""

import math

from nptas.index.jit import Record, kernel

FIRST_PACE = 3600.0  # a young log may leap by most of a day
REACH_IN_PACES = 20.0
SHORTEST_REACH = 120.0
QUORUM = 30


@kernel
def tick(clock: Record, time: float, opens_session: bool) -> float:
    """Take in one click. Returns its lead: how much earlier than its date it is to be counted."""
    if clock.opened == 0:
        clock.now = clock.last_opening = time
        clock.pace = FIRST_PACE
    if opens_session:
        _track_pace(clock, time)
    reach = max(REACH_IN_PACES * clock.pace, SHORTEST_REACH)
    leap = time - clock.now
    if leap > reach:
        # After a quiet spell, sessions come close together again. Strays are few or scattered.
        if abs(time - clock.rival) > reach:
            clock.votes = 0
        clock.rival = time
        clock.votes += opens_session
        if clock.votes < min(QUORUM, clock.opened // 5, leap // reach):
            # It counts as a click of now; each further one in a row counts for less.
            clock.waiting += 1
            return leap + (clock.waiting - 1) * reach
    clock.votes = clock.waiting = 0
    clock.now = max(clock.now, time)
    return 0.0


@kernel
def _track_pace(clock: Record, time: float) -> None:
    """Step towards the median gap between sessions, which no single date can pull far."""
    step = max(0.002, 3.0 / (clock.opened + 10.0))
    slower = abs(time - clock.last_opening) > clock.pace
    clock.pace = max(1.0, clock.pace * math.exp(step if slower else -step))
    clock.last_opening = time
    clock.opened += 1
