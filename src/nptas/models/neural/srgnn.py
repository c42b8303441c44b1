"""SR-GNN (Wu et al., AAAI 2019): a gated graph network over the session's transitions."""

from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

from nptas.models.neural.batches import Prefixes
from nptas.models.neural.network import SoftmaxNetwork
from nptas.models.neural.params import SRGNNParams


class Graph(NamedTuple):
    """The graphs of all prefixes as one: a node for each distinct item, an edge for each move."""

    items: Tensor  # (nodes,)
    node: Tensor  # (clicks,)
    source: Tensor  # (edges,)
    destination: Tensor  # (edges,)

    @classmethod
    def of(cls, prefixes: Prefixes, item_count: int) -> Self:
        keys, node = torch.unique(prefixes.owner * item_count + prefixes.items, return_inverse=True)
        within = prefixes.owner[1:] == prefixes.owner[:-1]
        return cls(keys % item_count, node, node[:-1][within], node[1:][within])

    def incoming(self, values: Tensor) -> Tensor:
        """A_in @ values: each node's mean over the edges that reach it."""
        return _mean_by(self.destination, values, self.source)

    def outgoing(self, values: Tensor) -> Tensor:
        """A_out @ values: each node's mean over the edges that leave it."""
        return _mean_by(self.source, values, self.destination)


def _mean_by(node: Tensor, values: Tensor, other_end: Tensor) -> Tensor:
    degree = torch.bincount(node, minlength=len(values))
    shares = values.index_select(0, other_end) / degree[node, None]
    return torch.zeros_like(values).index_add_(0, node, shares)


class SRGNNNetwork(SoftmaxNetwork):
    def __init__(self, items: int, params: SRGNNParams) -> None:
        super().__init__(items, params)
        size, self.steps = params.size, params.steps
        self.along_incoming = nn.Linear(size, size, bias=False)  # H, eq. 1
        self.along_outgoing = nn.Linear(size, size, bias=False)
        self.gates = nn.GRUCell(2 * size, size)  # eq. 2 to 5; its input bias covers eq. 1's b
        self.attention = nn.Linear(size, 1, bias=False)  # q, eq. 6
        self.from_last = nn.Linear(size, size)  # W1, c
        self.from_click = nn.Linear(size, size, bias=False)  # W2
        self.hybrid = nn.Linear(2 * size, size, bias=False)  # W3, eq. 7
        for weight in self.parameters():
            nn.init.uniform_(weight, -(size**-0.5), size**-0.5)

    def encode(self, prefixes: Prefixes) -> Tensor:
        graph = Graph.of(prefixes, self.vectors.num_embeddings)
        nodes = self.vectors(graph.items)
        for _ in range(self.steps):
            incoming = graph.incoming(self.along_incoming(nodes))
            outgoing = graph.outgoing(self.along_outgoing(nodes))
            nodes = self.gates(torch.cat([incoming, outgoing], dim=1), nodes)
        clicks = nodes.index_select(0, graph.node)
        local = clicks.index_select(0, prefixes.last)
        query = self.from_last(local).index_select(0, prefixes.owner)
        weights = self.attention(torch.sigmoid(query + self.from_click(clicks)))
        session: Tensor = self.hybrid(torch.cat([local, prefixes.total(weights * clicks)], dim=1))
        return session
