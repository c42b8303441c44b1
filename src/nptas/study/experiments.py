"""Runs the study: first every search, then every test."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nptas.clicks.log import Clicks
from nptas.clicks.simulator import START, simulate
from nptas.evaluation.split import DAY
from nptas.progress import Progress, silent
from nptas.study import design
from nptas.study.design import BLEND, NPTAS, TRENDING, Budget, DataSet, Entry
from nptas.study.jobs import Job, open_runner
from nptas.study.periods import MAIN_LOG, Period
from nptas.study.scores import Scores
from nptas.study.tuning import Search, run_searches

# By set-up or experiment, then by row. A set-up is static, hourly, live or a simulated log.
Searches = dict[str, dict[str, list[Search]]]
Plan = Iterator[tuple[str, Any, list[Job]]]


@dataclass(frozen=True)
class Findings:
    data_set: DataSet
    budget: Budget
    clicks: Clicks
    periods: dict[str, list[Period]]  # by set-up
    searches: Searches
    scores: dict[str, dict[Any, Scores]]  # by experiment, then by model or by the value varied


def simulated_name(misclicks: float) -> str:
    return f"simulated-{misclicks:g}"


def run_study(
    clicks: Clicks,
    data_set: DataSet,
    budget: Budget,
    folder: Path,
    ray: str | None = None,
    progress: Progress = silent,
) -> Findings:
    """Run whatever is not yet in `folder`."""
    if budget.sessions is not None:
        clicks = clicks.take(clicks.session % -(-len(clicks.session_ids) // budget.sessions) == 0)
    logs = {MAIN_LOG: clicks}
    periods = {"static": data_set.static_folds(clicks)}
    periods |= {name: [data_set.streaming(clicks, name)] for name in design.STREAMING}
    for share in design.MISCLICKS:
        name = simulated_name(share)
        logs[name] = simulate(budget.simulated_sessions, days=7, misclicks=share)
        periods[name] = [Period(-np.inf, START + 4 * DAY, START + 7 * DAY, "live", log=name)]

    searches = {
        name: _searches(design.DWELL_ENTRIES if name in logs else design.TUNED, folds, budget)
        for name, folds in periods.items()
    }
    with open_runner(logs, folder, ray, progress) as runner:
        run_searches(_each(*searches.values()), runner, budget.trials)
        if budget.neural and budget.neural_trials:
            neural = _searches(_neural_entries(budget), periods["static"], budget)
            run_searches(_each(neural), runner, budget.neural_trials)
            searches["static"] |= neural
        plan = [
            *_neighbor_tests(periods, searches),
            *_neural_tests(periods["static"], searches["static"], budget),
            *_blend_tests(periods),
        ]
        outcomes = iter(runner.run([job for *_, jobs in plan for job in jobs], "Testing"))
    scores: dict[str, dict[Any, Scores]] = {}
    for experiment, row, jobs in plan:
        scores.setdefault(experiment, {})[row] = Scores([next(outcomes) for _ in jobs])
    return Findings(data_set, budget, clicks, periods, searches, scores)


def _searches(
    entries: Mapping[str, Entry], folds: Sequence[Period], budget: Budget
) -> dict[str, list[Search]]:
    """Each fold is tuned on its own last training day, so nothing is chosen on a later day."""
    days = [fold.validation(fold.test_from - DAY, budget.validation_cases) for fold in folds]
    return {
        label: [Search(day, *entry, seed=seed) for seed, day in enumerate(days)]
        for label, entry in entries.items()
    }


def _each(*groups: Mapping[str, list[Search]]) -> list[Search]:
    return [search for group in groups for by_fold in group.values() for search in by_fold]


def _tuned(folds: Sequence[Period], searches: Sequence[Search], **changes: Any) -> list[Job]:
    pairs = zip(folds, searches, strict=True)
    return [Job(fold, search.model, search.best_params | changes) for fold, search in pairs]


def _filled(folds: Sequence[Period], searches: Mapping[str, list[Search]], label: str) -> list[Job]:
    """Short lists are topped up from the tuned trending model."""
    return [
        Job(fold, own.model, own.best_params | trending.best_params | {"fill": True})
        for fold, own, trending in zip(folds, searches[label], searches[TRENDING], strict=True)
    ]


def _neighbor_tests(periods: Mapping[str, list[Period]], searches: Searches) -> Plan:
    folds, tuned = periods["static"], searches["static"]
    for label in design.NEIGHBORS:
        yield "static", label, _tuned(folds, tuned[label])
    for label, variant in design.VARIANTS.items():
        yield "variants", label, _tuned(folds, tuned[NPTAS], variant=variant)
    for label in design.TUNED:
        yield "filled", label, _filled(folds, tuned, label)
    for name, values in design.SWEEPS.items():
        for value in values:
            yield name, value, _tuned(folds, tuned[NPTAS], **{name: value})
    for name in map(simulated_name, design.MISCLICKS):
        for label, by_fold in searches[name].items():
            yield name, label, _tuned(periods[name], by_fold)
    for label in design.TUNED:
        for name in design.STREAMING:
            yield name, label, _filled(periods[name], searches[name], label)


def _neural_entries(budget: Budget) -> dict[str, Entry]:
    epochs = {} if budget.epochs is None else {"epochs": budget.epochs}
    return {label: Entry(model, fixed | epochs) for label, (model, fixed) in design.NEURAL.items()}


def _neural_tests(folds: list[Period], tuned: Mapping[str, list[Search]], budget: Budget) -> Plan:
    for label, (model, fixed) in _neural_entries(budget).items() if budget.neural else ():
        for seed in range(budget.seeds):
            if label in tuned:
                jobs = _tuned(folds, tuned[label], seed=seed)
            else:
                jobs = [Job(fold, model, fixed | {"seed": seed}) for fold in folds]
            yield f"seeds of {label}", seed, jobs
            if seed == 0:
                yield "static", label, jobs


def _blend_tests(periods: Mapping[str, list[Period]]) -> Plan:
    folds = periods["static"]
    yield "filled", BLEND, [Job(fold, "blend") for fold in folds]
    for value in design.DIVERSITIES:
        params = {"diversity": value} if value else {}
        yield "diversity", value, [Job(fold, "blend", params) for fold in folds]
    for name in design.STREAMING:
        yield name, BLEND, [Job(period, "blend") for period in periods[name]]
