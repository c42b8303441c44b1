"""Decayed counts of each item's clicks: by kind at several scales, by visitor and by source."""

import numpy as np

from nptas.index.buffers import FLOAT32, INT32, at_least, row, view
from nptas.index.jit import Record, Rows, inlined, kernel
from nptas.index.ranker.layout import (
    ACTIVITY,
    COUNTERS,
    DEEP,
    ENTRIES,
    FIELDS,
    FOLLOW_ONS,
    PROFILE,
    PROFILE_SCALE,
    RETURNS,
    SCALE_OF_COUNTER,
    SCALES,
    TRAIT_BITS,
    TRAITS,
)
from nptas.index.weights import decay

# Item n has row n + 1 of the counters, and the whole site has row 0.
SITE = -1
_PROFILE_BYTES = PROFILE.itemsize


@inlined
def activity_of(index: Record, item: int) -> Record:
    return row(index.activity, ACTIVITY, item + 1)


@inlined
def profile_of(profiles: Record, item: int) -> Rows:
    return view(profiles.address + (item + 1) * _PROFILE_BYTES, FLOAT32, TRAITS)


@inlined
def as_trait(item: int) -> int:
    return 1 + np.int64(np.uint32(item) % np.uint32(TRAITS - 1)) if item >= 0 else 0


@inlined
def traits_of(index: Record, context: int) -> int:
    """A query's context that the index has no code for comes as its packed traits, inverted."""
    if context < 0:
        return ~context
    return row(index.traits, INT32, context) if context < index.traits.size else 0


@inlined
def trait(traits: int, field: int) -> int:
    return (traits >> (field * TRAIT_BITS)) & (TRAITS - 1)


@kernel
def reserve_counters(index: Record) -> None:
    at_least(index.activity, ACTIVITY, index.items.size + 1)
    at_least(index.sources, PROFILE, index.items.size + 1)
    if index.method.has_traits:
        at_least(index.audiences, PROFILE, index.items.size + 1)


@inlined
def decays(age: float) -> tuple[float, float, float, float, float]:
    """What is left at each of SCALES after `age` trending scales. Each is a power of the next."""
    longest = decay(-age / SCALES[4])
    long = _fourth_power(longest * longest)
    middle = _fourth_power(long)
    short = _fourth_power(middle)
    return _fourth_power(short), short, middle, long, longest * (longest > 1e-16)


@inlined
def _fourth_power(value: float) -> float:
    square = value * value
    return square * square if value > 1e-4 else 0.0  # denormal numbers are slow


@kernel
def count_activity(
    index: Record, clicks: Rows, position: int, time: float, repeats: int, sign: int
) -> None:
    """Count one of a session's clicks, or take it back with a sign of -1."""
    kind, click = FOLLOW_ONS if position > 0 else ENTRIES, clicks[position]
    for item in (np.int64(click.item), SITE):
        left = _meet(index, item, time)
        counts, amount = activity_of(index, item).counts, sign * left[PROFILE_SCALE]
        for scale in range(len(left)):
            _add(counts, kind + scale, sign * left[scale])
        _add(counts, DEEP, sign * (position > 1) * left[SCALE_OF_COUNTER[DEEP]])
        _add(counts, RETURNS, sign * (repeats > 0) * left[SCALE_OF_COUNTER[RETURNS]])
        if index.method.has_traits:
            _add_traits(profile_of(index.audiences, item), traits_of(index, click.context), amount)
        if position > 0:
            source = as_trait(clicks[position - 1].item)
            _add_traits(profile_of(index.sources, item), source, amount)


@inlined
def expect_click(index: Record, item: int, time: float) -> None:
    """Date empty counters by their latest click to come, so that no click has to age them."""
    for activity in (activity_of(index, item), activity_of(index, SITE)):
        activity.time = max(activity.time, time) if activity.time != 0 else time


@inlined
def _meet(index: Record, item: int, time: float) -> tuple[float, float, float, float, float]:
    """Age the counts up to a click, or the click up to the counts. Returns what is left of it."""
    activity = activity_of(index, item)
    left = decays(abs(time - activity.time) / index.method.trending_scale)
    if time <= activity.time and activity.time != 0:
        return left
    activity.time = time
    for counter in range(COUNTERS):
        activity.counts[counter] = _aged(activity.counts[counter], left[SCALE_OF_COUNTER[counter]])
    _age(profile_of(index.sources, item), left[PROFILE_SCALE])
    if index.method.has_traits:
        _age(profile_of(index.audiences, item), left[PROFILE_SCALE])
    return 1.0, 1.0, 1.0, 1.0, 1.0


@kernel
def _age(profile: Rows, left: float) -> None:
    for value in range(len(profile)):
        profile[value] = _aged(profile[value], left)


@inlined
def _add_traits(profile: Rows, traits: int, amount: float) -> None:
    _add(profile, 0, amount)
    for field in range(FIELDS):
        if trait(traits, field) > 0:
            _add(profile, trait(traits, field), amount)


@inlined
def _aged(count: float, left: float) -> float:
    negligible = (count < np.float32(1e-15)) | (left < 1e-15)
    return np.float32(0) if negligible else count * np.float32(left)


@inlined
def _add(counts: Rows, at: int, amount: float) -> None:
    counts[at] = max(0.0, counts[at] + amount)
