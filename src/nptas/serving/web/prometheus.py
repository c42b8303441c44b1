"""The metrics in Prometheus's text format."""

from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import Any

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.metrics_core import Metric

from nptas.serving.state.upkeep import Upkeep
from nptas.serving.web.metrics import LATENCY_BOUNDS
from nptas.serving.web.visitors import Visitors

CONTENT_TYPE = "text/plain; version=0.0.4"


class Exposition:
    def __init__(self, visitors: Visitors, upkeep: Upkeep) -> None:
        self._visitors, self._upkeep = visitors, upkeep
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)

    def text(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        yield from self._counters()
        yield from self._gauges()
        family = HistogramMetricFamily("nptas_request_seconds", "Time to answer.", labels=["route"])
        bounds = [*(f"{bound:g}" for bound in LATENCY_BOUNDS), "+Inf"]
        for route, latencies in self._visitors.metrics.latencies.items():
            buckets = list(zip(bounds, accumulate(latencies.counts), strict=True))
            family.add_metric([route], buckets, latencies.total)
        yield family

    def _counters(self) -> Iterator[Metric]:
        seen = self._visitors.metrics
        clicks = {"recorded": seen.recorded, "duplicate": seen.duplicates, "refused": seen.refused}
        lists = {tag: counts.lists for tag, counts in seen.tags.items()}
        follows = {tag: counts.clicks for tag, counts in seen.tags.items()}
        yield _counter("requests", "Requests answered.", seen.requests, "route", "status")
        yield _counter("clicks", "Clicks sent to this server.", clicks, "outcome")
        yield _counter("lists", "Lists served.", {(): seen.lists})
        yield _counter(
            "next_clicks",
            "Clicks that followed a list, by whether they were in it.",
            {"hit": seen.hits, "miss": seen.misses},
            "outcome",
        )
        yield _counter("tag_lists", "Lists served under a tag.", lists, "tag")
        yield _counter("tag_clicks", "Clicks recorded under a tag.", follows, "tag")
        yield _counter(
            "contexts_dropped",
            "Clicks stored without their context, since there are too many different ones.",
            {(): seen.contexts_dropped},
        )
        yield _counter("jobs", "Snapshots, refits, rebuilds.", self._upkeep.jobs, "job", "outcome")

    def _gauges(self) -> Iterator[Metric]:
        replica, seen = self._visitors.replica, self._visitors.metrics
        state, store = replica.state, replica.state.model.store
        settled = seen.hits + seen.misses
        for name, about, value in (
            ("hit_rate", "Hits among next clicks.", seen.hits / settled if settled else "nan"),
            ("journal_up", "Whether the journal takes clicks.", replica.problem is None),
            ("journal_position", "The last entry applied.", state.position),
            ("journal_entries", "Entries since the snapshot.", state.position - state.trimmed),
            ("index_clicks", "Clicks held.", store.index.state["clicks"]),
            ("index_sessions", "Sessions held.", store.index.state["sessions"]),
            ("index_items", "Item ids held.", len(store.items)),
            ("catalog_items", "Catalogue entries held.", len(store.catalog)),
        ):
            yield GaugeMetricFamily(f"nptas_{name}", about, float(value))


def _counter(name: str, about: str, counts: Mapping[Any, int], *labels: str) -> Metric:
    family = CounterMetricFamily(f"nptas_{name}", about, labels=labels)
    for key, count in counts.items():
        family.add_metric([key] if isinstance(key, str) else list(map(str, key)), count)
    return family
