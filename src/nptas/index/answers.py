"""From a session to its list: score, filter, keep the best, and fill up from trending."""

from nptas.index.buffers import BYTE, FLOAT64, INT32, at_least, rows
from nptas.index.filters import TAKEN, allowed
from nptas.index.jit import Record, Rows, inlined, kernel
from nptas.index.neighbors import find_neighbors
from nptas.index.ranker.ranking import diversify, rank
from nptas.index.scoring import cast_votes, total_votes
from nptas.index.selection import best_first, highest
from nptas.index.session import weigh_session
from nptas.index.trending import decayed_count, hottest


@kernel
def answer(
    index: Record,
    work: Record,
    events: Rows,
    own_place: int,
    given: Rows,
    items: Rows,
    scores: Rows,
) -> int:
    """Write the best items and their scores for one session. Returns how many there are.

    `given` is empty, or has another model's scores by item code, with 0 for no opinion.
    """
    terms = weigh_session(index, work, events)
    marks = at_least(work.marks, BYTE, index.items.size)
    if not index.method.repeats:
        for term in terms:
            if term.item >= 0:
                marks[term.item] |= TAKEN
    if len(given) > 0:
        candidates, totals = _take_scores(work, given)
        _drop_unwanted(index, work, candidates, totals)
    else:
        neighbors = find_neighbors(index, work, terms, own_place)
        votes, weights = cast_votes(index, work, terms, neighbors)
        candidates, totals = total_votes(index, work, votes, weights)
        _drop_unwanted(index, work, candidates, totals)
        if index.network.size > 0:
            candidates, totals = rank(index, work, events, terms, neighbors, candidates, totals)
    if index.method.diversity > 0:
        diversify(index, candidates, totals, len(items))
    found = _keep_best(work, candidates, totals, items, scores)
    if index.method.fill and found < len(items):
        found = _fill(index, work, found, items, scores)
    for term in terms:
        if term.item >= 0:
            marks[term.item] &= ~TAKEN
    return found


@inlined
def _take_scores(work: Record, given: Rows) -> tuple[Rows, Rows]:
    candidates = at_least(work.candidates, INT32, len(given))
    totals = at_least(work.scores, FLOAT64, len(given))
    for item in range(len(given)):
        candidates[item], totals[item] = item, given[item] if given[item] > 0 else 0.0
    return candidates, totals


@kernel
def _drop_unwanted(index: Record, work: Record, candidates: Rows, totals: Rows) -> None:
    for at in range(len(candidates)):
        if not allowed(index, work, candidates[at]):
            totals[at] = 0.0


@inlined
def _keep_best(work: Record, candidates: Rows, totals: Rows, items: Rows, scores: Rows) -> int:
    best = best_first(work, totals, highest(work, totals, len(items)))
    for at in range(len(best)):
        items[at], scores[at] = candidates[best[at]], totals[best[at]]
    return len(best)


@kernel
def _fill(index: Record, work: Record, found: int, items: Rows, scores: Rows) -> int:
    marks, scored = rows(work.marks, BYTE), items[:found]
    for item in scored:
        marks[item] |= TAKEN
    for trend in hottest(index, work, len(items) - found):
        items[found] = trend.item
        scores[found] = decayed_count(index, trend.item) if index.method.counts_as_scores else 0.0
        found += 1
    for item in scored:
        marks[item] &= ~TAKEN
    return found
