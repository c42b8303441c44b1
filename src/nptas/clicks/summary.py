"""A log in a few figures, and what is odd about it."""

from collections.abc import Iterator, Mapping

import msgspec
import numpy as np

from nptas.clicks.log import Clicks, Indices, Seconds
from nptas.clicks.times import WEB_BEGAN, format_duration, format_time

_DAY = 86_400
_MOST_CLICKS_OF_A_PERSON = 500


class SessionLengths(msgspec.Struct, frozen=True):
    mean: float
    median: int
    p99: int
    max: int
    one_click_share: float


class Summary(msgspec.Struct, frozen=True):
    clicks: int
    sessions: int
    items: int
    first: str
    last: str
    session_length: SessionLengths
    dwell_known_share: float
    dwell_median: float | None
    repeat_share: float  # of clicks, those on an item that the session has seen already
    catalog_items: int
    items_in_catalog: int
    context: list[str]
    dropped: Mapping[str, int]
    oddities: list[str]
    notes: tuple[str, ...]


def summarize(clicks: Clicks) -> Summary:
    lengths = np.diff(clicks.bounds)
    median, p99 = np.quantile(lengths, [0.5, 0.99], method="inverted_cdf").tolist()
    dwell = clicks.dwell_times()
    known = dwell[~np.isnan(dwell)]
    pairs = np.sort(clicks.session.astype(np.int64) << 32 | clicks.item)
    return Summary(
        clicks=len(clicks),
        sessions=len(clicks.session_ids),
        items=len(clicks.item_ids),
        first=format_time(clicks.time[0]),
        last=format_time(clicks.time[-1]),
        session_length=SessionLengths(
            float(lengths.mean()), median, p99, int(lengths.max()), float(np.mean(lengths == 1))
        ),
        dwell_known_share=len(known) / len(clicks),
        dwell_median=float(np.median(known)) if len(known) else None,
        repeat_share=int(np.count_nonzero(pairs[1:] == pairs[:-1])) / len(clicks),
        catalog_items=len(clicks.catalog),
        items_in_catalog=sum(item in clicks.catalog for item in clicks.item_ids),
        context=list(dict.fromkeys(name for context in clicks.contexts for name in context)),
        dropped=clicks.dropped,
        oddities=[
            *_dominant_gap(clicks, dwell),
            *_stray_dates(clicks.time),
            *_odd_sessions(clicks, lengths),
            *_doubled_rows(clicks),
        ],
        notes=clicks.notes,
    )


def _dominant_gap(clicks: Clicks, dwell: Seconds) -> Iterator[str]:
    gaps = np.round(clicks.next_click_time() - clicks.time, 3)
    values, counts = np.unique(gaps[~np.isnan(gaps)], return_counts=True)
    if counts.max(initial=0) < max(10, 0.2 * counts.sum()):
        return
    gap = values[counts.argmax()]
    if gap == 0:
        meaning = "The times may be too coarse to give dwell times"
    elif np.isnan(dwell[gaps == gap]).mean() > 0.9:
        meaning = "These count as unknown dwell times"
    else:
        meaning = "A timer or the export may have made them up"
    share = counts.max() / counts.sum()
    yield f"{share:.0%} of the gaps between clicks are exactly {gap:g} s. {meaning}."


def _stray_dates(time: Seconds) -> Iterator[str]:
    if time[-1] < WEB_BEGAN:
        yield "Every time is before 1990. If the times are not seconds, give --time-format."
    if len(time) < 5:
        return
    edge = max(1, len(time) // 50)
    start, end = time[edge], time[-1 - edge]
    # A short log is sparse at its ends by chance.
    margin = max(_DAY, (end - start) * max(0.2, 20 / len(time)))
    sides = ("before", time < start - margin, time[0]), ("after", time > end + margin, time[-1])
    for side, strays, farthest in sides:
        if strays.any():
            yield (
                f"Stray dates, long {side} the rest of the log: {np.count_nonzero(strays):,}."
                f" The farthest is {format_time(farthest)}."
            )


def _odd_sessions(clicks: Clicks, lengths: Indices) -> Iterator[str]:
    if crawlers := np.count_nonzero(lengths > _MOST_CLICKS_OF_A_PERSON):
        yield (
            f"Sessions too long for a person, with over {_MOST_CLICKS_OF_A_PERSON} clicks:"
            f" {crawlers:,}. The longest, {clicks.session_ids[int(lengths.argmax())]!r}, has"
            f" {lengths.max():,} and may be a crawler's."
        )
    spans = clicks.time[clicks.by_session[clicks.bounds[1:] - 1]] - clicks.session_start
    if lasting := np.count_nonzero(spans > _DAY):
        yield (
            f"Sessions that last over a day: {lasting:,}. The longest,"
            f" {clicks.session_ids[int(spans.argmax())]!r}, lasts {format_duration(spans.max())}."
            " If these ids are visitors', name their column with --user."
        )
    if lengths.max() == 1:
        yield "Every session has one click, so there is no next click to learn from."


def _doubled_rows(clicks: Clicks) -> Iterator[str]:
    columns = clicks.session, clicks.item, clicks.time
    same = [np.diff(column[clicks.by_session]) == 0 for column in columns]
    if doubled := np.count_nonzero(np.all(same, axis=0)):
        yield f"Clicks with the same session, item and time as the one before: {doubled:,}."
