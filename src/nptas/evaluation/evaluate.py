"""Comparing models on a log."""

import time
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from nptas.clicks.log import Clicks
from nptas.clicks.reader import read_clicks
from nptas.clicks.times import parse_duration, parse_time
from nptas.errors import NptasError
from nptas.evaluation import players
from nptas.evaluation.metrics import Tally
from nptas.evaluation.results import Evaluation
from nptas.evaluation.split import ProtocolName, Split, Targets, by_logs, by_time
from nptas.index.jit import Rows
from nptas.index.layout import LONGEST_LIST
from nptas.models.interface import Recommender
from nptas.progress import Progress, silent

Models = Recommender | Iterable[Recommender] | Mapping[str, Recommender]

USUAL_KS = (5, 10, 20)


def evaluate(
    models: Models,
    clicks: Clicks | Any,
    *,
    test: Clicks | Any = None,
    test_from: Any = None,
    test_until: Any = None,
    protocol: ProtocolName | None = None,
    lag: float | str = 0,
    targets: Targets = "all",
    k: int | Iterable[int] = USUAL_KS,
    progress: Progress = silent,
) -> Evaluation:
    """Fit each model on the start of a log, and score it on the sessions that follow.

    The protocol is `live` unless a separate `test` log is given; then it is `static`. A built-in
    model only lends its parameters and is left as it is; one of your own is fitted in place.
    """
    log, delay = _as_log(clicks), parse_duration(lag)
    begin, end = (None if when is None else parse_time(when) for when in (test_from, test_until))
    if test is None:
        split = by_time(log, begin, end, protocol or "live", targets, delay)
    elif begin is None and end is None:
        split = by_logs(log, _as_log(test), protocol or "static", targets, delay)
    else:
        raise NptasError("give a test log or a test period, not both")
    return evaluate_split(models, split, k, progress)


def evaluate_split(
    models: Models, split: Split, k: int | Iterable[int] = USUAL_KS, progress: Progress = silent
) -> Evaluation:
    """As `evaluate`, on a split that is made once and used many times."""
    ks = tuple(sorted(set(k))) if isinstance(k, Iterable) else (k,)
    if not ks or not 1 <= ks[0] <= ks[-1] <= LONGEST_LIST:
        raise NptasError(f"each k is from 1 to {LONGEST_LIST:,}")
    named = _labelled(models)
    policy = _shared_policy(named)
    replay, log = split.replay, split.replay.log
    items = list(dict.fromkeys([*split.train.item_ids, *log.item_ids]))
    code_of = {item: code for code, item in enumerate(items)}
    codes = np.array([code_of[item] for item in log.item_ids], np.int32)
    targets = codes[log.item[replay.target_rows]]
    first_known = np.full(len(items), np.inf)
    np.minimum.at(first_known, codes[log.item], log.time)
    first_known[: len(split.train.item_ids)] = -np.inf
    results, ranks = [], {}
    for label, model in named.items():
        tally = Tally(targets, ks, items, log.catalog)
        run = _run(model, label, split, ks[-1], policy, tally, progress)
        cutoffs: Any = -np.inf if run["frozen"] else replay.cutoffs
        unseen = float(np.mean(first_known[targets] > np.nextafter(cutoffs, -np.inf)))
        figures = tally.figures(int((first_known <= np.nextafter(np.max(cutoffs), -np.inf)).sum()))
        results.append({"model": label, "cases": len(replay), **figures, "unseen": unseen, **run})
        ranks[label] = tally.ranks
    return Evaluation(split, ks, results, ranks, (*split.notes, *_setup_notes(split, policy)))


def _run(
    model: Any,
    label: str,
    split: Split,
    k: int,
    policy: players.Policy,
    tally: Tally,
    progress: Progress,
) -> dict[str, Any]:
    progress(f"Fitting {label}", 0, None)
    started, cpu_started, params = time.perf_counter(), time.process_time(), None
    if players.runs_in_kernels(model):
        if getattr(model.given, "staleness", 0) is None:
            model = model.fresh(staleness=split.staleness)
        model = model.fresh().fit(split.train)
        lists, params = players.play_built_in(model, split.replay, k), model.params.as_dict()
    else:
        model.fit(split.train)
        lists = players.play_own(model, split, k, policy)
    fitted, cpu_fitted = time.perf_counter(), time.process_time()
    for cases, codes in lists:
        tally.add(cases, codes)
        progress(f"Testing {label}", cases.start + len(codes), len(split.replay))
    return {
        "frozen": players.is_frozen(model),
        "fit_seconds": fitted - started,
        "replay_seconds": time.perf_counter() - fitted,
        "fit_cpu_seconds": cpu_fitted - cpu_started,
        "replay_cpu_seconds": time.process_time() - cpu_fitted,
        "params": params,
    }


def _as_log(clicks: Any) -> Clicks:
    return clicks if isinstance(clicks, Clicks) else read_clicks(clicks)


def _labelled(models: Any) -> dict[str, Any]:
    if isinstance(models, Mapping):
        named = dict(models)
    else:
        named, used = {}, Counter[str]()
        for model in models if isinstance(models, Iterable) else [models]:
            label = str(getattr(model, "label", getattr(model, "name", type(model).__name__)))
            used[label] += 1
            named[label if used[label] == 1 else f"{label}#{used[label]}"] = model
    if not named:
        raise NptasError("there is no model to evaluate")
    for model in named.values():
        if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "recommend")):
            raise NptasError(f"{model!r} is not a model: give an object with fit and recommend")
    return named


def _shared_policy(named: Mapping[str, Any]) -> players.Policy:
    """Where no model states a policy, lists are taken as they come."""
    policy = {"repeats": True, "fill": False}
    for name in policy:
        stated = {
            label: getattr(model, name, getattr(getattr(model, "params", None), name, None))
            for label, model in named.items()
        }
        values = {value for value in stated.values() if isinstance(value, bool)}
        if len(values) > 1:
            each = ", ".join(f"{label} has {v}" for label, v in stated.items() if v is not None)
            raise NptasError(f"a fair comparison needs one `{name}` for all models, but {each}")
        policy[name] = values.pop() if values else policy[name]
    return players.Policy(**policy)


def _setup_notes(split: Split, policy: players.Policy) -> list[str]:
    lag = f" with a lag of {split.lag:g} s" if split.lag else ""
    notes = [
        f"Protocol {split.protocol}{lag}; {'every next' if split.targets == 'all' else 'each last'}"
        f" click is a target; repeats {'allowed' if policy.repeats else 'left out'};"
        f" short lists {'filled from trending' if policy.fill else 'not filled'}."
    ]
    if not policy.repeats and (share := _repeated(split).mean()) >= 0.01:
        notes.append(
            f"{share:.0%} of targets repeat an item of their session, and so are misses."
            " Set repeats=true to allow them."
        )
    return notes


def _repeated(split: Split) -> Rows:
    log, rows = split.replay.log, split.replay.target_rows
    pairs = log.session[log.by_session].astype(np.int64) << 32 | log.item[log.by_session]
    first = np.zeros(len(log), np.bool_)
    first[log.by_session[np.unique(pairs, return_index=True)[1]]] = True
    return ~first[rows]
