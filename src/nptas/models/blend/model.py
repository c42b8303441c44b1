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
from nptas.models.base import Model
from nptas.models.blend import examples, judging, reasons, training
from nptas.models.explanation import Explanation
from nptas.models.interface import Recommendations
from nptas.models.neighborhood import NeighborParams
from nptas.models.nptas import NPTASParams, TypicalDwell, nptas_method
from nptas.models.params import Count, Duration, Share
from nptas.models.replay import Replay
from nptas.models.store import Store
from nptas.models.traits import telling_values

# With fewer cases than this there is no ranker; with fewer than the second, it must prove itself.
FEWEST_CASES, TRUSTED_CASES = 500, 30_000
RECENCY_IN_TRENDING_SCALES = 6.0

# The ranker's neighbors are STAN's.
_RANKED = {
    "normalisation": BY_NEIGHBOR_ITEMS,
    "position_scale": 1.5,
    "distance_scale": 1.5,
    "counts_activity": True,
}
_LAYERS = NETWORK.names or ()


class BlendParams(NeighborParams, frozen=True, kw_only=True):
    diversity: Share = 0.0
    staleness: Annotated[float, Meta(ge=0)] | None = None
    examples: Count = 300_000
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
    given: BlendParams

    def refit(self) -> Self:
        """Learn the ranker and the log's defaults again, from the clicks that the model holds.

        Other threads may go on asking. Their clicks are kept, and wait only for the last step.
        """
        clicks = self._store.holdings().as_log()
        params, network = self._trained(clicks, self._with_defaults_of(clicks))
        with self._changing:
            store = Store.of_holdings(_method_of(params), self._store.holdings())
            self._install(params, network, store)
        return self

    def _learn(self, clicks: Clicks) -> None:
        params, network = self._trained(clicks, self.params)
        self._install(params, network, Store.of_log(_method_of(params), clicks))

    def _install(self, params: BlendParams, network: Rows | None, store: Store) -> None:
        if network is not None:
            store.index.set_network(network)
        self.params, self._store = params, store

    def _trained(self, clicks: Clicks, plain: BlendParams) -> tuple[BlendParams, Rows | None]:
        if self.given.ranker is not False and len(clicks) > 0:
            params = self._for_ranker(clicks, plain)
            cases = examples.plan_cases(clicks, params.staleness or 0.0, params.examples)
            method = _method_of(params) | {"diversity": 0.0}
            if self.given.ranker or _worth_learning(method, plain, cases):
                learned = examples.collect(method, cases)
                if len(learned) > 0:
                    return params, training.train(learned)
        return msgspec.structs.replace(plain, ranker=False), None

    def _for_ranker(self, clicks: Clicks, plain: Any) -> BlendParams:
        starts = clicks.session_start
        span = starts[-1 - len(starts) // 100] - starts[len(starts) // 100]  # strays aside
        staleness = min(self.given.staleness or 0.0, float(span) / 2)
        found = {
            "ranker": True,
            "recency_scale": RECENCY_IN_TRENDING_SCALES * plain.trending_scale,
            "context_values": telling_values(clicks),
        }
        params: BlendParams = self._completed(plain.as_dict() | found)
        return msgspec.structs.replace(params, staleness=staleness)

    def _method(self) -> dict[str, Any]:
        return _method_of(self.params)

    def _explain(self, store: Store, work: Workspace, top: Recommendations) -> Explanation:
        if store.index.network is None:
            return super()._explain(store, work, top)
        return reasons.explain(store, work, top, store.index.network)

    def _weights(self) -> dict[str, Rows]:
        network = self._store.index.network
        return {} if network is None else {name: network[name][0] for name in _LAYERS}

    def _restore(self, weights: Mapping[str, Rows]) -> None:
        if weights and self.params.ranker and self.params.context_values is not None:
            self._store.index.set_network(
                np.array([tuple(map(weights.__getitem__, _LAYERS))], NETWORK)
            )


def _method_of(params: BlendParams) -> dict[str, Any]:
    if params.ranker and params.context_values is not None:
        return params.for_kernel() | _RANKED | {"context_values": params.context_values}
    return nptas_method(NPTASParams()) | params.for_kernel()


def _worth_learning(method: Mapping[str, Any], plain: BlendParams, cases: Replay) -> bool:
    if not FEWEST_CASES <= len(cases) < TRUSTED_CASES:
        return len(cases) >= TRUSTED_CASES
    return judging.ranker_wins(method, _method_of(plain) | {"diversity": 0.0}, cases)
