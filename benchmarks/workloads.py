"""The logs that are timed. The real ones come from the folder named by NPTAS_DATA."""

import os
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

import nptas
from nptas.clicks.ids import as_given

HOUR, DAY = 3600, 86_400
GLOBO_START = 1_506_826_800  # 2017-10-01T03:00Z


@dataclass
class Workload:
    name: str
    train: nptas.Clicks
    test: nptas.Clicks

    @cached_property
    def queries(self):
        """Each test session as it stood before each of its clicks but the first."""
        log, ids = self.test, as_given(list(self.test.item_ids))
        sessions = np.split(log.item[log.by_session], log.bounds[1:-1])
        return [[ids[i] for i in items[:n]] for items in sessions for n in range(1, len(items))]

    @property
    def copies(self):
        """How often to repeat the queries, so that they outweigh building an index."""
        return max(1, 30_000 // len(self.queries))


def data_folder():
    if "NPTAS_DATA" not in os.environ:
        raise SystemExit("Set NPTAS_DATA to the folder with globo/ and rsc15/.")
    return Path(os.environ["NPTAS_DATA"])


@cache
def globo():
    folder = data_folder() / "globo"
    return nptas.read_clicks(
        folder / "clicks.parquet", preset="globo", catalog=folder / "articles.csv"
    )


def next_hour(name, log, time):
    start = log.session_start[log.session]
    return Workload(name, log.before(time), log.take((start >= time) & (start < time + HOUR)))


def rsc15():
    folder = data_folder() / "rsc15"
    return Workload("RSC15", *(nptas.read_clicks(folder / f"{n}.tsv") for n in ("train", "test")))


def busy_hour():
    return next_hour("Globo, busy hour", globo(), GLOBO_START + 84 * HOUR)


def real_workloads():
    return rsc15(), busy_hour(), next_hour("Globo, quiet hour", globo(), GLOBO_START + 75 * HOUR)
