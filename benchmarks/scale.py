"""Simulated logs of 3 and 30 million clicks: fitting, queries, memory and pauses."""

import ctypes
import time
from dataclasses import replace
from functools import partial
from statistics import median

import numpy as np
from timing import K, cpu_seconds, each_call, in_own_process, median_and_p99, memory, row, table
from workloads import next_hour

import nptas
from nptas.clicks.simulator import START
from nptas.models.registry import create

DAYS = 30
SESSIONS, ARTICLES = 9_000_000, 1_000_000  # of the larger log
CRAWLER_CLICKS = 100_000


def at_scale(rounds):
    for name in "nptas", "blend":
        runs = [in_own_process(_measure, name, share, rounds) for share in (0.1, 1)]
        table(f"`{name}` on simulated logs", "", "Smaller", "Larger", "Ratio")
        small, large = (figures | {"Peak memory with the log, MB": peak} for figures, peak in runs)
        for what in small:
            cells = small[what], large[what]
            if isinstance(small[what], str):
                row(what, *cells, "")
            else:
                shown = (f"{value:,.{1 if value < 1000 else 0}f}" for value in cells)
                row(what, *shown, f"{large[what] / small[what]:.1f}x")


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


def _measure(name, share, rounds):
    """Ten times the clicks are ten times the visitors and articles, over the same days."""
    log = nptas.simulate(int(share * SESSIONS), articles=int(share * ARTICLES), days=DAYS)
    workload = next_hour("", log, START + (DAYS - 1.5) * 86_400)
    train, queries = workload.train, workload.queries[:20_000]
    later = list(log.take(slice(len(train), len(train) + 300_000)))
    del log
    create(name).fit(nptas.simulate(3000)).observe(*later[0])  # loads the kernels
    model = create(name)
    figures = {"Clicks": len(train), "Items": len(train.item_ids)}
    # A copy of the log each time, which has not yet been sorted by session.
    fits = (cpu_seconds(model.fit, replace(train)) for _ in range(rounds if name == "nptas" else 1))
    figures["Fit, s"] = median(fits)
    ask = partial(model.recommend, k=K)
    micros = np.array([each_call(ask, queries) for _ in range(rounds)])
    figures["Query, mean µs"] = float(np.median(micros.mean(1)))
    figures["Query, µs, median / p99"] = median_and_p99(micros)
    snapshot = model.snapshot()
    figures |= _memory_of(type(model), snapshot)
    full = snapshot._replace(params=snapshot.params | {"max_clicks": len(train)})
    for what, each in ("growing", model), ("expiring", type(model).from_snapshot(full)):
        # The thread's own time, so that a busy machine's pauses are not taken for ours.
        micros = each_call(lambda click, m=each: m.observe(*click), later, time.thread_time)
        figures[f"`observe`, {what}: µs, median / p99"] = median_and_p99(micros)
        figures[f"`observe`, {what}: longest, ms"] = f"{micros.max() / 1000:.1f}"
    new = [(f"s{n // 3}", f"new{n}", later[-1].time) for n in range(int(share * ARTICLES))]
    micros = each_call(lambda click: model.observe(*click), new, time.thread_time)
    figures["`observe`, as the items double: longest, ms"] = f"{micros.max() / 1000:.1f}"
    return figures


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
