"""A split given as a few numbers, so that it can name a job and travel to another machine."""

import math
from dataclasses import dataclass, replace

import numpy as np

from nptas.clicks.log import Clicks
from nptas.clicks.times import format_time
from nptas.errors import NptasError
from nptas.evaluation.split import HELD_OUT, ProtocolName, Split, Targets, by_time, last_tenth

MAIN_LOG = "main"
# Validation leaves at least two thirds of the sessions to fit on.
_LARGEST_VALIDATION = 1 / 3


@dataclass(frozen=True)
class Period:
    """Sessions that begin from `begin` train, and those from `test_from` to `end` are cases."""

    begin: float
    test_from: float
    end: float
    protocol: ProtocolName = "static"
    targets: Targets = "last"
    lag: float = 0.0
    log: str = MAIN_LOG
    validation_cases: int | None = None  # at most; None for a test, which is never thinned

    def validation(self, since: float, cases: int) -> "Period":
        """The same set-up on the end of the training period."""
        return replace(self, test_from=since, end=self.test_from, validation_cases=cases)

    def split(self, clicks: Clicks) -> Split:
        if self.validation_cases is not None:
            clicks = clicks.before(self.end)  # sessions that run on into the test period are cut
        began = clicks.session_start[clicks.session]
        clicks = clicks.take((began >= self.begin) & (began < self.end))
        split = by_time(clicks, self.test_from, self.end, self.protocol, self.targets, self.lag)
        replay = split.replay
        if self.validation_cases is None or len(replay) <= self.validation_cases:
            return split
        kept = np.arange(self.validation_cases) * len(replay) // self.validation_cases
        thinned = replace(replay, ends=replay.ends[kept], cutoffs=replay.cutoffs[kept])
        return replace(split, replay=thinned)


def usual_validation(
    clicks: Clicks, since: float | None, test_from: float | None, test_until: float | None
) -> tuple[float, float]:
    """Where validation begins and ends, before the test period that `evaluate` would take.

    Unless `since` is given it has as many sessions as the test, within limits, so that a static
    model goes as stale in both.
    """
    until = math.inf if test_until is None else test_until
    end = last_tenth(clicks, until) if test_from is None else test_from
    earlier, through_test = np.searchsorted(clicks.session_start, [end, until]).tolist()
    if earlier < 2:
        raise NptasError("there is nothing to tune on: under two sessions begin before the test")
    if since is not None:
        if since > clicks.session_start[earlier - 1]:
            raise NptasError(f"validation must begin before the test, at {format_time(end)}")
        return since, end
    wanted = min(max(through_test - earlier, HELD_OUT * earlier), _LARGEST_VALIDATION * earlier)
    return float(clicks.session_start[earlier - math.ceil(wanted)]), end
