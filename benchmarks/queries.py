"""Queries and clicks from Python: beside the peers, call by call, and on two threads."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle, islice
from statistics import median

from peers import Peers
from timing import (
    K,
    cpu_seconds,
    each_call,
    in_turns,
    median_and_p99,
    ratio,
    row,
    table,
    wall_seconds,
)
from workloads import busy_hour, real_workloads

import nptas

SIZES = (100, 500), (500, 5000)  # neighbors, sample


def beside_peers(rounds):
    peers = Peers()
    table(
        "µs a query on one thread, and how many times VMIS-kNN's rate that is",
        *("Log", "Neighbors / sample", "wsknn", "VMIS-kNN", "NPTAS, batch", "NPTAS, one call"),
        "Blend on defaults, one call",
    )
    for workload in real_workloads():
        peers.use(workload)
        queries, blend = workload.queries * workload.copies, nptas.Blend().fit(workload.train)
        for size in SIZES:
            model = nptas.NPTAS(neighbors=size[0], sample=size[1]).fit(workload.train)
            measures = {
                "peer": lambda size=size: peers.seconds("vmis", *size)["query"],
                "batch": partial(_per_query, _as_batch, model, queries),
                "one": partial(_per_query, _one_by_one, model, queries),
            }
            if size == SIZES[-1]:
                measures["blend"] = partial(_per_query, _one_by_one, blend, queries)
            peer, *ours = in_turns(measures, rounds).values()
            cells = [f"{1e6 * median(own):.1f} ({ratio(peer, own)})" for own in ours]
            slow = 1e6 * peers.seconds("wsknn", *size)["query"]
            sizes = "{:,} / {:,}".format(*size)
            row(
                workload.name, sizes, f"{slow:,.0f}", f"{1e6 * median(peer):.0f}", *[*cells, ""][:3]
            )


def call_by_call(rounds):
    workload = busy_hour()
    models = [kind().fit(workload.train) for kind in (nptas.NPTAS, nptas.Blend)]
    queries, clicks = workload.queries[:2000], list(workload.test)
    seen = [click.item for click in clicks]
    popular = models[0].recommend([], 1000).items
    category = workload.train.catalog[str(popular[0])].categories
    calls = {
        "`recommend`": ("recommend", queries, {}),
        "excluding 100 items": ("recommend", queries, {"exclude": popular[:100]}),
        "only 1,000 items": ("recommend", queries, {"only": popular}),
        "one category": ("recommend", queries, {"categories": category}),
        **{
            f"a session of {length}": ("recommend", _runs(seen, length, 500), {})
            for length in (1, 5, 20, 200)
        },
        "`explain`": ("explain", queries[:300], {}),
    }
    table(f"µs a call, median / p99: {workload.name}", "Call", "NPTAS", "Blend", "Ratio of means")
    for name, (method, inputs, filters) in calls.items():
        jobs = {m: partial(getattr(m, method), k=K, **filters) for m in models}
        _compare(name, {m: partial(each_call, jobs[m], inputs) for m in models}, rounds)
    for model in models:
        model.observe(*clicks[0])  # loads the kernel
    observers = {m: lambda click, m=m: m.observe(*click) for m in models}
    _compare("`observe`", {m: partial(each_call, observers[m], clicks[1:]) for m in models}, 1)


def on_two_threads(rounds):
    workload = busy_hour()
    queries = workload.queries * workload.copies * 4
    table("Two threads against one", "Model", "`recommend_batch`", "`recommend` in each thread")
    for model in nptas.NPTAS().fit(workload.train), nptas.Blend().fit(workload.train):
        cells = []
        for job in _as_batch, _in_threads:
            measures = {n: partial(wall_seconds, job, model, queries, n) for n in (1, 2)}
            cells.append(ratio(*in_turns(measures, rounds).values()))
        row(type(model).__name__, *cells)


def _compare(name, measures, rounds):
    plain, ranked = in_turns(measures, rounds).values()
    row(name, median_and_p99(plain), median_and_p99(ranked), ratio(ranked.mean(1), plain.mean(1)))


def _runs(items, length, count):
    """Sessions of any length, cut from the stream of clicks."""
    stream = cycle(items)
    return [list(islice(stream, length)) for _ in range(count)]


def _per_query(job, model, queries):
    return cpu_seconds(job, model, queries) / len(queries)


def _as_batch(model, queries, threads=1):
    model.recommend_batch(queries, K, threads=threads)


def _one_by_one(model, queries):
    for items in queries:
        model.recommend(items, K)


def _in_threads(model, queries, threads):
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(partial(_one_by_one, model), (queries[n::threads] for n in range(threads))))
