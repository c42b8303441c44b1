"""What a recommender is, and what it answers."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol, overload

import msgspec
import numpy as np
from numpy.typing import NDArray

from nptas.clicks.ids import Id
from nptas.clicks.log import Clicks


class Recommendations(msgspec.Struct, frozen=True):
    """Items, best first. Scores compare within one list only."""

    items: list[Id]
    scores: list[float]

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[Id]:
        return iter(self.items)


class Batch(Sequence[Recommendations]):
    """One list a session. `codes` and `scores` have shape (sessions, k); -1 pads a short list."""

    def __init__(self, codes: NDArray[np.int32], scores: NDArray[np.float64], ids: list[Id]):
        self.codes, self.scores, self.ids = codes, scores, ids

    def __len__(self) -> int:
        return len(self.codes)

    @overload
    def __getitem__(self, at: int) -> Recommendations: ...
    @overload
    def __getitem__(self, at: slice) -> "Batch": ...
    def __getitem__(self, at: int | slice) -> "Recommendations | Batch":
        if isinstance(at, slice):
            return Batch(self.codes[at], self.scores[at], self.ids)
        items = [self.ids[code] for code in self.codes[at].tolist() if code >= 0]
        return Recommendations(items, self.scores[at, : len(items)].tolist())


class Recommender(Protocol):
    """All that `evaluate` needs of a model of your own.

    To be scored live or hourly, it also has `observe(session, item, time)`; otherwise it is
    labelled as frozen. `recommend` is passed `times`, `dwell`, `session` and `context`, and
    `observe` is passed `context`, if they take them. Dwell times that become known later go to
    `report_dwell(session, item, dwell, time)`, if it is there.
    """

    def fit(self, clicks: Clicks) -> Any:
        """Learn from the clicks before the test period, forgetting all else."""

    def recommend(self, items: Sequence[Id], k: int = 10) -> Recommendations | Sequence[Id]:
        """The `k` items most likely to follow, best first."""
