"""Picks candidates from the neighbors, the session and trending, and has the network rank them."""

import numpy as np

from nptas.index.buffers import FLOAT64, INT32, at_least, row, rows
from nptas.index.filters import allowed, share_category
from nptas.index.jit import Record, Rows, inlined, kernel
from nptas.index.layout import FACTS, ITEM
from nptas.index.ranker.features import describe
from nptas.index.ranker.layout import (
    CASE,
    FROM_NEIGHBORS,
    FROM_TRENDING,
    LAYERS,
    MOST_CANDIDATES,
    NETWORK,
    SCORE,
)
from nptas.index.ranker.matrices import clear
from nptas.index.ranker.network import forward, softmax
from nptas.index.selection import highest
from nptas.index.trending import hottest
from nptas.index.weights import decay

FROM_SESSION = MOST_CANDIDATES - FROM_NEIGHBORS - FROM_TRENDING
# At a diversity of 1, each listed item of its category costs a candidate this much of its logit.
FULL_PENALTY = 4.0
_LEAST_SCORE = 1e-5


@kernel
def rank(
    index: Record,
    work: Record,
    events: Rows,
    terms: Rows,
    neighbors: Rows,
    voted: Rows,
    totals: Rows,
) -> tuple[Rows, Rows]:
    """Candidates, and the chance that each is next. `totals` is 0 for items not allowed."""
    case = at_least(work.case, CASE, 1)[0]
    slots = at_least(work.slots, INT32, index.items.size)
    case.count = 0
    whole = 0.0
    for total in totals:
        whole += total
    for chosen in highest(work, totals, FROM_NEIGHBORS):
        _add(work, case, voted[chosen])
    for term in terms[:FROM_SESSION]:
        known = term.item >= 0 and row(index.items, ITEM, term.item).counted > 0
        if known and allowed(index, work, term.item):
            _add(work, case, term.item)
    for trend in hottest(index, work, FROM_TRENDING if index.method.fill else 0):
        if slots[trend.item] == 0:
            _add(work, case, trend.item)
    scale = 1 / whole if whole > 0 else 0.0
    for at in range(len(voted)):
        slot = min(np.uint32(slots[np.uint32(voted[at])] - 1), np.uint32(MOST_CANDIDATES))
        case.features[slot, SCORE] = _LEAST_SCORE + totals[at] * scale
    describe(index, work, events, neighbors, case)
    items = at_least(work.candidates, INT32, case.count)
    for slot in range(case.count):
        items[slot], slots[case.items[slot]] = case.items[slot], 0
    layers, chances = (
        at_least(work.layers, LAYERS, 1)[0],
        at_least(work.scores, FLOAT64, case.count),
    )
    forward(row(index.network, NETWORK, 0), case.session, case.features, case.count, layers)
    softmax(layers.logits, chances)
    return items, chances


@inlined
def _add(work: Record, case: Record, item: int) -> None:
    slots = rows(work.slots, INT32)
    if slots[item] == 0:
        features = case.features[case.count]
        clear(features)
        features[SCORE] = _LEAST_SCORE
        case.items[case.count] = item
        case.count += 1
        slots[item] = case.count


@kernel
def diversify(index: Record, candidates: Rows, totals: Rows, k: int) -> None:
    """Take the best `k` in turn; each lowers the scores of the others in its categories."""
    penalty = decay(-FULL_PENALTY * index.method.diversity)
    for _ in range(min(k, len(totals))):
        best = 0
        for at in range(len(totals)):
            best = at if totals[at] > totals[best] else best
        if totals[best] <= 0:
            break
        totals[best] = -totals[best]  # taken
        categories = row(index.facts, FACTS, candidates[best]).categories
        for at in range(len(totals)):
            others = row(index.facts, FACTS, candidates[at]).categories
            if totals[at] > 0 and share_category(categories, others):
                totals[at] *= penalty
    for at in range(len(totals)):
        totals[at] = max(0.0, -totals[at])
