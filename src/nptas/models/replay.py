"""Turns a log into what a model would have lived through: clicks, dwell times and queries."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nptas.clicks.log import Clicks, Indices, Seconds
from nptas.index.batches import Queries, Updates
from nptas.index.jit import Rows
from nptas.index.layout import LONGEST_SESSION
from nptas.models.requests import events_of, prefixes


@dataclass(frozen=True)
class Replay:
    """Cases in the order they are asked. Each sees what was known strictly before its cutoff."""

    log: Clicks
    ends: Indices  # the click being read, as a position in `log.by_session`; the target is next
    cutoffs: Seconds  # ascending
    since: float  # the model already holds what was known before this

    def __len__(self) -> int:
        return len(self.ends)

    @property
    def target_rows(self) -> Indices:
        return self.log.by_session[self.ends + 1]

    def steps(
        self, items: Rows, contexts: Rows, cases_at_once: int = 4096
    ) -> Iterator[tuple[slice, Updates, Queries]]:
        """Runs of cases, each with the updates due by its end, in the given codes."""
        if len(self) == 0:
            return
        log, last = self.log, self.cutoffs[-1]
        clicked = np.arange(*np.searchsorted(log.time, [self.since, max(self.since, last)]))
        ran_out = np.flatnonzero((log.dwell_known_at >= self.since) & (log.dwell_known_at < last))
        known_at = np.concatenate([log.time[clicked], log.dwell_known_at[ran_out]])
        order = np.argsort(known_at, kind="stable")
        rows, dwell_only = np.concatenate([clicked, ran_out])[order], order >= len(clicked)
        due, done = np.searchsorted(known_at[order], self.cutoffs), 0
        for begin in range(0, len(self), cases_at_once):
            cases = slice(begin, begin + cases_at_once)
            part = slice(done, due[cases][-1])
            events = events_of(log, rows[part], items, contexts)
            events["dwell"][~dwell_only[part]] = log.pending_dwell
            updates = Updates(events, log.session[rows[part]], dwell_only[part])
            queries = prefixes(log, self.ends[cases], items, contexts)
            yield cases, updates, queries._replace(due=due[cases] - done)
            done = part.stop


def case_ends(log: Clicks, begin: float, end: float, last_only: bool) -> Indices:
    """The clicks that have a next one, in the sessions that begin in a period."""
    first, stop = np.searchsorted(log.session_start, [begin, end])
    ends = np.arange(log.bounds[first], log.bounds[stop])
    session = log.session[log.by_session[ends]]
    to_come = log.bounds[session + 1] - 1 - ends
    if last_only:
        return np.compress(to_come == 1, ends)
    # One crawler would otherwise outweigh thousands of people.
    return np.compress((to_come > 0) & (ends - log.bounds[session] < LONGEST_SESSION), ends)


def in_order(log: Clicks, ends: Indices, cutoffs: Seconds, since: float) -> Replay:
    order = np.argsort(cutoffs, kind="stable")
    return Replay(log, ends[order], cutoffs[order], since)
