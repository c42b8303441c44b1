"""Blend, the default model."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

import msgspec
import numpy as np
from msgspec import Meta

from nptas.clicks.log import Clicks
from nptas.index.jit import Rows
from nptas.index.layout import BY_NEIGHBOR_ITEMS
from nptas.index.ranker.layout import NETWORK
from nptas.index.workspace import Workspace
from nptas.models import defaults
from nptas.models.base import Model
from nptas.models.blend import examples, judging, reasons, training
from nptas.models.explanation import Explanation
from nptas.models.interface import Recommendations
from nptas.models.neighborhood import NeighborParams
from nptas.models.nptas import NPTAS, TypicalDwell
from nptas.models.params import Count, Duration, Share
from nptas.models.store import Store
from nptas.models.traits import telling_values

# With fewer cases than this there is no ranker; with fewer than the second, it must prove itself.
FEWEST_CASES, TRUSTED_CASES = 500, 30_000
RECENCY_IN_TRENDING_SCALES = 6.0
# An index that will be stale needs a longer memory.
TRENDING_IN_STALENESS = 1 / 24

# The ranker's neighbors are STAN's.
_RANKED = {
    "normalisation": BY_NEIGHBOR_ITEMS,
    "position_scale": 1.5,
    "distance_scale": 1.5,
    "counts_activity": True,
}


class BlendParams(NeighborParams, frozen=True, kw_only=True):
    diversity: Share = 0.0
    staleness: Annotated[float, Meta(ge=0)] | None = None
    examples: Count = 100_000
    ranker: bool | None = None
    recency_scale: Duration | None = None
    typical_dwell: TypicalDwell | None = None
    context_values: tuple[tuple[str, str], ...] | None = None


class Blend(Model):
    """Candidates from neighbors and trending, ordered by a ranker that `fit` learns from the log.

    Until it has a ranker it is NPTAS on its defaults. With one, a score is the chance that the
    item is next, given that one of the candidates is.
    """

    name = "blend"
    Params = BlendParams
    _network: Rows | None = None

    def refit(self) -> Self:
        """Learn the ranker and the log's defaults again, from the clicks that the model holds.

        Queries may go on meanwhile, but hold back `observe` until it returns.
        """
        again = self.fresh().fit(self._store.holdings().as_log())
        self.params, self._network, self._store = again.params, again._network, again._store
        return self

    def _learn(self, clicks: Clicks) -> None:
        self._network, plain = None, self.params
        if self.given.ranker is not False and len(clicks) > 0:
            self.params = self._for_ranker(clicks)
            self._network = self._learn_ranker(clicks, plain)
        if self._network is None:
            self.params = msgspec.structs.replace(plain, ranker=False)
        store = Store.of_log(self._method(), clicks)
        if self._network is not None:
            store.index.set_network(self._network)
        self._store = store

    def _for_ranker(self, clicks: Clicks) -> BlendParams:
        starts = clicks.session_start
        span = starts[-1 - len(starts) // 100] - starts[len(starts) // 100]  # strays aside
        staleness = min(self.given.staleness or 0.0, float(span) / 2)
        trending = max(self.params.trending_scale, TRENDING_IN_STALENESS * staleness)
        found = {
            "ranker": True,
            "trending_scale": trending,
            "recency_scale": RECENCY_IN_TRENDING_SCALES * trending,
            "context_values": telling_values(clicks),
        }
        params: BlendParams = self._completed(self.params.as_dict() | found)
        return msgspec.structs.replace(params, staleness=staleness)

    def _learn_ranker(self, clicks: Clicks, plain: BlendParams) -> Rows | None:
        cases = examples.plan_cases(clicks, self.params.staleness, self.params.examples)
        if len(cases) < min(FEWEST_CASES, self.params.examples):
            return None
        method = self._method() | {"diversity": 0.0}
        learned = examples.collect(method, cases)
        if len(learned) == 0:
            return None
        doubtful = self.given.ranker is None and len(cases) < TRUSTED_CASES
        if doubtful and not judging.ranker_wins(method, _as_nptas(plain), cases):
            return None
        return training.train(learned)

    def _method(self) -> dict[str, Any]:
        own = super()._method()
        if self.params.ranker and self.params.context_values is not None:
            return own | _RANKED | {"context_values": self.params.context_values}
        return _as_nptas(self.params) | own

    def _explain(self, store: Store, work: Workspace, top: Recommendations) -> Explanation:
        if self._network is None:
            return super()._explain(store, work, top)
        return reasons.explain(store, work, top, self._network)

    def _weights(self) -> dict[str, Rows]:
        if self._network is None:
            return {}
        return {name: self._network[name][0] for name in NETWORK.names or ()}

    def _restore(self, weights: Mapping[str, Rows]) -> None:
        if weights:
            self._network = np.array([tuple(weights[n] for n in NETWORK.names or ())], NETWORK)
            self._store.index.set_network(self._network)


def _as_nptas(params: BlendParams) -> dict[str, Any]:
    shared = {n: v for n, v in params.as_dict().items() if n in NPTAS.Params.__struct_fields__}
    return NPTAS.method_of(NPTAS.Params(**shared))
