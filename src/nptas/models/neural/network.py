"""What the training loop and the recommender need of a network."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from nptas.models.neural.batches import Prefixes, Sessions
from nptas.models.neural.losses import Sampler, cross_entropy
from nptas.models.neural.optimizers import Adam, RowOptimizer
from nptas.models.neural.params import NeuralParams, SoftmaxParams


class Network(nn.Module, ABC):
    """Turns a session into a vector, whose product with an item's vector is that item's score."""

    def __init__(self, items: int, params: NeuralParams) -> None:
        super().__init__()
        self.vectors = nn.Embedding(items, params.size, sparse=True)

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
