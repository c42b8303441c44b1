"""The index as Python sees it: it owns the memory, and keeps readers and the writer apart."""

import secrets
import threading
import weakref
from collections.abc import Callable, Mapping
from typing import NamedTuple, Self

import numpy as np

from nptas.index import bulk, copying, entries, loading
from nptas.index.batches import Columns, Names, Queries, Updates, bounds_of, encode_name
from nptas.index.jit import Record, Rows
from nptas.index.layout import CLOCK, INDEX, NO_SESSION, PLAIN_METHOD
from nptas.index.names import ERASED
from nptas.index.ranker.layout import CASE
from nptas.index.workspace import Filter, Workspace

_NO_CASES = np.empty(0, CASE)
_PAGES_AT_ONCE = 32


class Contents(NamedTuple):
    """All that an index is derived from. Session n has the rows `bounds[n]` to `bounds[n + 1]`."""

    names: Names
    bounds: Rows
    columns: Columns
    clock: tuple[float, ...]


class LiveIndex:
    """Any number of threads may be `reading`, or one `writing`."""

    def __init__(self, method: Mapping[str, float]) -> None:
        array = np.zeros(1, INDEX)
        array["method"] = tuple({**PLAIN_METHOD, **method}.values())
        array["hash_seed"] = secrets.randbits(64)
        self.state: Record = array[0]
        self.address = array.ctypes.data
        _release(array)  # loads the kernels that free it, which the collector should not wait for
        bulk.set_up(self.state)
        weakref.finalize(self, _release, array).atexit = False
        self.network: Rows | None = None
        self._copy: object = None  # the arrays of the one under way
        self._gate = threading.Lock()
        self._workspaces: list[Workspace] = []
        self._idle: list[Workspace] = []

    def reading(self) -> Workspace:
        with self._gate:
            if not self._idle:
                self._workspaces.append(Workspace(self._idle))
                self._idle.append(self._workspaces[-1])
            work = self._idle.pop()
            work.busy.acquire()
            return work

    def writing(self) -> Self:
        return self

    def __enter__(self) -> None:
        self._gate.acquire()  # no new reader starts
        try:
            for work in self._workspaces:
                if work.busy.locked():
                    work.state["interrupted"] = True
                    with work.busy:
                        pass
        except BaseException:
            self._gate.release()
            raise

    def __exit__(self, *error: object) -> None:
        self._gate.release()

    @property
    def clock(self) -> float:
        return float(self.state["clock"]["now"])

    def place_of(self, session: str | None) -> int:
        """Call while reading or writing; the place is valid until that ends."""
        if session is None:
            return NO_SESSION
        return entries.locate_session(self.address, encode_name(session))

    def fit(self, names: Names, bounds: Rows, order: Rows, session: Rows, columns: Columns) -> None:
        """Fill an empty index from columns in time order; their `lead` is worked out here."""
        with self.writing():
            lead = loading.run_clock(self.state["clock"], session, columns.time)
            loading.load(self.state, names, bounds, order, columns._replace(lead=lead))

    def restore(self, contents: Contents) -> None:
        """Fill an empty index from another's `contents`."""
        with self.writing():
            self.state["clock"] = np.array(contents.clock, CLOCK)
            order = np.arange(len(contents.columns.time))
            loading.load(self.state, contents.names, contents.bounds, order, contents.columns)

    def set_network(self, network: Rows) -> None:
        with self.writing():
            entries.set_network(self.state, network)
            self.network = network

    def sessions_at(self, places: Rows) -> tuple[Names, Rows, Columns]:
        """Call while reading or writing."""
        return copying.export(self.state, np.asarray(places, np.int64))

    def begin_copy(self) -> Callable[[], Contents]:
        """Call while writing. The result, called later and once, gives the index as it is now.

        No click waits for more than a few pages of that.
        """
        if self._copy is not None:  # there is one at a time, so the last must be complete
            copying.copy_pages(self.state, 0, int(self.state["pages"]["size"]))
        arrays = self._copy = copying.begin_copy(self.state)
        clock = self.state["clock"].tolist()

        def finish() -> Contents:
            serial = 0
            while self._copy is arrays:
                with self.reading():
                    if self._copy is arrays:
                        serial = copying.copy_pages(self.state, serial, _PAGES_AT_ONCE)
                        self._copy = None if serial < 0 else arrays
            text, name_lengths, lengths, columns = arrays
            held = lengths > 0
            names = Names(text[text != ERASED], bounds_of(name_lengths[held]))
            return Contents(names, bounds_of(lengths[held]), columns, clock)

        return finish

    def play(
        self,
        names: Names,
        updates: Updates,
        queries: Queries,
        wanted: Filter,
        given: Rows | None,
        items: Rows,
        scores: Rows,
        cases: Rows = _NO_CASES,
    ) -> None:
        """Answer into `items` and `scores`. With updates, no other thread may use the index."""
        if given is None:
            given = np.empty((len(queries.session), 0))
        arrays, done = (names, updates, queries, given, items, scores, cases), 0
        while done < len(queries.session):
            with self.reading() as work:
                work.use(self.address, wanted)
                done = entries.play(self.state, work.state, *arrays, done)


def _release(array: Rows) -> None:
    bulk.release_index(array[0])
    bulk.release_buffers(bulk.buffers_of(array))
