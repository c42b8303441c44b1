"""One model's results over the folds, which count equally, with their intervals."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from nptas.evaluation.metrics import gains
from nptas.evaluation.significance import Bootstrap
from nptas.index.jit import Rows
from nptas.study.jobs import Outcome

K = 20
ACCURACY = ("hr", "ndcg")
ILD, ILD_AS_0 = f"ild@{K}", f"ild_skipped_as_0@{K}"


class Estimate(NamedTuple):
    """A mean and its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return "{:.4f} [{:.4f}, {:.4f}]".format(*self)


class Difference(Estimate):
    def __str__(self) -> str:
        return "{:+.4f} [{:+.4f}, {:+.4f}]".format(*self)


class Scores:
    def __init__(self, folds: Sequence[Outcome]) -> None:
        self.folds = folds
        self.cases = sum(len(fold.ranks) for fold in folds)

    def by_fold(self, figure: str) -> list[float]:
        """NaN where a fold has no such figure."""
        return [np.nan if (v := fold.figures[figure]) is None else v for fold in self.folds]

    def mean(self, figure: str) -> float:
        return float(np.mean(self.by_fold(figure)))

    def share(self, count: str) -> float:
        """Of the cases."""
        return float(np.mean(np.divide(self.by_fold(count), self.by_fold("cases"))))

    def value(self, metric: str, k: int = K) -> float:
        return float(self._weighted(metric, k).mean())

    def estimate(self, metric: str, k: int = K) -> Estimate:
        return Estimate(*_with_interval(self._weighted(metric, k)))

    def minus(self, other: "Scores", metric: str, k: int = K) -> Difference:
        """The difference, paired case by case."""
        return Difference(*_with_interval(self._weighted(metric, k) - other._weighted(metric, k)))

    def _weighted(self, metric: str, k: int) -> Rows:
        """One value a case, scaled so that their mean is the mean of the folds' means."""
        usual = self.cases / len(self.folds)
        return np.concatenate(
            [gains(fold.ranks, metric, k) * usual / len(fold.ranks) for fold in self.folds]
        )


def _with_interval(values: Rows) -> tuple[float, float, float]:
    return float(values.mean()), *_bootstrap(len(values)).interval(values)


@lru_cache(maxsize=2)
def _bootstrap(cases: int) -> Bootstrap:
    return Bootstrap(np.arange(cases))  # only last clicks are targets: a case is a session
