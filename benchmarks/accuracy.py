"""Blend beside tuned neighbor methods, in set-ups that `nptas reproduce` does not have.

python benchmarks/accuracy.py early   # Globo, without the help of its early time stamps
python benchmarks/accuracy.py shop    # RSC15, with repeats
"""

import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from timing import K, row, table
from workloads import DAY, GLOBO_START, globo, rsc15

import nptas
from nptas.evaluation.evaluate import evaluate_split
from nptas.index.batches import Updates
from nptas.models.registry import create
from nptas.models.replay import Replay
from nptas.study.jobs import open_runner
from nptas.study.periods import MAIN_LOG, Period
from nptas.study.tuning import Search, run_searches

TRIALS = 40


@dataclass(frozen=True)
class Withholding(Replay):
    """The model never learns the withheld clicks. They are still targets."""

    withheld: np.ndarray  # rows of the log

    def steps(self, items, contexts, cases_at_once=4096):
        pairs = _pairs(self.log.session[self.withheld], items[self.log.item[self.withheld]])
        for cases, updates, queries in super().steps(items, contexts, cases_at_once):
            kept = ~np.isin(_pairs(updates.session, updates.events["item"]), pairs)
            due = np.concatenate([[0], np.cumsum(kept)])[queries.due]
            yield cases, Updates(*(part[kept] for part in updates)), queries._replace(due=due)


def early_stamps():
    log = globo()
    live = Period(GLOBO_START, GLOBO_START + 4 * DAY, GLOBO_START + 16 * DAY, "live")
    table("Globo, days 5 to 16: HR@20 / NDCG@20", "Set-up", "STAN", "Blend", "Difference in HR")
    for name, period in ("live", live), ("`--lag 5m`", replace(live, lag=300)):
        (stan,) = _tuned(log, period.validation(live.test_from - DAY, 10_000), ["stan"])
        splits = {name: period.split(log)}
        if period == live:
            splits["early last clicks withheld"] = _without_early_clicks(splits[name])
        for title, split in splits.items():
            result = evaluate_split([stan, nptas.Blend()], split, K)
            cells = (f"{r['hr@20']:.3f} / {r['ndcg@20']:.3f}" for r in result.results)
            row(title, *cells, _gap(result, "stan", "hr"))


def shop():
    logs, names = rsc15(), ["sknn", "vsknn", "stan", "vstan", "nptas"]
    starts = logs.train.session_start
    last_tenth = Period(
        -np.inf, starts[-len(starts) // 10], logs.train.time[-1] + 1, "static", "all"
    )
    validation = replace(last_tenth, validation_cases=10_000)
    models = {"blend": nptas.Blend(repeats=True)}
    for name, tuned in zip(names, _tuned(logs.train, validation, names, repeats=True), strict=True):
        models |= {name: create(name, repeats=True), f"{name}, tuned": tuned}
    result = nptas.evaluate(models, logs.train, test=logs.test, k=K)
    table("RSC15", "Model", "HR@20", "MRR@20", "Blend's lead in HR", "in MRR")
    for name in models:
        gaps = (_gap(result, name, metric) * (name != "blend") for metric in ("hr", "mrr"))
        row(name, f"{result[name]['hr@20']:.3f}", f"{result[name]['mrr@20']:.3f}", *gaps)


def _tuned(log, validation, names, **fixed):
    searches = [Search(validation, name, fixed) for name in names]
    with tempfile.TemporaryDirectory() as jobs, open_runner({MAIN_LOG: log}, Path(jobs)) as runner:
        run_searches(searches, runner, TRIALS)
    return [create(search.model, **search.best_params) for search in searches]


def _without_early_clicks(split):
    """Withhold each last click that precedes its article's first other click."""
    log = split.replay.log
    last = np.isnan(log.next_click_time())
    first_other = np.full(len(log.item_ids), np.inf)
    np.minimum.at(first_other, log.item[~last], log.time[~last])
    early = last & (log.time < first_other[log.item])
    print(f"Withholding {early.sum():,} clicks.", file=sys.stderr)
    train = split.train.take(~early[: len(split.train)])
    replay = Withholding(**vars(split.replay), withheld=np.flatnonzero(early))
    return replace(split, train=train, replay=replay)


def _pairs(session, item):
    """On Globo these name a click, since no session repeats an article."""
    return session.astype(np.int64) << 32 | item


def _gap(result, other, metric):
    return "{difference:+.3f} ({low:+.3f} to {high:+.3f})".format(
        **result.difference("blend", other, metric, K)
    )


if __name__ == "__main__":
    parts = {"early": early_stamps, "shop": shop}
    if sys.argv[1:] and sys.argv[1] not in parts:
        sys.exit(__doc__)
    for part in sys.argv[1:] or parts:
        parts[part]()
