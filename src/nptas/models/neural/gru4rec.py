"""GRU4Rec (Hidasi et al., ICLR 2016), with the losses of Hidasi and Karatzoglou (CIKM 2018)."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from nptas.clicks.log import Indices
from nptas.models.neural.batches import Prefixes, Sessions, Step
from nptas.models.neural.losses import Sampler, bpr_max, cross_entropy
from nptas.models.neural.network import Network
from nptas.models.neural.optimizers import Adagrad, RowOptimizer
from nptas.models.neural.params import GRU4RecParams


class GRU4RecNetwork(Network):
    def __init__(self, items: int, params: GRU4RecParams) -> None:
        super().__init__(items, params)
        self.params = params
        size = params.size
        self.inputs = None if params.shared_embedding else nn.Embedding(items, size, sparse=True)
        self.bias = nn.Embedding(items, 1, sparse=True)
        self.cell = nn.GRUCell(size, size)
        for table in filter(None, (self.vectors, self.inputs)):
            nn.init.xavier_uniform_(table.weight)
        for gate in (*self.cell.weight_ih.chunk(3), *self.cell.weight_hh.chunk(3)):
            nn.init.xavier_uniform_(gate)
        for bias in (self.bias.weight, self.cell.bias_ih, self.cell.bias_hh):
            nn.init.zeros_(bias)

    def read(self, items: Tensor, hidden: Tensor) -> Tensor:
        """The hidden states after one more click each."""
        clicked = (self.inputs or self.vectors)(items)
        clicked = functional.dropout(clicked, self.params.embedding_dropout, self.training)
        return functional.dropout(
            self.cell(clicked, hidden), self.params.hidden_dropout, self.training
        )

    def advance(self, step: Step, state: Tensor) -> Tensor:
        """Read a step and keep the result in `state`. Gradients reach back one click."""
        hidden = self.read(step.items, state[step.lanes] * step.continues[:, None])
        state[step.lanes] = hidden.detach()
        return hidden

    def encode(self, prefixes: Prefixes) -> Tensor:
        hidden = self.vectors.weight.new_zeros(len(prefixes.last), self.params.size)
        for back in reversed(range(int(prefixes.lengths.max()))):
            begun = torch.nonzero(prefixes.lengths > back)[:, 0]
            hidden[begun] = self.read(prefixes.items[prefixes.last[begun] - back], hidden[begun])
        return hidden

    def scores(self, prefixes: Prefixes) -> Tensor:
        return super().scores(prefixes).add_(self.bias.weight.T)

    def losses(
        self, sessions: Sessions, batch_size: int, sampler: Sampler, random: np.random.Generator
    ) -> Iterator[Tensor]:
        state = self.vectors.weight.new_zeros(batch_size, self.params.size)
        for step, targets in sessions.side_by_side(batch_size, self.device):
            yield self.loss(self.advance(step, state), targets, sampler) / batch_size

    def loss(self, hidden: Tensor, targets: Indices, sampler: Sampler) -> Tensor:
        params = self.params
        logq = params.logq if params.loss == "cross-entropy" else 0.0
        candidates = sampler.in_batch_and_drawn(targets, params.negatives, logq)
        items = candidates.items
        scores = functional.linear(hidden, self.vectors(items), self.bias(items)[:, 0])
        if params.loss == "cross-entropy":
            return cross_entropy(scores, candidates)
        if params.elu:
            scores = functional.elu(scores, params.elu)
        return bpr_max(scores, candidates, params.score_penalty)

    def optimizer(self) -> RowOptimizer:
        return Adagrad(self.parameters(), self.params.learning_rate, self.params.momentum)
