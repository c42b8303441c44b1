"""Simulated logs of 3 and 30 million clicks: fitting, queries, memory and pauses."""

import ctypes
import time
from dataclasses import replace
from functools import partial
from statistics import median

import numpy as np
from timing import (
    K,
    cpu_seconds,
    each_call,
    in_own_process,
    in_turns,
    median_and_p99,
    memory,
    ratio,
    row,
    table,
)
from workloads import next_hour

import nptas
from nptas.clicks.simulator import START
from nptas.models.registry import create

DAYS = 30
SESSIONS, ARTICLES = 9_000_000, 1_000_000  # of the larger log
CRAWLER_CLICKS = 100_000


def at_scale(rounds):
    for name in "nptas", "blend":
        rows, peak = in_own_process(_compare, name, rounds)
        table(f"`{name}` on simulated logs", "", "Smaller", "Larger", "Ratio")
        for cells in rows:
            row(*[*cells, ""][:4])
        print(f"\nPeak memory, with both logs and their models: {peak:,.0f} MB")


def with_a_crawler(rounds):
    log = nptas.simulate(200_000, articles=20_000)
    random = np.random.default_rng(0)
    rows = random.choice(len(log), CRAWLER_CLICKS, replace=False)
    session, item = log.session.copy(), log.item.copy()
    session[rows], item[rows] = 0, random.integers(len(log.item_ids), size=len(rows))
    logs = {"without": log, "with": replace(log, session=session, item=item).take(slice(None))}
    queries = next_hour("", log, START + 6 * 86_400).queries
    table(
        f"One session of {CRAWLER_CLICKS:,} clicks in {len(log):,}", "NPTAS", "Fit, s", "Query, µs"
    )
    for name, clicks in logs.items():
        model = nptas.NPTAS()
        fit = min(cpu_seconds(model.fit, clicks) for _ in range(rounds))
        row(name, f"{fit:.2f}", median_and_p99(each_call(partial(model.recommend, k=K), queries)))


class Site:
    """Ten times the clicks are ten times the visitors and articles, over the same days."""

    def __init__(self, name, share):
        log = nptas.simulate(int(share * SESSIONS), articles=int(share * ARTICLES), days=DAYS)
        workload = next_hour("", log, START + (DAYS - 1.5) * 86_400)
        self.train, self.queries = workload.train, workload.queries[:20_000]
        self.later = list(log.take(slice(len(self.train), len(self.train) + 300_000)))
        self.model = create(name)

    def fit(self):
        self.model = self.model.fresh()
        return cpu_seconds(self.model.fit, replace(self.train))  # not yet sorted by session

    def ask(self):
        return each_call(partial(self.model.recommend, k=K), self.queries)

    def other_figures(self):
        kind, snapshot, train = type(self.model), self.model.snapshot(), self.train
        figures = {"Clicks": f"{len(train):,}", "Items": f"{len(train.item_ids):,}"}
        figures |= {
            what: f"{size:,.{1 if size < 100 else 0}f}"
            for what, size in _memory_of(kind, snapshot).items()
        }
        full = snapshot._replace(params=snapshot.params | {"max_clicks": len(train)})
        now = self.later[-1].time
        new = [(f"visit{n // 3}", f"new{n}", now) for n in range(len(train.item_ids) // 2)]
        for what, model, clicks in (
            ("growing", self.model, self.later),
            ("expiring", kind.from_snapshot(full), self.later),
            ("half as many items again", self.model, new),
        ):
            # The thread's own time, so that a busy machine's pauses are not taken for ours.
            micros = each_call(lambda click, m=model: m.observe(*click), clicks, time.thread_time)
            shown = f"{median_and_p99(micros)} / {micros.max():,.0f}"
            figures[f"`observe`, {what}: µs, median / p99 / longest"] = shown
        return figures


def _compare(name, rounds):
    sites = Site(name, 0.1), Site(name, 1)
    create(name).fit(nptas.simulate(3000)).observe(*sites[0].later[0])  # loads the kernels
    fits = in_turns({site: site.fit for site in sites}, rounds if name == "nptas" else 1).values()
    asked = in_turns({site: site.ask for site in sites}, rounds).values()
    small, large = (site.other_figures() for site in sites)
    return [
        *((what, small[what], large[what]) for what in small),
        ("Fit, s", *(f"{median(s):.1f}" for s in fits), ratio(*reversed(fits))),
        (
            "Query: µs, median / p99",
            *map(median_and_p99, asked),
            ratio(*(micros.mean(1) for micros in reversed(asked))),
        ),
    ]


def _memory_of(kind, snapshot):
    """What a model's clicks take: its size, less that of one with the same items and one click."""
    held = snapshot.holdings
    names, bounds, *_ = held.contents
    first = held.contents._replace(names=names._replace(bounds=names.bounds[:2]), bounds=bounds[:2])
    whole, bare = (
        _resident(partial(kind.from_snapshot, snapshot._replace(holdings=holdings)))
        for holdings in (held, held._replace(contents=first))
    )
    return {
        "Model, MB": whole,
        "Bytes a click, ids and items aside": (1e6 * (whole - bare) - len(names.text)) / bounds[-1],
        "Bytes an item": 1e6 * bare / len(held.item_ids),
    }


def _resident(make):
    def settled():
        ctypes.CDLL(None).malloc_trim(0)
        return memory()

    before, made = settled(), make()
    made.recommend([])
    return settled() - before
