"""Times the peers inside their own Python. One JSON request a line in, one answer a line out."""

import json
import sys
import time

import numpy as np
import polars as pl


def frame(path):
    with np.load(path) as columns:
        return pl.DataFrame({name: columns[name].astype(np.int64) for name in columns})


def vmis(train, test, neighbors, sample):
    """illoominate only evaluates, so a run on one test session is the cost of its index."""
    from illoominate import train_and_evaluate_polars

    data, queries = frame(train), frame(test)
    seconds = []
    for cases in queries.filter(pl.col("session_id") == queries["session_id"][0]), queries:
        started = time.process_time()
        train_and_evaluate_polars(
            data=data,
            validation=cases,
            sustainable=pl.DataFrame({"item_id": []}, schema={"item_id": pl.Int64}),
            model="vmis",
            metric="mrr@20",
            params={"m": float(sample), "k": float(neighbors)},
        )
        seconds.append(time.process_time() - started)
    count = len(queries) - queries["session_id"].n_unique()
    return {"fit": seconds[0], "query": (seconds[1] - seconds[0]) / count}


def wsknn(train, test, neighbors, sample, count=200):
    from wsknn import fit

    data, queries = frame(train), frame(test)

    def grouped(rows, key, other):
        table = rows.group_by(key, maintain_order=True).agg(other, "timestamp")
        return {name: [values, times] for name, values, times in table.iter_rows()}

    started = time.process_time()
    model = fit(
        grouped(data, "session_id", "item_id"),
        grouped(data, "item_id", "session_id"),
        number_of_recommendations=20,
        number_of_neighbors=neighbors,
        sampling_strategy="recent",
        sample_size=sample,
    )
    fitted = time.process_time()
    sessions = list(grouped(queries, "session_id", "item_id").values())[:count]
    prefixes = [[items[:n], times[:n]] for items, times in sessions for n in range(1, len(items))]
    asked = time.process_time()
    for prefix in prefixes[:count]:
        model.recommend(prefix)
    return {"fit": fitted - started, "query": (time.process_time() - asked) / count}


if __name__ == "__main__":
    for line in sys.stdin:
        request = json.loads(line)
        peer = {"vmis": vmis, "wsknn": wsknn}[request.pop("peer")]
        print("answer", json.dumps(peer(**request)), flush=True)
