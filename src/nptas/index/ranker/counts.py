"""Features from the activity counters: how much of the site's recent traffic an item has."""

import numpy as np

from nptas.index.buffers import FLOAT32, FLOAT64, at_least
from nptas.index.jit import Record, Rows, kernel
from nptas.index.ranker.activity import SITE, activity_of, decays
from nptas.index.ranker.layout import COUNTERS, FEATURES, SCALE_OF_COUNTER, SCALES
from nptas.index.vectors import load, repeat, store, where

_FEW_CLICKS = 0.1  # added to counts before they are compared
_SCALE_OF_COUNTER = np.array(SCALE_OF_COUNTER, np.int32)


@kernel
def add_counts(index: Record, work: Record, items: Rows, out: Rows, begin: int) -> None:
    """Each item's share of the site's clicks, by kind and scale, FEATURES apart in `out`."""
    count, site = len(items), activity_of(index, SITE)
    scratch = at_least(work.lanes, FLOAT32, len(SCALES) * count + COUNTERS)
    times = at_least(work.nearness, FLOAT64, count)
    for slot in range(count):
        times[slot] = activity_of(index, items[slot]).time
    now, rate = site.time, 1 / index.method.trending_scale
    for slot in range(count):
        left = decays(abs(now - times[slot]) * rate)
        for scale in range(len(left)):
            scratch[np.uint64(scale * count + slot)] = left[scale]
    for counter in range(COUNTERS):
        scratch[len(SCALES) * count + counter] = 1 / (site.counts[counter] + np.float32(1))
    per_click = load(scratch, len(SCALES) * count, COUNTERS)
    scales = load(_SCALE_OF_COUNTER, 0, COUNTERS)
    for slot in range(count):
        kept = repeat(np.float32(0), COUNTERS)
        for scale in range(len(SCALES)):
            share = repeat(scratch[np.uint64(scale * count + slot)], COUNTERS)
            kept = where(scales == scale, share, kept)
        own = load(activity_of(index, items[slot]).counts, 0, COUNTERS) * int(items[slot] != SITE)
        store(out, begin + slot * FEATURES, (own * kept + _FEW_CLICKS) * per_click)
