"""Describes a session and its candidates to the network."""

import math

import numpy as np

from nptas.index.buffers import FLOAT64, INT32, at_least, row, rows
from nptas.index.jit import Record, Rows, inlined, kernel
from nptas.index.layout import CLICK, FACTS
from nptas.index.ranker import layout as at
from nptas.index.ranker.activity import SITE, activity_of, trait, traits_of
from nptas.index.ranker.counts import add_counts
from nptas.index.ranker.likeness import add_likeness
from nptas.index.ranker.matrices import flat
from nptas.index.ranker.votes import add_votes

_LN_2 = np.float32(math.log(2))


@kernel
def describe(index: Record, work: Record, events: Rows, neighbors: Rows, case: Record) -> None:
    """Fill in the features. Their rows are zeroed but for SCORE, and `work.slots` finds them."""
    traits = traits_of(index, events[-1].context) if len(events) else 0
    _describe_session(index, work, events, traits, case.session)
    add_votes(index, work, neighbors, traits, case)
    add_counts(index, work, case.items[: case.count], flat(case.features), np.int64(at.COUNTS))
    add_likeness(index, work, events, traits, case)
    _add_catalog(index, work, events, case)
    _add_returns(work, len(events), case)
    values = flat(case.features[: case.count])
    for feature in range(len(values)):
        values[feature] = _log_or_zero(values[feature])


@inlined
def _log_or_zero(value: float) -> float:
    """The logarithm to four digits, in a form that vectorises. 0 stands for "does not apply"."""
    bits = np.float32(value).view(np.int32)
    rest = np.int32(bits & 0x7FFFFF | 0x3F800000).view(np.float32)
    ratio = (rest - np.float32(1)) / (rest + np.float32(1))
    square = ratio * ratio
    series = np.float32(2) + square * (np.float32(2 / 3) + square * np.float32(0.433))
    logarithm = np.float32(np.int32((bits >> 23) - 127)) * _LN_2 + ratio * series
    return logarithm if value > 0 else np.float32(0)


@kernel
def _describe_session(index: Record, work: Record, events: Rows, traits: int, out: Rows) -> None:
    for feature in range(at.SESSION_FEATURES):
        out[feature] = 0
    length = len(events)
    out[at.LENGTH] = math.log(max(length, 1))
    out[at.REPEATED] = 1.0 - work.term_count / max(length, 1)
    if length > 0 and not math.isnan(events[0].time):
        out[at.TIMED] = 1
        out[at.ELAPSED] = math.log1p(min(events[-1].time - events[0].time, 7200.0) / 10)
        if length > 1:
            out[at.LAST_STAY] = math.log1p(min(events[-1].time - events[-2].time, 1800.0) / 10)
        # No staler than in training, so that an old model ranks today as it did then.
        stale = min(max(events[-1].time - index.clock.now, 0.0), index.method.staleness)
        out[at.STALENESS] = math.log1p(stale / index.method.trending_scale)
    current = at_least(work.chosen, INT32, 1)
    current[0] = max(events[-1].item, SITE) if length > 0 else SITE  # SITE stands for unknown
    add_counts(index, work, current, flat(out), np.int64(at.CURRENT_COUNTS))
    for feature in range(at.CURRENT_COUNTS, at.TRAFFIC):
        out[feature] = _log_or_zero(out[feature])
    out[at.TRAFFIC] = math.log1p(activity_of(index, SITE).counts[at.ENTRIES + 1])
    for field in range(at.FIELDS):
        out[at.VISITOR + trait(traits, field)] = trait(traits, field) > 0


@inlined
def first_category(index: Record, item: int) -> int:
    """Counted from 1; 0 for none."""
    categories = rows(row(index.facts, FACTS, max(item, 0)).categories, INT32)
    return categories[0] + 1 if item >= 0 and len(categories) > 0 else 0


@kernel
def _add_catalog(index: Record, work: Record, events: Rows, case: Record) -> None:
    if case.count == 0:
        return
    by_category = at_least(work.by_category, FLOAT64, 2 * (index.category_count + 1))
    votes, visits = by_category[::2], by_category[1::2]
    current = first_category(index, events[-1].item) if len(events) else 0
    for event in events[:-1]:
        visits[first_category(index, event.item)] += 1.0 / (len(events) - 1)
    for slot in range(case.count):
        votes[first_category(index, case.items[slot])] += case.features[slot, at.SCORE]
    for slot in range(case.count):
        features, category = case.features[slot], first_category(index, case.items[slot])
        if category > 0:
            features[at.CATEGORY_VOTES] = votes[category]
            features[at.SAME_CATEGORY] = 1 + 3 * (category == current)
            features[at.SAME_CATEGORY + 1] = 1 + 3 * visits[category]
        age = index.clock.now - row(index.facts, FACTS, case.items[slot]).published
        if not math.isnan(age):  # an item that is not out yet must not stand out
            features[at.AGE] = 2.0 + max(age, 0.0) / index.method.trending_scale
    for slot in range(case.count):
        votes[first_category(index, case.items[slot])] = 0
    for event in events:
        visits[first_category(index, event.item)] = 0


@inlined
def _add_returns(work: Record, length: int, case: Record) -> None:
    """For candidates that the session already holds: how lately, how often and for how long."""
    clicks, slots = rows(work.clicks, CLICK), rows(work.slots, INT32)
    for position in range(length):
        click = clicks[position]
        if click.item >= 0 and slots[click.item] > 0:
            features, since = case.features[slots[click.item] - 1], length - 1 - position
            features[at.IN_SESSION] = max(features[at.IN_SESSION], 1) + 1
            features[at.IN_SESSION + 1] = 1 + 3 * (since == 0)
            features[at.IN_SESSION + 2] = 1 + 8 / (since + 1)
            features[at.IN_SESSION + 3] = 1 + 4 * max(click.share, 0)
