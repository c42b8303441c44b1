"""What the study runs: data sets, folds, models and budgets."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from nptas.clicks.log import Clicks
from nptas.clicks.times import format_time
from nptas.errors import NptasError
from nptas.evaluation.split import DAY, HOUR, ProtocolName
from nptas.study.periods import Period


@dataclass(frozen=True)
class DataSet:
    title: str
    folds: int
    fold_days: int  # the last is for testing, and the one before it for validation
    midnight: float  # local, in seconds after midnight UTC
    variants_figure: int  # its number in the paper
    published: Mapping[str, tuple[float | None, ...]] = field(default_factory=dict)

    def static_folds(self, clicks: Clicks) -> list[Period]:
        first, length = self._first_day(clicks), self.fold_days * DAY
        begins = (first + fold * length for fold in range(self.folds))
        return [Period(begin, begin + length - DAY, begin + length) for begin in begins]

    def streaming(self, clicks: Clicks, protocol: ProtocolName) -> Period:
        """The first fold's days are for fitting and tuning, and all later ones for testing."""
        first, *_, last = self.static_folds(clicks)
        return Period(first.begin, first.end, last.end, protocol)

    def _first_day(self, clicks: Clicks) -> float:
        starts, days = clicks.session_start, self.folds * self.fold_days
        early = float(starts[len(starts) // 1000])  # not the first: it may be a stray date
        first = (early - self.midnight) // DAY * DAY + self.midnight
        daily = np.diff(np.searchsorted(starts, first + DAY * np.arange(days + 1)))
        if not daily.all():
            raise NptasError(
                f"the {self.title} study needs {days} days of clicks from {format_time(first)},"
                f" and the log has none on day {np.argmin(daily) + 1}"
            )
        return first


# HR@20, NDCG@20 and ILD@20 (Gong and Zhu, SIGIR 2022)
_PUBLISHED_ON_GLOBO = {
    "STAN": (0.127, 0.065, 0.31),
    "GRU4Rec": (0.128, 0.060, 0.94),
    "STAMP": (0.144, 0.070, 0.80),
    "SR-GNN": (0.128, 0.063, 0.92),
    "TCAR, their best": (0.185, 0.094, None),
}
DATA_SETS = {
    "globo": DataSet(
        "Globo",
        folds=4,
        fold_days=4,
        midnight=3 * HOUR,
        variants_figure=2,
        published=_PUBLISHED_ON_GLOBO,
    ),
    "adressa": DataSet("Adressa", folds=2, fold_days=10, midnight=-HOUR, variants_figure=3),
}


@dataclass(frozen=True)
class Budget:
    trials: int = 40  # for each model without a network, on each fold and protocol
    validation_cases: int = 10_000
    neural: bool = True
    neural_trials: int = 0  # on each fold; 0 takes the defaults
    seeds: int = 1  # for each neural model
    epochs: int | None = None  # at most; None takes the default
    sessions: int | None = None  # an even sample of the log; None takes all
    simulated_sessions: int = 40_000


QUICK = Budget(trials=4, validation_cases=2000, epochs=2, sessions=40_000, simulated_sessions=5000)


class Entry(NamedTuple):
    """A row of a table: a model, and the parameters that are not tuned."""

    model: str
    fixed: dict[str, Any]


NPTAS, UNWEIGHTED, TRENDING, BLEND = "NPTAS", "NPTAS, neighbors unweighted", "Trending", "Blend"
NEIGHBOR_BASELINES = ("SKNN", "STAN", "VSTAN")
NEURAL_BASELINES = ("GRU4Rec", "STAMP", "SR-GNN")
VARIANTS = {f"NPTAS-{name.upper()}": name for name in ("w1", "w2", "w3")}

_UNFILLED = {"fill": False}
NEIGHBORS = {
    **{label: Entry(label.lower(), _UNFILLED) for label in (*NEIGHBOR_BASELINES, NPTAS)},
    UNWEIGHTED: Entry("nptas", _UNFILLED | {"weight_neighbors": False}),
}
TUNED = NEIGHBORS | {TRENDING: Entry("trending", {})}
NEURAL = {label: Entry(label.lower().replace("-", ""), _UNFILLED) for label in NEURAL_BASELINES}

STREAMING: tuple[ProtocolName, ...] = ("hourly", "live")
DIVERSITIES = (0.0, 0.25, 0.5, 0.75, 1.0)

WITH_DWELL, WITHOUT_DWELL = "With dwell times", "Without"
DWELL_ENTRIES = {
    WITH_DWELL: Entry("nptas", _UNFILLED),
    WITHOUT_DWELL: Entry("nptas", _UNFILLED | {"position_mix": 1.0, "distance_mix": 1.0}),
}
MISCLICKS = (0.0, 0.2, 0.4)

# The paper's seven parameters. Each sweep ends on the two limits that its section 3.6 discusses.
_SCALES, _MIXES = (0.05, 0.25, 1.0, 4.0, 16.0, math.inf), (0.0, 0.25, 0.5, 0.75, 0.9, 1.0)
SWEEPS = {
    "position_scale": _SCALES,
    "dwell_scale": _SCALES,
    "position_mix": _MIXES,
    "recency_scale": (60.0, HOUR / 2, 3 * HOUR, 12 * HOUR, 2 * DAY, math.inf),
    "distance_scale": _SCALES,
    "dwell_gap_scale": _SCALES,
    "distance_mix": _MIXES,
}
SYMBOLS = dict(zip(SWEEPS, ("λ11", "λ12", "φ1", "λ2", "λ31", "λ32", "φ2"), strict=True))
