"""What the training loop and the recommender need of a network."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from nptas.clicks.log import Indices
from nptas.index.jit import Rows
from nptas.models.neural.batches import Prefixes, Sessions
from nptas.models.neural.losses import Sampler, cross_entropy
from nptas.models.neural.optimizers import Adam, RowOptimizer
from nptas.models.neural.params import NeuralParams, SoftmaxParams


class Network(nn.Module, ABC):
    """Turns a session into a vector, whose product with an item's vector is that item's score."""

    learned: Tensor  # (items,) whether training has seen each one

    def __init__(self, items: int, params: NeuralParams) -> None:
        super().__init__()
        self.vectors = nn.Embedding(items, params.size, sparse=True)
        self.history = params.history
        self.register_buffer("learned", torch.zeros(items, dtype=torch.bool))

    @property
    def device(self) -> torch.device:
        return self.vectors.weight.device

    @abstractmethod
    def encode(self, prefixes: Prefixes) -> Tensor:
        """(prefixes, size)"""

    @abstractmethod
    def losses(
        self, sessions: Sessions, batch_size: int, sampler: Sampler, random: np.random.Generator
    ) -> Iterator[Tensor]:
        """One pass over the sessions: each batch's loss, from the weights as they then are."""

    @abstractmethod
    def optimizer(self) -> RowOptimizer: ...

    def scores(self, prefixes: Prefixes) -> Tensor:
        """(prefixes, items)"""
        return self.encode(prefixes) @ self.vectors.weight.T

    def learned_scores(self, prefixes: Prefixes) -> Tensor:
        """As `scores`, with minus infinity for the items whose vectors are still random."""
        return self.scores(prefixes).add_(torch.where(self.learned, 0.0, -torch.inf))

    @torch.no_grad()
    def probabilities(self, items: NDArray[np.integer], bounds: Indices) -> NDArray[np.float64]:
        """(sessions, items), where session s is `items[bounds[s]:bounds[s + 1]]`.

        Clicks on items that were not learned are skipped. A session with no other gets zeros.
        """
        learned = self.learned.numpy()
        items = items[bounds[0] : bounds[-1]]
        known = (items >= 0) & (items < len(learned)) & learned.take(items, mode="clip")
        kept = np.concatenate([[0], np.cumsum(known)])[bounds - bounds[0]]
        answered = np.flatnonzero(np.diff(kept))
        chances = np.zeros((len(bounds) - 1, len(learned)))
        if len(answered):
            ends = kept[answered + 1]
            starts = np.maximum(kept[answered], ends - self.history)
            scores = self.learned_scores(Prefixes.cut(items[known], starts, ends, self.device))
            chances[answered] = scores.softmax(1, dtype=torch.float64).numpy()
        return chances

    def is_finite(self) -> bool:
        return all(weight.isfinite().all() for weight in self.parameters())

    def arrays(self) -> dict[str, Rows]:
        """The weights by name. Model files hold these names, so a layer keeps its own."""
        return {name: tensor.numpy() for name, tensor in self.state_dict().items()}

    def restore(self, arrays: Mapping[str, Rows]) -> None:
        try:
            self.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
        except (RuntimeError, TypeError) as error:
            raise ValueError("its weights do not fit its parameters") from error
        if not self.is_finite():
            raise ValueError("some of its weights are not numbers")
        self.eval()


class SoftmaxNetwork(Network):
    """Learns every next click from the clicks before it, in shuffled batches."""

    def __init__(self, items: int, params: SoftmaxParams) -> None:
        super().__init__(items, params)
        self.params = params

    def losses(
        self, sessions: Sessions, batch_size: int, sampler: Sampler, random: np.random.Generator
    ) -> Iterator[Tensor]:
        params = self.params
        rows = random.permutation(sessions.target_rows)
        for prefixes, targets in sessions.prefixes(rows, batch_size, params.history, self.device):
            candidates = sampler.standing_for_all(targets, params.negatives)
            scores = self.encode(prefixes) @ self.vectors(candidates.items).T
            yield cross_entropy(scores, candidates) / batch_size

    def optimizer(self) -> RowOptimizer:
        return Adam(self.parameters(), self.params.learning_rate, self.params.weight_decay)
