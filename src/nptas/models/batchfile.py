"""Writing a list for each session of a log, a shard at a time."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from nptas.clicks.log import Clicks
from nptas.files import PathLike
from nptas.models.base import Model
from nptas.models.modelfile import Snapshot
from nptas.models.requests import Filters
from nptas.progress import Progress, silent
from nptas.tables import Table, write_tables
from nptas.workers import open_workers


class Written(NamedTuple):
    sessions: int
    rows: int


def write_lists(
    model: Model,
    shards: Iterable[Clicks],
    path: PathLike,
    k: int,
    filters: Filters,
    ray: str | None = None,
    progress: Progress = silent,
) -> Written:
    """The file has a row for each item of each list: session, rank, item and score."""
    model.recommend_batch([], k, **filters)  # a bad request fails before the log is read
    sessions = rows = 0

    def counted(answers: Iterable[tuple[int, Table]]) -> Iterator[Table]:
        nonlocal sessions, rows
        for count, table in answers:
            sessions, rows = sessions + count, rows + len(table["rank"])
            progress("Recommending", sessions, None)
            yield table

    with open_workers(_Request(model, k, filters), ray) as workers:
        write_tables(path, counted(workers.map(_Request.answer, shards)))
    return Written(sessions, rows)


class _Request:
    def __init__(self, model: Model, k: int, filters: Filters, threads: int | None = None) -> None:
        self._model, self._k, self._filters, self._threads = model, k, filters, threads
        self._items = pa.array(model.store.items.texts, pa.string())

    def __reduce__(self) -> tuple[Any, ...]:
        return _on_a_worker, (type(self._model), self._model.snapshot(), self._k, self._filters)

    def answer(self, clicks: Clicks) -> tuple[int, Table]:
        lists = self._model.recommend_batch(clicks, self._k, threads=self._threads, **self._filters)
        session, position = np.nonzero(lists.codes >= 0)
        return len(lists), {
            "session": pa.array(clicks.session_ids, pa.string()).take(session),
            "rank": position + 1,
            "item": self._items.take(lists.codes[session, position]),
            "score": lists.scores[session, position],
        }


def _on_a_worker(kind: type[Model], snapshot: Snapshot, k: int, filters: Filters) -> _Request:
    return _Request(kind.from_snapshot(snapshot), k, filters, threads=1)  # a worker has one core
