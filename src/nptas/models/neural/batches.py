"""Sessions as training batches. Nothing is padded: prefixes lie end to end in one array."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from nptas.clicks.log import Clicks, Indices


class Prefixes(NamedTuple):
    """The beginnings of several sessions, each with at least one click."""

    items: Tensor  # (clicks,)
    owner: Tensor  # (clicks,) which prefix each click belongs to
    lengths: Tensor  # (prefixes,)
    last: Tensor  # (prefixes,) where each one's last click is in `items`

    @classmethod
    def cut(
        cls, items: NDArray[np.integer], starts: Indices, ends: Indices, to: torch.device
    ) -> Self:
        """One prefix for each `items[start:end]`."""
        lengths = ends - starts
        owner = np.repeat(np.arange(len(lengths)), lengths)
        last = np.cumsum(lengths) - 1
        rows = np.arange(len(owner)) + (ends - 1 - last)[owner]
        return cls(*_tensors(to, items[rows], owner, lengths, last))

    def total(self, values: Tensor) -> Tensor:
        """Sum (clicks, size) over each prefix, giving (prefixes, size)."""
        return values.new_zeros(len(self.last), values.shape[1]).index_add(0, self.owner, values)


class Step(NamedTuple):
    """One click from each of the sessions that run side by side."""

    items: Tensor
    lanes: Tensor  # the row of the hidden state that each session holds
    continues: Tensor  # 0 where the click is the first of its session, else 1


@dataclass(frozen=True)
class Sessions:
    """Sessions, oldest first: session s is `items[bounds[s]:bounds[s + 1]]`."""

    items: NDArray[np.integer]
    bounds: Indices

    @classmethod
    def of(cls, clicks: Clicks) -> Self:
        """The log's sessions of two clicks or more: the others have no next click to learn."""
        lengths = np.diff(clicks.bounds)
        items = clicks.item[clicks.by_session][np.repeat(lengths > 1, lengths)]
        return cls(items, np.concatenate([[0], np.cumsum(lengths[lengths > 1])]))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def split(self, at: int) -> tuple["Sessions", "Sessions"]:
        """The first `at` sessions, and the others."""
        row = self.bounds[at]
        older = Sessions(self.items[:row], self.bounds[: at + 1])
        return older, Sessions(self.items[row:], self.bounds[at:] - row)

    @cached_property
    def first_row(self) -> Indices:
        """For each click, the row of its session's first one."""
        return np.repeat(self.bounds[:-1], np.diff(self.bounds))

    @cached_property
    def target_rows(self) -> Indices:
        """The rows of all clicks that follow another."""
        return np.flatnonzero(np.arange(len(self.items)) > self.first_row)

    def prefixes(
        self, rows: Indices, batch_size: int, history: int, to: torch.device
    ) -> Iterator[tuple[Prefixes, Indices]]:
        """Batches of the given target rows: up to `history` clicks before each, and its item."""
        for at in range(0, len(rows), batch_size):
            ends = rows[at : at + batch_size]
            starts = np.maximum(self.first_row[ends], ends - history)
            yield Prefixes.cut(self.items, starts, ends, to), self.items[ends].astype(np.int64)

    def side_by_side(self, lanes: int, to: torch.device) -> Iterator[tuple[Step, Indices]]:
        """Session-parallel batches: when a session ends, the oldest one waiting takes its lane."""
        rows = self.target_rows
        position = rows - self.first_row[rows] - 1
        steps_needed = np.diff(self.bounds) - 1
        free = [(0, lane) for lane in range(lanes)]  # a heap of (from which step, lane)
        placed = [
            heapq.heapreplace(free, (free[0][0] + steps, free[0][1]))
            for steps in steps_needed.tolist()
        ]
        first_step, lane = np.repeat(np.reshape(placed, (-1, 2)), steps_needed, axis=0).T
        step = first_step + position
        in_order = np.argsort(step, kind="stable")
        for now in np.split(in_order, np.cumsum(np.bincount(step))[:-1]):
            clicks = _tensors(to, self.items[rows[now] - 1], lane[now], position[now] > 0)
            yield Step(*clicks), self.items[rows[now]].astype(np.int64)


def _tensors(device: torch.device, *arrays: NDArray[np.integer | np.bool_]) -> list[Tensor]:
    return [torch.as_tensor(array.astype(np.int64), device=device) for array in arrays]
