"""Searching for parameters with Optuna, on validation data.

A search is seeded and its trials are kept as jobs, so to resume is to run it again.
"""

import math
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import optuna
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState

from nptas.errors import NptasError
from nptas.evaluation.metrics import GAINS
from nptas.study.jobs import Job, Runner
from nptas.study.periods import Period
from nptas.study.spaces import Space, space_of

METRIC = "ndcg@20"


class Trial(NamedTuple):
    params: dict[str, Any]  # the searched ones
    score: float | None  # None if it failed


class Search:
    """One model's search on one validation period. Its first trial is the model's defaults."""

    def __init__(
        self,
        period: Period,
        model: str,
        fixed: Mapping[str, Any],
        metric: str = METRIC,
        seed: int = 0,
    ) -> None:
        self.period, self.model, self.fixed = period, model, dict(fixed)
        self.metric, self._k = parse_metric(metric)
        self.space = space_of(model, fixed)
        if not self.space:
            raise NptasError(f"every parameter of {model} is set, so there is nothing to tune")
        self.trials: list[Trial] = []
        self.default_figures: Mapping[str, Any] = {}  # of the first trial
        self._asked: list[tuple[optuna.Trial | None, dict[str, Any]]] = []
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        sampler = optuna.samplers.TPESampler(seed=seed)
        self._study = optuna.create_study(direction="maximize", sampler=sampler)

    @property
    def best(self) -> Trial:
        """The earliest of the best, so the defaults win a tie."""
        return max(self.trials, key=lambda trial: -1 if trial.score is None else trial.score)

    @property
    def best_params(self) -> dict[str, Any]:
        return self.fixed | self.best.params

    def ask(self) -> Job:
        trial = self._study.ask(self.space) if self.trials else None
        params = {} if trial is None else {n: _rounded(v) for n, v in trial.params.items()}
        self._asked.append((trial, params))
        return Job(self.period, self.model, self.fixed | params, self._k)

    def tell(self, figures: Mapping[str, Any]) -> None:
        """Take the result of the oldest job that is still out."""
        trial, params = self._asked.pop(0)
        score = figures.get(self.metric)
        if trial is not None:
            self._study.tell(trial, score, TrialState.FAIL if score is None else None)
        elif score is None:
            raise NptasError(figures["error"])
        else:
            # Only now are the defaults known that come from the log.
            params, self.default_figures = {n: figures["params"][n] for n in self.space}, figures
            if _holds(self.space, params):
                self._study.add_trial(
                    optuna.create_trial(params=params, distributions=self.space, value=score)
                )
        self.trials.append(Trial(params, score))


def run_searches(
    searches: Sequence[Search],
    runner: Runner,
    trials: int | None,
    seconds: float = math.inf,
    parallel: int = 1,
) -> None:
    """Advance all searches together, `parallel` trials each a round, until a budget is spent."""
    deadline, done = time.monotonic() + seconds, 0
    while trials is None or done < trials:
        runner.progress("Tuning", done, trials)
        width = min(parallel, parallel if trials is None else trials - done) if done else 1
        asking = [search for search in searches for _ in range(width)]
        computed = runner.computed
        outcomes = runner.run([search.ask() for search in asking])
        for search, outcome in zip(asking, outcomes, strict=True):
            search.tell(outcome.figures)
        done += width
        # Trials from an earlier run are all taken up, however short the time.
        if runner.computed > computed and time.monotonic() >= deadline:
            return


def parse_metric(metric: str) -> tuple[str, int]:
    name, _, k = metric.strip().lower().partition("@")
    if name not in GAINS or not k.isdecimal() or int(k) < 1:
        raise NptasError(f"a metric is {', '.join(GAINS)} at a list length, such as {METRIC}")
    return f"{name}@{int(k)}", int(k)


def _rounded(value: Any) -> Any:
    """Three digits read well, and name the same job on every machine."""
    return float(f"{value:.3g}") if isinstance(value, float) else value


def _holds(space: Space, params: Mapping[str, Any]) -> bool:
    for name, span in space.items():
        value = params[name]
        if isinstance(span, CategoricalDistribution) and value not in span.choices:
            return False
        if isinstance(span, FloatDistribution | IntDistribution) and (
            value is None or not span.low <= value <= span.high
        ):
            return False
    return True
