"""Optimisers that touch only the item vectors in a batch, so a step's cost ignores the catalogue.

PyTorch's Adagrad has no momentum, and its SparseAdam has no weight decay and takes no dense layers.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable

import torch
from torch import Tensor


class RowOptimizer(ABC):
    """Keeps two running values a weight. Rows without a gradient are left as they are."""

    def __init__(self, weights: Iterable[Tensor], learning_rate: float) -> None:
        self.learning_rate = learning_rate
        self.steps = 0
        self._state = [(w, torch.zeros_like(w), torch.zeros_like(w)) for w in weights]

    @abstractmethod
    def _update(self, gradient: Tensor, weight: Tensor, velocity: Tensor, squares: Tensor) -> None:
        """Change the last three in place."""

    @torch.no_grad()
    def step(self) -> None:
        """Apply the gradients and clear them."""
        self.steps += 1
        for state in self._state:
            gradient, state[0].grad = state[0].grad, None
            if gradient is None:
                continue
            if not gradient.is_sparse:
                self._update(gradient, *state)
                continue
            # Several times faster than `coalesce` on a CPU.
            rows, place = torch.unique(gradient._indices()[0], return_inverse=True)
            parts = [whole.index_select(0, rows) for whole in state]
            self._update(
                torch.zeros_like(parts[0]).index_add_(0, place, gradient._values()), *parts
            )
            for whole, part in zip(state, parts, strict=True):
                whole.index_copy_(0, rows, part)


class Adagrad(RowOptimizer):
    def __init__(self, weights: Iterable[Tensor], learning_rate: float, momentum: float) -> None:
        super().__init__(weights, learning_rate)
        self.momentum = momentum

    def _update(self, gradient: Tensor, weight: Tensor, velocity: Tensor, squares: Tensor) -> None:
        scale = squares.addcmul_(gradient, gradient).add(1e-6).rsqrt_()
        weight.sub_(
            velocity.mul_(self.momentum).addcmul_(gradient, scale, value=self.learning_rate)
        )


class Adam(RowOptimizer):
    def __init__(self, weights: Iterable[Tensor], learning_rate: float, decay: float) -> None:
        super().__init__(weights, learning_rate)
        self.decay = decay

    def _update(self, gradient: Tensor, weight: Tensor, velocity: Tensor, squares: Tensor) -> None:
        gradient.add_(weight, alpha=self.decay)
        velocity.lerp_(gradient, 0.1)
        squares.mul_(0.999).addcmul_(gradient, gradient, value=0.001)
        spread = squares.div(1 - 0.999**self.steps).sqrt_().add_(1e-8)
        weight.addcdiv_(velocity, spread, value=-self.learning_rate / (1 - 0.9**self.steps))
