"""Which clicks train, which are cases, and what each case may see."""

import math
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from nptas.clicks.log import Clicks, Indices, Seconds
from nptas.clicks.times import format_time
from nptas.errors import NptasError
from nptas.models.replay import Replay, case_ends, in_order

ProtocolName = Literal["static", "hourly", "live"]
Targets = Literal["all", "last"]

HOUR, DAY = 3600.0, 86_400.0
HELD_OUT = 0.1


@dataclass(frozen=True)
class Split:
    """A training log and the replay that follows it. Any number of models can use one."""

    train: Clicks
    replay: Replay
    protocol: ProtocolName
    targets: Targets
    lag: float
    notes: tuple[str, ...]
    period: float = DAY  # how long the test lasts, if that is known beforehand

    @property
    def staleness(self) -> float:
        """The oldest that a model's knowledge gets; on average it is half as old."""
        return {"live": 0.0, "hourly": HOUR, "static": self.period}[self.protocol] + 2 * self.lag


def by_time(
    clicks: Clicks,
    test_from: float | None,
    test_until: float | None,
    protocol: ProtocolName,
    targets: Targets,
    lag: float = 0.0,
) -> Split:
    """Test on the sessions that begin in a period; by default on the last tenth."""
    until = math.inf if test_until is None else test_until
    held_out = test_from is None
    if test_from is None:
        test_from = last_tenth(clicks, until)
    ends = _cases(clicks, test_from, until, targets)
    cutoffs = _cutoffs(clicks, ends, protocol, test_from) - lag
    since = (test_from // HOUR * HOUR if protocol == "hourly" else test_from) - lag
    train = clicks.before(since)
    if len(train) == 0 and protocol == "static":
        raise NptasError(f"there is nothing to train on before {format_time(since)}")
    sessions = len(np.unique(clicks.session[clicks.by_session[ends]]))
    period = f"from {format_time(test_from)}"
    if test_until is not None:
        period += f" until {format_time(test_until)}"
    note = (
        f"{'No split was given, so the last tenth of the sessions is held out. ' * held_out}"
        f"Fitting on {len(train):,} clicks; testing on {len(ends):,} cases"
        f" in {sessions:,} sessions of two clicks or more that begin {period}."
    )
    replay, length = in_order(clicks, ends, cutoffs, since), until - test_from
    return Split(
        train, replay, protocol, targets, lag, (note,), length if length < math.inf else DAY
    )


def by_logs(
    train: Clicks, test: Clicks, protocol: ProtocolName, targets: Targets, lag: float = 0.0
) -> Split:
    """Fit on all of one log and test on all of another."""
    ends = _cases(test, -math.inf, math.inf, targets)
    notes = [f"Fitting on {len(train):,} clicks; testing on {len(ends):,} cases of the test log."]
    if len(train) > 0 and train.time[-1] >= test.time[0]:
        notes.append(
            f"The logs overlap: training runs until {format_time(train.time[-1])} and the test"
            f" begins at {format_time(test.time[0])}, so models may have seen the future."
        )
    if not set(train.session_ids).isdisjoint(test.session_ids):
        notes.append("Some session ids occur in both logs; they are taken as different sessions.")
        test = replace(test, session_ids=[f"test:{name}" for name in test.session_ids])
    test = replace(test, catalog={**train.catalog, **test.catalog})
    cutoffs = _cutoffs(test, ends, protocol, test.time[0]) - lag
    replay = in_order(test, ends, cutoffs, -math.inf)
    return Split(train, replay, protocol, targets, lag, tuple(notes))


def last_tenth(clicks: Clicks, until: float) -> float:
    starts = clicks.session_start[clicks.session_start < until]
    if len(starts) < 2:
        raise NptasError(f"a log needs two sessions or more to be split, and has {len(starts)}")
    return float(starts[-math.ceil(HELD_OUT * len(starts))])


def _cases(log: Clicks, begin: float, end: float, targets: Targets) -> Indices:
    _check_choice("targets", targets, get_args(Targets))
    if begin >= end:
        raise NptasError("the test period ends before it begins")
    ends = case_ends(log, begin, end, last_only=targets == "last")
    if len(ends) == 0:
        span = " to ".join(map(format_time, log.time[[0, -1]])) if len(log) else "no time"
        raise NptasError(
            "there is nothing to test on: no session of two clicks or more begins in the test"
            f" period (the log spans {span})"
        )
    return ends


def _cutoffs(log: Clicks, ends: Indices, protocol: ProtocolName, test_from: float) -> Seconds:
    _check_choice("protocol", protocol, get_args(ProtocolName))
    read = log.by_session[ends]
    if protocol == "live":
        return log.time[read]
    if protocol == "hourly":
        return log.session_start[log.session[read]] // HOUR * HOUR
    return np.full(len(ends), test_from)


def _check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise NptasError(f"{name} is one of {', '.join(choices)}, not {value!r}")
