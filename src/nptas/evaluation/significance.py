"""Confidence intervals from resampling sessions, since a session's cases are not independent."""

import numpy as np

from nptas.index.jit import Rows

RESAMPLES = 2000
# Sessions are dealt at random into at most this many groups, and the groups are resampled. That
# has the same spread as resampling the sessions, at a cost that does not grow with the log.
GROUPS = 1000


class Bootstrap:
    """The same seeded resamples serve every model, which makes differences paired."""

    def __init__(self, sessions: Rows) -> None:
        random = np.random.default_rng(0)
        distinct, number = np.unique(sessions, return_inverse=True)
        groups = min(GROUPS, len(distinct))
        self._group = (random.permutation(len(distinct)) % groups)[number]
        self._draws = random.integers(groups, size=(RESAMPLES, groups))
        self._cases = np.bincount(self._group)[self._draws].sum(axis=1)

    def interval(self, values: Rows) -> tuple[float, float]:
        """The 95% interval of the mean of one value a case."""
        means = np.bincount(self._group, values)[self._draws].sum(axis=1) / self._cases
        low, high = np.quantile(means, [0.025, 0.975])
        return float(low), float(high)
