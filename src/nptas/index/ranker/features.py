"""Describes a session and its candidates to the network."""

import math

import numpy as np

from nptas.index.buffers import FLOAT64, INT32, at_least, row, rows
from nptas.index.jit import Record, Rows, inlined, kernel, summing
from nptas.index.layout import CLICK, FACTS
from nptas.index.pages import clicks_of, session_at
from nptas.index.ranker import layout as at
from nptas.index.ranker.activity import RATES, SITE, activity_of, profile_of, trait, traits_of
from nptas.index.weights import decay

# Added to counts before they are compared, in clicks or sessions.
_FEW_VOTES, _FEW_CLICKS, _FEW_READERS = 0.05, 0.1, 3.0
_UNWANTED = at.MOST_CANDIDATES
_LN_2 = np.float32(math.log(2))


@kernel
def describe(index: Record, work: Record, events: Rows, neighbors: Rows, case: Record) -> None:
    """Fill in the features. Their rows are zeroed but for SCORE, and `work.slots` finds them."""
    traits = traits_of(index, events[-1].context) if len(events) else 0
    _describe_session(index, work, events, traits, case.session)
    _add_votes(index, work, neighbors, traits, case)
    for slot in range(case.count):
        _add_counts(index, np.int64(case.items[slot]), case.features[slot], at.COUNTS)
    if index.method.has_traits:
        _add_audience(index, traits, events[-1].item if len(events) else -1, case)
    _add_catalog(index, work, events, case)
    _add_returns(work, len(events), case)
    for slot in range(case.count):
        features = case.features[slot]
        for feature in range(at.LOGGED):
            features[feature] = _log_or_zero(features[feature])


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
    if length > 0 and events[-1].item >= 0:
        _add_counts(index, np.int64(events[-1].item), out, at.CURRENT_COUNTS)
    else:
        _add_counts(index, np.int64(SITE), out, at.CURRENT_COUNTS)
    for feature in range(at.CURRENT_COUNTS, at.TRAFFIC):
        out[feature] = _log_or_zero(out[feature])
    out[at.TRAFFIC] = math.log1p(activity_of(index, SITE).counts[at.ENTRIES + 1])
    for field in range(at.FIELDS):
        out[at.VISITOR + trait(traits, field)] = trait(traits, field) > 0


@inlined
def _add_counts(index: Record, item: int, out: Rows, begin: int) -> None:
    """The item's share of the site's clicks, by kind and scale. SITE stands for an unknown item."""
    site, own = activity_of(index, SITE), activity_of(index, item)
    age = (site.time - own.time) / index.method.trending_scale
    known = item != SITE
    for counter in range(at.COUNTERS):
        count = known * own.counts[counter] * decay(-abs(age) * RATES[counter])
        out[np.uint64(begin + counter)] = (count + _FEW_CLICKS) / (site.counts[counter] + 1.0)


