"""How fast a log's tastes change."""

import math

import numpy as np

from nptas.index.jit import Rows, entry
from nptas.index.weights import decay


@entry
def forecast_quality(item: Rows, time: Rows, item_count: int, scales: Rows) -> Rows:
    """For each scale, the log-likelihood of the clicks under the decayed counts before them.

    One click's worth of the counts follows the all-time shares, so that no known item is ruled out.
    """
    counts, totals = np.zeros((item_count, len(scales))), np.zeros(len(scales))
    counted_at, all_time = np.zeros(item_count), np.zeros(item_count)
    quality, chances, rates = np.zeros(len(scales)), np.ones(len(scales)), 1.0 / scales
    for at in range(len(item)):
        own = counts[item[at]]
        since_own, since_any = time[at] - counted_at[item[at]], time[at] - time[max(0, at - 1)]
        prior = (all_time[item[at]] + 1.0) / (at + item_count)
        for scale in range(len(scales)):
            count = own[scale] * decay(-abs(since_own) * rates[scale])
            total = totals[scale] * decay(-since_any * rates[scale])
            chances[scale] *= 0.95 * (count + prior) / (total + 1.0) + 0.05 * prior
            own[scale], totals[scale] = count + 1.0, total + 1.0
        counted_at[item[at]] = time[at]
        all_time[item[at]] += 1
        if at % 16 == 15 or at == len(item) - 1:  # one logarithm for many clicks
            for scale in range(len(scales)):
                quality[scale] += math.log(chances[scale])
                chances[scale] = 1.0
    return quality
