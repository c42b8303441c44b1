"""What every built-in model does. A model adds its parameters and overrides a few hooks."""

import math
import os
import threading
import time as system_time
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ClassVar, Self, Unpack

import msgspec
import numpy as np

from nptas.clicks.catalog import Item
from nptas.clicks.ids import Id, id_text
from nptas.clicks.log import Clicks
from nptas.clicks.reader import read_clicks
from nptas.clicks.times import parse_time
from nptas.files import PathLike
from nptas.index import entries
from nptas.index.batches import (
    NO_NAMES,
    NO_UPDATES,
    Names,
    Queries,
    Updates,
    encode_name,
    pack_names,
    some_queries,
    unnamed_queries,
)
from nptas.index.jit import Rows
from nptas.index.layout import EVENT
from nptas.index.workspace import NO_FILTER, Filter, Workspace
from nptas.models import defaults, explanation, modelfile, requests
from nptas.models.interface import Batch, Recommendations
from nptas.models.params import Params
from nptas.models.requests import Filters
from nptas.models.store import Context, Store

# A thread's share of a batch at a time. A frozen model scores every item for each query.
_QUERIES_AT_ONCE, _SCORED_AT_ONCE = 2048, 128


class Model:
    """A recommender on a live index. All methods but `fit` are safe to call from several threads.

    `given` holds the parameters as they were passed, `params` with the log's defaults filled in.
    """

    name: ClassVar[str]
    Params: ClassVar[type[Params]] = Params
    frozen: ClassVar[bool] = False  # if so, `observe` changes only the items that fill a list

    def __init__(self, **params: Any) -> None:
        self.given = self.Params.parse(params, self.name)
        self.params: Any = self._completed(defaults.FOR_NEWS)
        self._store = Store(self._method())
        self._changing = threading.Lock()  # keeps changes from going to a store being replaced

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies and worker processes get the clicks, not the addresses of the kernels' memory."""
        return self.from_snapshot, (self.snapshot(),)

    def __repr__(self) -> str:
        usual = self.Params().as_dict()
        given = (f"{k}={v!r}" for k, v in self.given.as_dict().items() if v != usual[k])
        return f"{type(self).__name__}({', '.join(given)})"

    @property
    def label(self) -> str:
        """Its name in a table of results."""
        return self.name

    def fresh(self, **changes: Any) -> Self:
        """An empty model of the same kind and given parameters, apart from `changes`."""
        return type(self)(**self.given.as_dict() | changes)

    def fit(self, clicks: Clicks | Any) -> Self:
        """Learn from a log, or anything that `read_clicks` takes, and forget all earlier clicks."""
        if not isinstance(clicks, Clicks):
            clicks = read_clicks(clicks)
        self.params = self._with_defaults_of(clicks)
        self._learn(clicks)
        return self

    def recommend(
        self,
        items: Iterable[Id],
        k: int = 10,
        *,
        times: Iterable[Any] | None = None,
        dwell: Iterable[float | None] | None = None,
        session: Id | None = None,
        context: Context | None = None,
        **filters: Unpack[Filters],
    ) -> Recommendations:
        """The `k` items most likely to follow `items`, the session's clicks from first to last.

        `times` and `dwell` have an entry a click; a dwell time of None is unknown. Name the
        `session` if its clicks were observed, so that it is not its own neighbor.
        """
        store = self._store
        with store.index.reading() as work:
            events = requests.encode_session(store, items, times, dwell, context)
            return self._answer(store, work, events, session, k, filters)

    def recommend_for(
        self, session: Id, k: int = 10, **filters: Unpack[Filters]
    ) -> Recommendations:
        """As `recommend`, for a session whose clicks were observed. An unknown one is empty."""
        store = self._store
        with store.index.reading() as work:
            return self._answer(store, work, None, session, k, filters)

    def explain(
        self,
        items: Iterable[Id],
        k: int = 10,
        *,
        times: Iterable[Any] | None = None,
        dwell: Iterable[float | None] | None = None,
        session: Id | None = None,
        context: Context | None = None,
        **filters: Unpack[Filters],
    ) -> explanation.Explanation:
        """The list that `recommend` gives, with the neighbors and weights behind each item."""
        store = self._store
        with store.index.reading() as work:
            events = requests.encode_session(store, items, times, dwell, context)
            top = self._answer(store, work, events, session, k, filters)
            return self._explain(store, work, top)

    def recommend_batch(
        self,
        sessions: Clicks | Iterable[Iterable[Id]],
        k: int = 10,
        *,
        threads: int | None = None,
        **filters: Unpack[Filters],
    ) -> Batch:
        """One list for each list of items, or for each session of a log, on all cores."""
        store = self._store
        known = int(store.index.state["items"]["size"])
        wanted = requests.encode_filter(store, filters)._replace(known_items=known)
        if isinstance(sessions, Clicks):
            queries, names = requests.encode_log(store, sessions), pack_names(sessions.session_ids)
        else:
            queries, names = requests.encode_sessions(store, sessions), NO_NAMES
        k = min(requests.list_length(k, store), max(1, known))
        return Batch(*self.play(queries, k, names, wanted=wanted, threads=threads), store.items.ids)

    def observe(
        self,
        session: Id,
        item: Id,
        time: Any = None,
        dwell: float | None = None,
        context: Context | None = None,
    ) -> None:
        """Learn one click, by default at the present time. The next query sees it.

        Without `dwell`, it lasts until the session's next click; or is unknown, if the model
        was fitted on a log with a dwell column. NaN is always unknown.
        """
        when = system_time.time() if time is None else parse_time(time)
        stay = None if dwell is None else requests.dwell_seconds(dwell)
        with self._changing:
            self._store.observe(id_text(session), id_text(item), when, stay, context)

    def report_dwell(self, session: Id, item: Id, dwell: float, time: Any = None) -> bool:
        """Set the dwell time of the session's latest click on `item`, or the one nearest `time`.

        Returns whether there is such a click.
        """
        when = math.nan if time is None else parse_time(time)
        stay = requests.dwell_seconds(dwell)
        with self._changing:
            return self._store.report_dwell(id_text(session), id_text(item), stay, when)

    def forget(self, session: Id) -> bool:
        """Remove a session's clicks; learned weights stay. Returns whether it was there."""
        with self._changing:
            return self._store.forget(id_text(session))

    def update_catalog(self, entries: Mapping[Any, Item]) -> None:
        """Add catalogue entries, or replace those of the same items."""
        with self._changing:
            self._store.update_catalog({id_text(item): entry for item, entry in entries.items()})

    def save(self, path: PathLike) -> None:
        """Write the clicks, parameters and weights to one file, which `nptas.load` opens."""
        modelfile.write(path, self.snapshot())

    @property
    def store(self) -> Store:
        return self._store

    def snapshot(self) -> modelfile.Snapshot:
        params = self.given.as_dict(), self.params.as_dict()
        return modelfile.Snapshot(self.name, *params, self._weights(), self._store.holdings())

    @classmethod
    def from_snapshot(cls, snapshot: modelfile.Snapshot) -> Self:
        model = cls(**snapshot.given)
        model.params = cls.Params.parse({**snapshot.given, **snapshot.params}, cls.name)
        model._store = Store.of_holdings(model._method(), snapshot.holdings)
        model._restore(snapshot.weights)
        return model

    def play(
        self,
        queries: Queries,
        k: int,
        names: Names = NO_NAMES,
        updates: Updates = NO_UPDATES,
        *,
        wanted: Filter = NO_FILTER,
        threads: int | None = None,
    ) -> tuple[Rows, Rows]:
        """Item codes and scores, of shape (queries, k), for queries in the store's codes."""
        index, count = self._store.index, len(queries.session)
        items, scores = np.full((count, k), -1, np.int32), np.zeros((count, k))
        if len(updates.session) > 0:
            index.play(names, updates, queries, wanted, None, items, scores)
            return items, scores

        threads = max(1, (os.cpu_count() or 1) if threads is None else threads)
        step = min(_SCORED_AT_ONCE if self.frozen else _QUERIES_AT_ONCE, count // threads + 1)

        def answer(begin: int) -> None:
            part = slice(begin, begin + step)
            some = some_queries(queries, part)
            index.play(names, updates, some, wanted, self._score(some), items[part], scores[part])

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(answer, range(0, count, step)))
        return items, scores

    def _with_defaults_of(self, clicks: Clicks) -> Any:
        unset = [name for name, value in self.given.as_dict().items() if value is None]
        return self._completed(defaults.from_log(clicks, unset))

    def _completed(self, found: Mapping[str, Any]) -> Any:
        unset = (name for name, value in self.given.as_dict().items() if value is None)
        return msgspec.structs.replace(self.given, **{n: found[n] for n in unset if n in found})

    def _answer(
        self,
        store: Store,
        work: Workspace,
        events: bytes | None,
        session: Id | None,
        k: int,
        filters: Filters,
    ) -> Recommendations:
        """With no `events`, the session's stored clicks are the query."""
        address, k = store.index.address, requests.list_length(k, store)
        name = b"" if session is None else encode_name(id_text(session))
        given = _NO_SCORES
        if self.frozen:
            if events is None:
                events = store.events_of(name)
            rows = np.frombuffer(events, EVENT)
            scores = self._score(unnamed_queries(rows, np.array([0, len(rows)])))
            given = given if scores is None else scores[0]
        work.use(address, requests.encode_filter(store, filters))
        found = entries.answer_one(
            address, work.address, name, events or b"", events is None, given, k
        )
        ids = store.items.ids
        items = [ids[code] for code in work.items[:found]]
        return Recommendations(items, work.scores[:found].tolist())

    # Hooks

    def _method(self) -> dict[str, Any]:
        """The kernel's settings."""
        return dict(self.params.for_kernel())

    def _learn(self, clicks: Clicks) -> None:
        """Fit, with `params` complete. The store numbers items as the log does."""
        self._store = Store.of_log(self._method(), clicks)

    def _score(self, queries: Queries) -> Rows | None:
        """A frozen model's own scores: float64, C-ordered, of shape (queries, fitted items).

        Higher is better, and 0 is no opinion. Filters and filling are applied afterwards. The
        queries may hold codes that are negative, or of items that came after `fit`.
        """
        return None

    def _explain(
        self, store: Store, work: Workspace, top: Recommendations
    ) -> explanation.Explanation:
        return explanation.of_last_query(store, work, top)

    def _weights(self) -> dict[str, Rows]:
        """Learned arrays to save."""
        return {}

    def _restore(self, weights: Mapping[str, Rows]) -> None:
        """Take back what `_weights` gave."""


_NO_SCORES = np.empty(0)
