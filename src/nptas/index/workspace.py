"""One thread's scratch memory and current filter."""

import ctypes
import math
import threading
import weakref
from typing import Any, NamedTuple, Self

import numpy as np

from nptas.index.bulk import buffers_of, release_buffers
from nptas.index.filters import set_filter
from nptas.index.jit import Record, Rows
from nptas.index.layout import WORKSPACE

_NOTHING = np.empty(0, np.int32)


class Filter(NamedTuple):
    """Limits on the items of a list, as arrays of int32 codes. Negative ones are ignored."""

    exclude: Rows | None = None
    only: Rows | None = None
    categories: Rows | None = None
    max_age: float = math.inf
    now: float = math.nan
    # Items that arrive during a batch may be ones that its sessions hold, or that it excludes.
    known_items: int = 2**31


NO_FILTER = Filter()


class Workspace:
    """Lent to one query at a time by `LiveIndex.reading`; leaving the `with` block returns it."""

    def __init__(self, idle: list["Workspace"]) -> None:
        array = np.zeros(1, WORKSPACE)
        array[["max_age", "now", "known_items"]] = NO_FILTER[3:]
        self.state: Record = array[0]
        self.address = array.ctypes.data
        self.items, self.scores = array["items"][0].data, array["item_scores"][0].data
        self.busy = threading.Lock()
        self._filter = NO_FILTER
        self._idle = idle
        weakref.finalize(self, release_buffers, buffers_of(array)).atexit = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.busy.release()
        self._idle.append(self)

    def use(self, index_address: int, wanted: Filter) -> None:
        if wanted is not self._filter:
            exclude, only, categories = (_NOTHING if c is None else c for c in wanted[:3])
            given = wanted.only is not None, wanted.categories is not None
            set_filter(index_address, self.address, exclude, only, categories, given, *wanted[3:])
            self._filter = wanted

    def copy_of(self, name: str, dtype: Any, count: int) -> Rows:
        """The first rows of one of the buffers, as the last query left them."""
        address = int(self.state[name]["address"])
        return np.frombuffer(ctypes.string_at(address, count * dtype.itemsize), dtype)
