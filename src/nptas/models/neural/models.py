"""The neural networks as recommenders. PyTorch is imported when one is fitted or loaded."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from nptas.clicks.log import Clicks
from nptas.errors import LogError, MissingExtraError, how_to_install
from nptas.index.batches import Queries
from nptas.index.jit import Rows
from nptas.models.base import Model
from nptas.models.neural.params import GRU4RecParams, SRGNNParams, STAMPParams

if TYPE_CHECKING:
    from nptas.models.neural.network import Network


class NeuralModel(Model):
    """Learns in `fit` alone. A score is the network's softmax over the items that it learned.

    `validation_scores` has the NDCG@20 on the held-out sessions after each epoch.
    """

    frozen = True

    def __init__(self, **params: Any) -> None:
        if find_spec("torch") is None:
            raise MissingExtraError(f"{self.name} needs PyTorch: {how_to_install('neural')}")
        super().__init__(**params)
        self._network: Network | None = None
        self.validation_scores: list[float] = []

    def _build(self, items: int) -> "Network":
        raise NotImplementedError

    def _learn(self, clicks: Clicks) -> None:
        from nptas.models.neural.batches import Sessions
        from nptas.models.neural.training import train

        sessions = Sessions.of(clicks)
        if not len(sessions):
            raise LogError(f"{self.name} learns from next clicks, and no session has a second one")
        self._network, self.validation_scores = train(
            lambda: self._build(len(clicks.item_ids)), sessions, self.params
        )
        super()._learn(clicks)

    def _score(self, queries: Queries) -> Rows | None:
        if self._network is None:
            return None
        return self._network.probabilities(queries.events["item"], queries.bounds)

    def _weights(self) -> dict[str, Rows]:
        return {} if self._network is None else self._network.arrays()

    def _restore(self, weights: Mapping[str, Rows]) -> None:
        from nptas.models.neural.training import seeded

        if not weights:
            return
        if len(weights["learned"]) > len(self.store.items):
            raise ValueError("it has weights for more items than it names")
        with seeded(self.params.seed):  # leaves the caller's random state alone
            self._network = self._build(len(weights["learned"]))
        self._network.restore(weights)


class GRU4Rec(NeuralModel):
    """A recurrent network over the session's clicks (Hidasi et al.)."""

    name = "gru4rec"
    Params = GRU4RecParams

    def _build(self, items: int) -> "Network":
        from nptas.models.neural.gru4rec import GRU4RecNetwork

        return GRU4RecNetwork(items, self.params)


class STAMP(NeuralModel):
    """Attention over the session, with priority for its last click (Liu et al.)."""

    name = "stamp"
    Params = STAMPParams

    def _build(self, items: int) -> "Network":
        from nptas.models.neural.stamp import STAMPNetwork

        return STAMPNetwork(items, self.params)


class SRGNN(NeuralModel):
    """A gated graph network over the session's transitions (Wu et al.)."""

    name = "srgnn"
    Params = SRGNNParams

    def _build(self, items: int) -> "Network":
        from nptas.models.neural.srgnn import SRGNNNetwork

        return SRGNNNetwork(items, self.params)
