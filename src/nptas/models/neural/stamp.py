"""STAMP (Liu et al., KDD 2018): attention over the session, with priority for its last click."""

import torch
from torch import Tensor, nn

from nptas.models.neural.batches import Prefixes
from nptas.models.neural.network import SoftmaxNetwork
from nptas.models.neural.params import STAMPParams


class STAMPNetwork(SoftmaxNetwork):
    def __init__(self, items: int, params: STAMPParams) -> None:
        super().__init__(items, params)
        size = params.size
        self.attention = nn.Linear(size, 1, bias=False)  # W0
        self.from_click = nn.Linear(size, size, bias=False)  # W1
        self.from_last = nn.Linear(size, size, bias=False)  # W2
        self.from_mean = nn.Linear(size, size)  # W3, b_a
        self.general = nn.Linear(size, size)  # W_s, b_s
        self.current = nn.Linear(size, size)  # W_t, b_t
        for name, weight in self.named_parameters():
            nn.init.normal_(weight, std=0.0 if name.endswith("bias") else 0.05)
        nn.init.normal_(self.vectors.weight, std=0.002)

    def encode(self, prefixes: Prefixes) -> Tensor:
        """h_s ⊙ h_t, whose product with an item's vector x is the trilinear score <h_s, h_t, x>."""
        clicks = self.vectors(prefixes.items)
        last = clicks.index_select(0, prefixes.last)
        mean = prefixes.total(clicks) / prefixes.lengths[:, None]
        query = (self.from_last(last) + self.from_mean(mean)).index_select(0, prefixes.owner)
        # The weights are not normalised. The authors' release adds the mean; their paper does not.
        weights = self.attention(torch.sigmoid(self.from_click(clicks) + query))
        attended = prefixes.total(weights * clicks) + mean
        return torch.tanh(self.general(attended)) * torch.tanh(self.current(last))
