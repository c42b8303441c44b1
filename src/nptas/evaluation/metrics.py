"""Accuracy, diversity and coverage of lists."""

from collections.abc import Callable, Sequence

import numpy as np

from nptas.clicks.catalog import Catalog
from nptas.index.batches import bounds_of
from nptas.index.jit import Rows, entry, inlined

# What a hit at a rank is worth.
GAINS: dict[str, Callable[[Rows], Rows]] = {
    "hr": np.ones_like,
    "ndcg": lambda rank: 1 / np.log2(rank + 1),
    "mrr": lambda rank: 1 / rank,
}


def gains(ranks: Rows, metric: str, k: int) -> Rows:
    """Each case's value. A rank counts from 1, and 0 is a miss."""
    by_rank = np.zeros(max(k, ranks.max()) + 1)
    by_rank[1 : k + 1] = GAINS[metric](np.arange(1.0, k + 1))
    return by_rank[ranks]


class Tally:
    """Gathers one model's figures, run by run, so that the lists need not be kept."""

    def __init__(self, targets: Rows, ks: Sequence[int], items: Sequence[str], catalog: Catalog):
        self.ranks = np.zeros(len(targets), np.int32)
        self._targets, self._ks = targets, np.array(ks)
        self._best_position = np.full(len(items), max(ks))
        self._diversity, self._measured = np.zeros(len(ks)), np.zeros(len(ks), np.int64)
        codes: dict[str, int] = {}
        named = [catalog[item].categories if item in catalog else () for item in items]
        flat = [codes.setdefault(name, len(codes)) for names in named for name in names]
        self._categories = np.array(flat, np.int32), bounds_of(list(map(len, named)))

    def add(self, cases: slice, lists: Rows) -> None:
        _rank(lists, self._targets[cases], self.ranks[cases], self._best_position)
        if len(self._categories[0]):
            _add_diversity(lists, *self._categories, self._ks, self._diversity, self._measured)

    def figures(self, items_seen: int) -> dict[str, float | None]:
        figures: dict[str, float | None] = {}
        for at, k in enumerate(self._ks.tolist()):
            for metric in GAINS:
                figures[f"{metric}@{k}"] = float(gains(self.ranks, metric, k).mean())
            total, measured = float(self._diversity[at]), int(self._measured[at])
            known = len(self._categories[0]) > 0
            figures[f"ild@{k}"] = total / measured if measured else None
            figures[f"ild_skipped@{k}"] = len(self.ranks) - measured
            figures[f"ild_skipped_as_0@{k}"] = total / len(self.ranks) if known else None
            figures[f"coverage@{k}"] = int((self._best_position < k).sum()) / max(1, items_seen)
        return figures


@entry
def _rank(lists: Rows, targets: Rows, ranks: Rows, best_position: Rows) -> None:
    for case in range(len(lists)):
        for position in range(lists.shape[1]):
            item = lists[case, position]
            if item == targets[case]:
                ranks[case] = position + 1
            if 0 <= item < len(best_position):
                best_position[item] = min(best_position[item], position)


@entry
def _add_diversity(
    lists: Rows, categories: Rows, bounds: Rows, ks: Rows, totals: Rows, measured: Rows
) -> None:
    """For each of the ascending `ks`, add the share of pairs that have no category in common."""
    kept = np.empty(lists.shape[1], np.int32)
    for items in lists:
        count = apart = next_k = 0
        for position in range(len(items)):
            item = items[position]
            if 0 <= item < len(bounds) - 1 and bounds[item + 1] > bounds[item]:
                for earlier in range(count):
                    apart += not _overlap(categories, bounds, item, kept[earlier])
                kept[count] = item
                count += 1
            if position + 1 == ks[next_k]:
                if count >= 2:
                    totals[next_k] += apart / (count * (count - 1) / 2)
                    measured[next_k] += 1
                next_k += 1


@inlined
def _overlap(categories: Rows, bounds: Rows, first: int, second: int) -> bool:
    shared = False
    for one in range(bounds[first], bounds[first + 1]):
        for other in range(bounds[second], bounds[second + 1]):
            shared |= categories[one] == categories[other]
    return shared