@kernel
def _add_votes(index: Record, work: Record, neighbors: Rows, traits: int, case: Record) -> None:
    """For each lane, the share of the neighbors in which the item is next, later or earlier."""
    features, slots = case.features, rows(work.slots, INT32)
    lanes, totals = features[_UNWANTED + 1], features[_UNWANTED + 2]
    rarity = features[_UNWANTED + 3]
    for lane in range(at.LANES):
        totals[lane] = 0
    _set_rarity(index, traits, rarity)
    best = 0.0
    for neighbor in neighbors:
        best = max(best, neighbor.similarity)
    rate = 1.0 / index.method.trending_scale
    for neighbor in neighbors:
        clicks = clicks_of(index, neighbor.place)
        anchor = clicks[np.uint64(neighbor.anchor_position)]
        age = max(0.0, index.clock.now - session_at(index, neighbor.place).start - anchor.offset)
        similarity, on_current = neighbor.similarity / best, neighbor.anchor == 0
        alike, rare = 1.0, 0.0
        differences = traits ^ traits_of(index, anchor.context)
        for field in range(at.FIELDS):
            same = trait(differences, field) == 0
            alike *= 1.0 if same else 0.25
            rare += same * rarity[field]
        lanes[0], lanes[1] = similarity, on_current
        lanes[2], lanes[3] = (
            on_current * decay(-2 * age * rate),
            on_current * decay(-age * rate / 3),
        )
        lanes[4], lanes[5] = (not on_current) * similarity, (neighbor.shared > 1) * similarity
        lanes[6], lanes[7] = alike * similarity, rare * similarity
        for lane in range(at.LANES):
            lanes[lane] = lanes[lane] if lanes[lane] > 1e-12 else 0.0
            totals[lane] += lanes[lane]
        previous = -1
        for position in range(len(clicks)):
            item = clicks[position].item
            side = at.LATER if position > neighbor.anchor_position else at.EARLIER
            side = at.NEXT if previous == anchor.item else side
            slot = slots[np.uint64(item)] - 1
            wanted = (slot >= 0) & ((position != neighbor.anchor_position) | (side == at.NEXT))
            target = features[np.uint64(slot if wanted else _UNWANTED)]
            for lane in range(at.LANES):
                target[np.uint64(side + lane)] += lanes[lane]
            previous = item
    for lane in range(at.LANES):
        case.session[at.SUPPORT + lane] = math.log(totals[lane] + _FEW_VOTES)
        totals[lane] = totals[lane + at.LATER] = totals[lane + at.EARLIER] = 1 / (totals[lane] + 1)
    for slot in range(case.count):
        for vote in range(at.SCORE):
            features[slot, vote] = (features[slot, vote] + np.float32(_FEW_VOTES)) * totals[vote]


@inlined
def _set_rarity(index: Record, traits: int, rarity: Rows) -> None:
    """How telling each of the visitor's traits is; they sum to 1."""
    total = 1e-9
    for field in range(at.FIELDS):
        rarity[field] = 0
        if trait(traits, field) > 0:
            site = profile_of(index, SITE).counts
            rarity[field] = (site[0] + 1) / (site[trait(traits, field)] + 1)
            total += rarity[field]
    for field in range(at.FIELDS):
        rarity[field] /= total


@summing
def _add_audience(index: Record, traits: int, current: int, case: Record) -> None:
    """How far an item's readers share each trait, and resemble those of the current item."""
    site, now = profile_of(index, SITE).counts, activity_of(index, SITE).time
    rate = 1.0 / (at.PROFILE_SCALE * index.method.trending_scale)
    usual, taste = case.features[_UNWANTED + 1 :].reshape(-1)[: 2 * at.TRAITS].reshape(2, -1)
    readers = profile_of(index, max(current, SITE)).counts
    for value in range(at.TRAITS):
        usual[value] = (site[value] + 0.1) / (site[0] + 1)
        share = (readers[value] + _FEW_READERS * usual[value]) / (readers[0] + _FEW_READERS)
        taste[value] = share / (usual[value] + 0.002)
    baseline = np.float32(0)
    for value in range(1, at.TRAITS):
        baseline += taste[value] * usual[value]
    for slot in range(case.count):
        item, features = case.items[slot], case.features[slot]
        counts = profile_of(index, item).counts
        fresh = decay(-abs(now - activity_of(index, item).time) * rate)
        everyone = fresh * counts[0] + _FEW_READERS
        for field in range(at.FIELDS):
            value = trait(traits, field)
            if value > 0:
                lift = (fresh * counts[value] / usual[value] + _FEW_READERS) / everyone
                features[at.AUDIENCE + field] = lift
        overlap = np.float32(0)
        for value in range(at.TRAITS):
            overlap += taste[value] * counts[value]
        overlap -= taste[0] * counts[0]
        features[at.AUDIENCE + at.FIELDS] = (fresh * overlap / baseline + _FEW_READERS) / everyone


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
            features[at.SAME_CATEGORY] = category == current
            features[at.SAME_CATEGORY + 1] = visits[category]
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
            features[at.IN_SESSION] = 1
            features[at.IN_SESSION + 1] = since == 0
            features[at.IN_SESSION + 2] = math.log1p(since)
            features[at.IN_SESSION + 3] = math.log1p(math.exp(features[at.IN_SESSION + 3]))
            features[at.IN_SESSION + 4] = click.share
