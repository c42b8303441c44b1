"""Step one of a query: weigh the current session's items."""

import math

from nptas.index.buffers import INT32, at_least
from nptas.index.jit import Record, Rows, inlined, kernel
from nptas.index.layout import BY_LENGTHS, CLICK, COSINE, LINEAR, LONGEST_SESSION, TERM
from nptas.index.weights import decay, item_weight, set_shares


@kernel
def weigh_session(index: Record, work: Record, events: Rows) -> Rows:
    """The session's distinct items as TERM rows, latest first.

    Items that the index does not know have codes from -1 down. Times may all be NaN.
    """
    method, length = index.method, len(events)
    timed = length > 0 and not math.isnan(events[0].time)
    work.start = events[0].time if timed else index.clock.now
    clicks = at_least(work.clicks, CLICK, length)
    for position in range(length):
        click, event = clicks[position], events[position]
        click.item, click.dwell, click.context = event.item, event.dwell, event.context
        click.offset = event.time - work.start
    # Negative codes wrap around into the extra rows.
    last_position = at_least(work.positions, INT32, index.items.size + LONGEST_SESSION)
    distinct = set_shares(clicks, method.typical_dwell, last_position)
    scale = _session_scale(method.normalisation, length, distinct)
    terms = at_least(work.terms, TERM, distinct)
    work.term_count = 0
    for since in range(length):
        click = clicks[length - 1 - since]
        if click.share < 0:
            continue
        term = terms[work.term_count]
        work.term_count += 1
        term.item = click.item
        if method.normalisation == LINEAR:
            term.weight = scale * (length - since) / length
            term.anchor_weight = 1.0 / (since + 1)
        else:
            term.weight = scale * item_weight(method, since, click.share)
            term.anchor_weight = decay(-since / method.anchor_scale)
    return terms


@inlined
def _session_scale(normalisation: int, length: int, distinct: int) -> float:
    """The current session's part of the similarity's denominator."""
    if normalisation == BY_LENGTHS:
        return 1.0 / math.sqrt(length)
    if normalisation == COSINE:
        return 1.0 / math.sqrt(distinct)
    return 1.0 / distinct if normalisation == LINEAR else 1.0
