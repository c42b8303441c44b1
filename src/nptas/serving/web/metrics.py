"""What one server process has seen, in plain counters that cost a request next to nothing."""

import time
from bisect import bisect_left
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import msgspec

from nptas.clicks.ids import Id, as_given
from nptas.serving.web.schemas import TAGS

# Upper bounds in seconds; one more bucket takes the rest.
LATENCY_BOUNDS = tuple(step * 10.0**power for power in range(-4, 1) for step in (1, 2, 3, 5, 7))
OTHER_TAGS = "(other)"
SAMPLE_SECONDS = 5

_SESSIONS_WATCHED = 50_000
_SAMPLES_KEPT = 720


class Latencies:
    def __init__(self) -> None:
        self.counts = [0] * (len(LATENCY_BOUNDS) + 1)
        self.total = 0.0


class TagCounts(msgspec.Struct):
    lists: int = 0
    clicks: int = 0


class Sample(msgspec.Struct):
    """One interval of the status page's charts."""

    time: float
    seconds: float
    clicks: int
    lists: int
    hits: int
    misses: int
    p50: float | None
    p99: float | None


class _Totals(NamedTuple):
    time: float
    counts: Sequence[int]  # of clicks, lists, hits and misses
    latencies: Sequence[int]


class Metrics:
    def __init__(self) -> None:
        self.requests: Counter[tuple[str, int]] = Counter()  # by route and status
        self.latencies: dict[str, Latencies] = defaultdict(Latencies)
        self.recorded = self.duplicates = self.refused = self.contexts_dropped = 0
        self.lists = self.hits = self.misses = 0
        self.tags: dict[str, TagCounts] = {}
        self.history: deque[Sample] = deque(maxlen=_SAMPLES_KEPT)
        self._last_lists: OrderedDict[str, tuple[Id, ...]] = OrderedDict()
        self._sampled = self._totals(())

    def answered(self, route: str, status: int, seconds: float) -> None:
        self.requests[route, status] += 1
        latencies = self.latencies[route]
        latencies.counts[bisect_left(LATENCY_BOUNDS, seconds)] += 1
        latencies.total += seconds

    def tagged(self, tag: str) -> TagCounts:
        if tag not in self.tags and len(self.tags) >= TAGS:
            tag = OTHER_TAGS
        return self.tags.setdefault(tag, TagCounts())

    def served(self, session: str | None, items: list[Id], tag: str | None) -> None:
        self.lists += 1
        if tag:
            self.tagged(tag).lists += 1
        if session is not None:
            self._last_lists[session] = tuple(items)
            if len(self._last_lists) > _SESSIONS_WATCHED:
                self._last_lists.popitem(last=False)

    def clicked(self, session: str, item: str) -> None:
        """A click, taken by any replica, settles the list that this one last gave the session."""
        if (items := self._last_lists.pop(session, None)) is not None:
            hit = as_given([item])[0] in items or item in items
            self.hits += hit
            self.misses += not hit

    def forget(self, session: str) -> None:
        self._last_lists.pop(session, None)

    def sample(self, routes: Sequence[str]) -> None:
        """Add the interval since the last call to `history`, with the latency of some routes."""
        before, now = self._sampled, self._totals(routes)
        self._sampled = now
        clicks, lists, hits, misses = _growth(before.counts, now.counts)
        running = list(accumulate(_growth(before.latencies, now.latencies)))
        p50, p99 = (_quantile(running, share) for share in (0.5, 0.99))
        seconds = now.time - before.time
        self.history.append(Sample(now.time, seconds, clicks, lists, hits, misses, p50, p99))

    def _totals(self, routes: Sequence[str]) -> _Totals:
        chosen = [Latencies().counts, *(self.latencies[route].counts for route in routes)]
        counts = self.recorded, self.lists, self.hits, self.misses
        return _Totals(time.time(), counts, list(map(sum, zip(*chosen, strict=True))))


def _growth(before: Sequence[int], now: Sequence[int]) -> list[int]:
    return [new - old for old, new in zip(before, now, strict=True)]


def _quantile(running: list[int], share: float) -> float | None:
    """The upper bound of the bucket that it falls in."""
    if running[-1] == 0:
        return None
    return LATENCY_BOUNDS[min(bisect_left(running, share * running[-1]), len(LATENCY_BOUNDS) - 1)]
