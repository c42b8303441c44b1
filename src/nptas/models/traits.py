"""The few context values that a ranker tells apart, packed into one integer a context."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from nptas.clicks.log import Clicks
from nptas.index.ranker.layout import FIELDS, TRAIT_BITS, TRAITS

_LEAST_CLICKS = 30


class Traits:
    def __init__(self, values: Sequence[tuple[str, str]]) -> None:
        fields = list(dict.fromkeys(field for field, _ in values))[:FIELDS]
        self._bits = {
            (field, value): number << TRAIT_BITS * fields.index(field)
            for number, (field, value) in enumerate(values[: TRAITS - 1], 1)
            if field in fields
        }

    def __len__(self) -> int:
        return len(self._bits)

    def pack(self, values: Iterable[tuple[str, str]]) -> int:
        return sum(self._bits.get(pair, 0) for pair in values)


def telling_values(clicks: Clicks) -> tuple[tuple[str, str], ...]:
    """The commonest (field, value) pairs of the fields that vary most."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for context, count in zip(clicks.contexts, np.bincount(clicks.context).tolist(), strict=False):
        for field, value in context.items():
            counts[field][value] += count
    common = {
        field: [
            (v, n) for v, n in values.most_common(TRAITS // 2) if _LEAST_CLICKS <= n < len(clicks)
        ]
        for field, values in sorted(counts.items())
    }
    entropy = {f: sum(n * math.log(len(clicks) / n) for _, n in common[f]) for f in common}
    fields = sorted(entropy, key=lambda field: -entropy[field])[:FIELDS]
    pairs = sorted(((-n, f, v) for f in fields for v, n in common[f]))[: TRAITS - 1]
    return tuple((field, value) for _, field, value in pairs)
