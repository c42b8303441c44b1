"""Training examples for the ranker, each built by replay from its own past only."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from nptas.clicks.log import Clicks
from nptas.index.batches import Queries, pack_names
from nptas.index.jit import Record, Rows, entry, inlined, kernel
from nptas.index.ranker.layout import (
    CASE,
    COUNTS,
    FEATURES,
    FOLLOW_ONS,
    MOST_CANDIDATES,
    NETWORK,
    SCORE,
    SESSION_FEATURES,
)
from nptas.index.workspace import NO_FILTER
from nptas.models.replay import Replay, case_ends, in_order
from nptas.models.store import Store

# An example keeps the target and a sample of its rivals, with features in steps of 1 / STEPS.
ROWS, STEPS = 16, 1024.0
EXAMPLE = np.dtype(
    [
        ("session", "f4", SESSION_FEATURES),
        ("features", "i2", (ROWS, FEATURES)),  # the target first
        ("offsets", "f4", ROWS),  # added to a row's logit, to undo its chance of being sampled
    ]
)
_ABSENT = -1e4
_CASES_AT_ONCE = 512
_WARM_UP = 0.1  # the share of sessions that only fill the index
_BARE = 0.1  # the share of cases asked without times, and without context


def plan_cases(clicks: Clicks, staleness: float, most: int) -> Replay:
    """Up to `most` of the log's cases, each on an index that is up to `staleness` seconds old."""
    random = np.random.default_rng(0)
    begin = clicks.session_start[int(_WARM_UP * len(clicks.session_start))]
    ends = case_ends(clicks, begin, np.inf, last_only=False)
    # A delay of its own for each case: a few shared moments would be learned by heart.
    cutoffs = clicks.time[clicks.by_session[ends]] - random.uniform(0, staleness, len(ends))
    usable = np.flatnonzero(cutoffs >= begin)
    if len(usable) > most:
        usable = np.sort(random.choice(usable, most, replace=False))
    return in_order(clicks, ends[usable], cutoffs[usable], begin)


def collect(method: Mapping[str, Any], replay: Replay) -> Rows:
    """An EXAMPLE row for each case whose candidates include its target."""
    log, random = replay.log, np.random.default_rng(0)
    store = Store.of_log(method, log.before(replay.since))
    store.index.set_network(np.zeros(1, NETWORK))
    names, targets = pack_names(log.session_ids), log.item[replay.target_rows]
    examples, count = np.empty(len(replay), EXAMPLE), 0
    room = np.empty(_CASES_AT_ONCE, CASE)
    for part, updates, queries in replay.steps(*store.adopt(log), _CASES_AT_ONCE):
        _strip_some(queries, random)
        size = len(queries.due)
        no_lists = np.empty((size, 0), np.int32), np.empty((size, 0))
        store.index.play(names, updates, queries, NO_FILTER, None, *no_lists, room)
        count += _sample(room[:size], targets[part], random.random(size), examples[count:])
    return examples[:count]


def _strip_some(queries: Queries, random: np.random.Generator) -> None:
    """Callers may leave out times or context, so the ranker must have met that."""
    lengths = np.diff(queries.bounds)
    for field, nothing in ("time", np.nan), ("context", -1):
        queries.events[field][np.repeat(random.random(len(lengths)) < _BARE, lengths)] = nothing


@entry
def _sample(cases: Rows, targets: Rows, draws: Rows, examples: Rows) -> int:
    """Write an example for each case whose candidates include the target. Returns how many."""
    count, chances = 0, np.empty(MOST_CANDIDATES)
    for at in range(len(cases)):
        case = cases[at]
        for slot in range(case.count):
            if case.items[slot] == targets[at]:
                _write(case, slot, draws[at], chances[: case.count], examples[count])
                count += 1
    return count


@kernel
def _write(case: Record, target: int, draw: float, chances: Rows, example: Record) -> None:
    for feature in range(SESSION_FEATURES):
        example.session[feature] = case.session[feature]
    _set_chances(case, chances)
    _write_row(case, target, -math.log(chances[target]), example, 0)
    row = 1
    for slot in range(case.count):  # systematic sampling: one draw takes a fixed number
        draw += chances[slot] * (slot != target)
        if draw >= 1 and row < ROWS:
            _write_row(case, slot, -math.log(chances[slot]), example, row)
            draw, row = draw - 1, row + 1
    for spare in range(row, ROWS):
        _write_row(case, target, _ABSENT, example, spare)


@inlined
def _set_chances(case: Record, chances: Rows) -> None:
    """Of each candidate to be sampled. The likelier it is to be clicked, the more it teaches."""
    for slot in range(case.count):
        features = case.features[slot]
        guess = math.exp(features[SCORE]) + math.exp(features[COUNTS + FOLLOW_ONS + 1])
        chances[slot] = 0.1 * guess**0.75  # below 1, which marks the certain ones
    for _ in range(4):  # what exceeds 1 is shared among the others
        room, total = ROWS - 1.0, 1e-30
        for chance in chances:
            room, total = (room - 1, total) if chance == 1 else (room, total + chance)
        for slot in range(len(chances)):
            chances[slot] = 1 if chances[slot] == 1 else min(1, chances[slot] * room / total)


@inlined
def _write_row(case: Record, slot: int, offset: float, example: Record, row: int) -> None:
    example.offsets[row] = offset
    for feature in range(FEATURES):
        example.features[row, feature] = np.rint(case.features[slot, feature] * STEPS)
