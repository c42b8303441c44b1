"""For each item, the sessions that hold it, with its weight in each."""

import math

from nptas.index.buffers import INT32, insert, remove, row, rows
from nptas.index.jit import Record, Rows, inlined, kernel
from nptas.index.layout import BY_LENGTHS, ITEM, JACCARD, LINEAR, POSTING
from nptas.index.pages import clicks_of, place_of, serial_of
from nptas.index.weights import item_weight, set_shares

_LEAST_WEIGHT = 1e-37  # the least that a float32 holds


@kernel
def post(index: Record, place: int) -> None:
    """Bring a session's shares and postings up to date with its clicks."""
    method, clicks = index.method, clicks_of(index, place)
    distinct = set_shares(clicks, method.typical_dwell, rows(index.positions, INT32))
    if len(clicks) < 2 or method.neighbors == 0:  # a session of one click is nobody's neighbor
        return
    scale = _neighbor_scale(method.normalisation, len(clicks), distinct)
    for position in range(len(clicks)):
        click = clicks[position]
        if click.share < 0:
            continue
        weight = scale
        if method.weight_neighbors:
            weight *= item_weight(method, len(clicks) - 1 - position, click.share)
        postings = row(index.items, ITEM, click.item).postings
        at, found = postings.size, False
        if at > 0 and place_of(index, row(postings, POSTING, at - 1).serial) >= place:
            at, found = locate(index, rows(postings, POSTING), place)
        if not found:
            insert(postings, POSTING, at, 1)[0].serial = serial_of(index, place)
        row(postings, POSTING, at).weight = max(weight, _LEAST_WEIGHT)


@kernel
def unpost(index: Record, place: int) -> None:
    for click in clicks_of(index, place):
        postings = row(index.items, ITEM, click.item).postings
        at, found = locate(index, rows(postings, POSTING), place)
        if found:
            remove(postings, POSTING, at, 1)


@inlined
def _neighbor_scale(normalisation: int, length: int, distinct: int) -> float:
    """The past session's part of the similarity's denominator."""
    if normalisation == JACCARD:
        return float(distinct)  # no factor will do: the query works the union out from this
    if normalisation == LINEAR:
        return 1.0
    return 1.0 / math.sqrt(length if normalisation == BY_LENGTHS else distinct)


@kernel
def locate(index: Record, postings: Rows, place: int) -> tuple[int, bool]:
    """Where a session's posting is, or belongs, and whether it is there."""
    if len(postings) == 0 or place_of(index, postings[0].serial) > place:
        return 0, False
    if place_of(index, postings[0].serial) == place:
        return 0, True
    # Gallop from the newest: the cost depends on the session's age, not on the index's size.
    low, high, step = len(postings) - 1, len(postings), 1
    while place_of(index, postings[low].serial) > place:
        low, high, step = max(0, low - step), low, 2 * step
    while high - low > 1:
        middle = (low + high) >> 1
        if place_of(index, postings[middle].serial) > place:
            high = middle
        else:
            low = middle
    found = place_of(index, postings[low].serial) == place
    return (low if found else high), found
