"""Which items a batch is scored against, and the losses over those scores.

A news batch holds the same few articles many times. Each distinct item is scored once, and its
column is weighted by how much it stands for.
"""

from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn import functional

from nptas.clicks.log import Indices


class Candidates(NamedTuple):
    items: Tensor  # (columns,) distinct
    weights: Tensor  # (columns,)
    target: Tensor  # (batch,) the column of each row's target

    @classmethod
    def of(cls, items: Indices, weights: ArrayLike, targets: Indices, to: torch.device) -> Self:
        """`items` are ascending and hold all `targets`."""
        return cls(
            torch.as_tensor(items, device=to),
            torch.as_tensor(weights, dtype=torch.float32, device=to),
            torch.as_tensor(np.searchsorted(items, targets), device=to),
        )


class Sampler:
    """Draws items in proportion to `clicks ** alpha`; never one without clicks."""

    def __init__(
        self, clicks: Indices, alpha: float, random: np.random.Generator, device: torch.device
    ) -> None:
        self._clicks, self._random, self._device = clicks, random, device
        self._mass = np.where(clicks > 0, clicks.astype(np.float64) ** alpha, 0)
        self._cumulative = np.cumsum(self._mass)

    def draw(self, count: int) -> Indices:
        # Sorted points make the search several times faster.
        points = np.sort(self._random.random(count)) * self._cumulative[-1]
        drawn: Indices = np.searchsorted(self._cumulative, points, side="right")
        return drawn

    def in_batch_and_drawn(self, targets: Indices, count: int, logq: float) -> Candidates:
        """GRU4Rec's: each target and each draw counts once, over its popularity ** logq."""
        drawn = self.draw(count)
        items, column = np.unique(np.concatenate([targets, drawn]), return_inverse=True)
        popularity = np.concatenate([self._clicks[targets], self._mass[drawn]])
        return Candidates.of(items, np.bincount(column, popularity**-logq), targets, self._device)

    def standing_for_all(self, targets: Indices, count: int | None) -> Candidates:
        """Items whose weighted sum is an unbiased estimate of the sum over all clicked items."""
        if count is None:
            items = np.flatnonzero(self._clicks)
            return Candidates.of(items, np.ones(len(items)), targets, self._device)
        items = np.union1d(targets, self.draw(count))
        chance = 1 - (1 - self._mass[items] / self._cumulative[-1]) ** count
        chance[np.searchsorted(items, targets)] = 1
        return Candidates.of(items, 1 / chance, targets, self._device)


def cross_entropy(scores: Tensor, candidates: Candidates) -> Tensor:
    """Summed over the rows of `scores`, which is (batch, columns)."""
    logits = scores + candidates.weights.log()
    return functional.cross_entropy(logits, candidates.target, reduction="sum")


def bpr_max(scores: Tensor, candidates: Candidates, penalty: float) -> Tensor:
    """-log Σ s·σ(target - r) + penalty·Σ s·r², with s the softmax of the negatives' scores r."""
    target = candidates.target[:, None]
    copies = candidates.weights
    # A row's own target is no negative, but other copies of that item are.
    others = (copies[target] - 1).clamp(min=1e-24)
    share = (scores + copies.log().expand_as(scores).scatter(1, target, others.log())).softmax(1)
    ahead = (share * torch.sigmoid(scores.gather(1, target) - scores)).sum(1)
    return penalty * (share * scores.square()).sum() - (ahead + 1e-24).log().sum()
