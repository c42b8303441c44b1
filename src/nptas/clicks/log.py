"""A click log in memory: columns of integer codes in time order."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from nptas.clicks.catalog import Catalog
from nptas.clicks.ids import Id, as_given

Codes = NDArray[np.int32]
Indices = NDArray[np.int64]
Seconds = NDArray[np.float64]

# A dwell time that lasts until the session's next click. NaN is one that is unknown.
UNTIL_NEXT_CLICK = -1.0


class Click(NamedTuple):
    """One row of a log, in the form that `observe` takes."""

    session: str
    item: Id
    time: float
    dwell: float | None
    context: Mapping[str, str]


@dataclass(frozen=True, repr=False, eq=False)
class Clicks:
    """A click log. Each array has one entry a click, sorted by time; equal times keep their order.

    Codes count from 0 in order of first appearance, so no code depends on later clicks.
    """

    session: Codes  # into `session_ids`
    item: Codes  # into `item_ids`
    time: Seconds  # since 1970, UTC
    dwell: Seconds  # measured seconds, UNTIL_NEXT_CLICK or NaN
    context: Codes  # into `contexts`
    session_ids: Sequence[str]
    item_ids: Sequence[str]
    contexts: Sequence[Mapping[str, str]] = ({},)  # each distinct combination of context values
    has_dwell_column: bool = False  # if so, no dwell time is UNTIL_NEXT_CLICK
    catalog: Catalog = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # what the reader took, dropped and assumed
    dropped: Mapping[str, int] = field(default_factory=dict)  # rows left out, by reason

    def __len__(self) -> int:
        return len(self.time)

    def __repr__(self) -> str:
        sessions, items = len(self.session_ids), len(self.item_ids)
        return f"<Clicks: {len(self):,} clicks, {sessions:,} sessions, {items:,} items>"

    def __iter__(self) -> Iterator[Click]:
        items = as_given(list(self.item_ids))
        columns = self.session, self.item, self.time, self.dwell, self.context
        for session, item, time, dwell, context in zip(*(c.tolist() for c in columns), strict=True):
            measured = None if dwell == UNTIL_NEXT_CLICK else dwell
            yield Click(
                self.session_ids[session], items[item], time, measured, self.contexts[context]
            )

    @cached_property
    def by_session(self) -> Indices:
        """Rows grouped by session: session s is `by_session[bounds[s]:bounds[s + 1]]`."""
        return stable_order(self.session)

    @cached_property
    def bounds(self) -> Indices:
        """Where each session begins in `by_session`, and where the last one ends."""
        lengths = np.bincount(self.session, minlength=len(self.session_ids))
        return np.concatenate([[0], np.cumsum(lengths)])

    @cached_property
    def session_start(self) -> Seconds:
        """The time of each session's first click, which places it in a period. Ascending."""
        return self.time[self.by_session[self.bounds[:-1]]]

    def next_click_time(self) -> Seconds:
        """For each click, the time of its session's next one; NaN for the last."""
        following = np.empty(len(self))
        following[self.by_session[:-1]] = self.time[self.by_session[1:]]
        following[self.by_session[self.bounds[1:] - 1]] = np.nan
        return following

    def dwell_times(self) -> Seconds:
        """Each click's dwell time in seconds; NaN where it is unknown."""
        seconds = self.next_click_time()
        seconds -= self.time
        np.copyto(seconds, self.dwell, where=self.dwell != UNTIL_NEXT_CLICK)
        return seconds

    @property
    def pending_dwell(self) -> float:
        """What stands for a dwell time that has not run out yet."""
        return np.nan if self.has_dwell_column else UNTIL_NEXT_CLICK

    @cached_property
    def dwell_known_at(self) -> Seconds:
        """When each `dwell` could first be known; NaN where it equals `pending_dwell`."""
        if self.has_dwell_column:
            return self.time + self.dwell
        # That a gap is made up shows only when the next click comes.
        following = np.nan_to_num(self.next_click_time(), nan=np.inf)
        return np.where(np.isnan(self.dwell), following, np.nan)

    def before(self, time: float) -> Self:
        """What was known strictly before a time: clicks, and dwell times that had run out."""
        rows = slice(0, int(np.searchsorted(self.time, time)))
        dwell = np.where(self.dwell_known_at[rows] >= time, self.pending_dwell, self.dwell[rows])
        return replace(self.take(rows), dwell=dwell)

    def take(self, rows: NDArray[np.bool_] | Indices | slice) -> Self:
        """The log of the given rows, in time order, without the ids that only other rows use."""
        session, kept_sessions = renumber(self.session[rows])
        item, kept_items = renumber(self.item[rows])
        context, kept_contexts = renumber(self.context[rows])
        return replace(
            self,
            session=session,
            item=item,
            time=self.time[rows],
            dwell=self.dwell[rows],
            context=context,
            session_ids=[self.session_ids[code] for code in kept_sessions.tolist()],
            item_ids=[self.item_ids[code] for code in kept_items.tolist()],
            contexts=[self.contexts[code] for code in kept_contexts.tolist()],
        )


def stable_order(codes: Codes) -> Indices:
    """As a stable `argsort`, and several times faster."""
    keys = np.arange(len(codes))
    keys |= np.left_shift(codes, 32, dtype=np.int64)
    keys.sort()
    keys &= 0xFFFFFFFF
    return keys


def renumber(codes: NDArray[np.integer]) -> tuple[Codes, NDArray[np.integer]]:
    """Number small non-negative integers by first appearance; also give each one's old code."""
    rows = np.arange(len(codes))
    first_row = np.full(int(codes.max(initial=0)) + 1, len(codes))
    np.minimum.at(first_row, codes, rows)
    old = codes[first_row[codes] == rows]
    new = np.empty(len(first_row), np.int32)
    new[old] = np.arange(len(old))
    return new[codes], old
