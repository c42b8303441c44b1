"""Decides whether a ranker learned from a small log is better than doing without."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from nptas.index.batches import pack_names
from nptas.index.jit import Rows
from nptas.index.workspace import NO_FILTER
from nptas.models.blend import examples, training
from nptas.models.replay import Replay
from nptas.models.store import Store

_LEARNED_SHARE, _K = 0.7, 20
_STANDARD_ERRORS = 1.5


def ranker_wins(ranked: Mapping[str, Any], plain: Mapping[str, Any], cases: Replay) -> bool:
    """Learn from the earlier cases. On the rest it must gain NDCG, at no clear cost in hits."""
    split = int(_LEARNED_SHARE * len(cases))
    earlier = replace(cases, ends=cases.ends[:split], cutoffs=cases.cutoffs[:split])
    later = replace(cases, ends=cases.ends[split:], cutoffs=cases.cutoffs[split:])
    learned = examples.collect(ranked, earlier)
    if len(learned) == 0:
        return False
    with_ranker = _gains(ranked, training.train(learned), later)
    without = _gains(plain, None, later)
    lost_hits = np.sign(without) - np.sign(with_ranker)
    return _clearly_positive(with_ranker - without) and not _clearly_positive(lost_hits)


def _clearly_positive(values: Rows) -> bool:
    return bool(values.mean() > _STANDARD_ERRORS * values.std() / np.sqrt(len(values)))


def _gains(method: Mapping[str, Any], network: Rows | None, cases: Replay) -> Rows:
    log = cases.log
    store = Store.of_log(method, log.before(cases.since))
    if network is not None:
        store.index.set_network(network)
    lists, scores = np.full((len(cases), _K), -1, np.int32), np.empty((len(cases), _K))
    names = pack_names(log.session_ids)
    for part, updates, queries in cases.steps(*store.adopt(log)):
        store.index.play(names, updates, queries, NO_FILTER, None, lists[part], scores[part])
    return (lists == log.item[cases.target_rows, None]) @ (1 / np.log2(np.arange(_K) + 2))
