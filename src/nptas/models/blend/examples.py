"""Training examples for the ranker, each built by replay from its own past only."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from nptas.clicks.log import Clicks
from nptas.index import entries
from nptas.index.batches import Queries, pack_names
from nptas.index.jit import Record, Rows, entry
from nptas.index.ranker.layout import CASE, FEATURES, NETWORK, SESSION_FEATURES
from nptas.index.workspace import NO_FILTER
from nptas.models.replay import Replay, case_ends, in_order
from nptas.models.store import Store

# An example keeps the target and a sample of its rivals, with features in steps of 1 / STEPS.
ROWS, STEPS = 32, 1024.0
EXAMPLE = np.dtype(
    [
        ("session", "f4", SESSION_FEATURES),
        ("features", "i2", (ROWS, FEATURES)),  # the target first
        ("offsets", "f4", ROWS),  # the log of how many candidates a row stands for
    ]
)
_ABSENT = -1e4
_WARM_UP = 0.1  # the share of sessions that only fill the index
_BARE = 0.1  # the share of cases asked without times, and without context


class Plan(NamedTuple):
    """The cases to learn from, and those held out to judge the ranker by."""

    learn: Replay
    judge: Replay


def plan_cases(clicks: Clicks, staleness: float, most: int, end: float) -> Replay:
    """Up to `most` cases, each on an index that is refreshed every `staleness` seconds to `end`."""
    begin = clicks.session_start[int(_WARM_UP * len(clicks.session_start))]
    ends = case_ends(clicks, begin, np.inf, last_only=False)
    read = clicks.by_session[ends]
    cutoffs = clicks.time[read]
    if staleness > 0:
        waits = np.ceil((end - clicks.session_start[clicks.session[read]]) / staleness)
        cutoffs = end - waits * staleness
    usable = np.flatnonzero((cutoffs >= begin) & (clicks.time[read] <= end))
    if len(usable) > most:
        usable = np.sort(np.random.default_rng(0).choice(usable, most, replace=False))
    return in_order(clicks, ends[usable], cutoffs[usable], begin)


def collect(method: Mapping[str, Any], replay: Replay, judged: int) -> tuple[Rows, Rows, Rows]:
    """Examples from all but the last `judged` cases; and those as CASE rows, with their targets."""
    log, random = replay.log, np.random.default_rng(0)
    store = Store.of_log(method, log.before(replay.since))
    entries.set_network(store.index.state, np.zeros(1, NETWORK))
    names, targets = pack_names(log.session_ids), log.item[replay.target_rows]
    learned = len(replay) - judged
    examples, count = np.empty(learned, EXAMPLE), 0
    held_out = np.empty(judged, CASE)
    for part, updates, queries in replay.steps(*store.adopt(log), cases_at_once=512):
        _strip_some(queries, random)
        size = len(queries.due)
        cases, lists = np.empty(size, CASE), (np.empty((size, 0), np.int32), np.empty((size, 0)))
        store.index.play(names, updates, queries, NO_FILTER, None, *lists, cases)
        split = max(0, learned - part.start)
        count += _sample(cases[:split], targets[part], random.random(size), examples[count:])
        held_out[part.start + split - learned :][: len(cases[split:])] = cases[split:]
    return examples[:count], held_out, targets[learned:]


def _strip_some(queries: Queries, random: np.random.Generator) -> None:
    """Callers may leave out times or context, so the ranker must have met that."""
    lengths = np.diff(queries.bounds)
    for field, nothing in ("time", np.nan), ("context", -1):
        queries.events[field][np.repeat(random.random(len(lengths)) < _BARE, lengths)] = nothing


@entry
def _sample(cases: Rows, targets: Rows, draws: Rows, examples: Rows) -> int:
    """Write an example for each case whose candidates include the target. Returns how many."""
    count = 0
    for at in range(len(cases)):
        case = cases[at]
        for slot in range(case.count):
            if case.items[slot] == targets[at]:
                _write(case, slot, draws[at], examples[count])
                count += 1
    return count


@entry
def _write(case: Record, target: int, draw: float, example: Record) -> None:
    rivals = case.count - 1
    stride = max(1.0, rivals / (ROWS - 1))
    for feature in range(SESSION_FEATURES):
        example.session[feature] = case.session[feature]
    for row in range(ROWS):
        slot, offset = target, 0.0
        if row > rivals:
            offset = _ABSENT
        elif row > 0:
            slot, offset = int((row - 1 + draw) * stride), np.log(stride)
            slot += slot >= target
        example.offsets[row] = offset
        for feature in range(FEATURES):
            example.features[row, feature] = round(case.features[slot, feature] * STEPS)
