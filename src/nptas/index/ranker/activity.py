"""Decayed counts of each item's clicks: by kind at several scales, and by the visitor's traits."""

import numpy as np

from nptas.index.buffers import INT32, at_least, row
from nptas.index.jit import Record, Rows, inlined, kernel
from nptas.index.ranker.layout import (
    ACTIVITY,
    COUNTERS,
    DEEP,
    ENTRIES,
    FIELDS,
    FOLLOW_ONS,
    PROFILE,
    PROFILES,
    RETURNS,
    SCALE_OF_COUNTER,
    SCALE_OF_PROFILE,
    SCALES,
    TRAIT_BITS,
    TRAITS,
)
from nptas.index.weights import decay

# Item n has row n + 1 of the counters, and the whole site has row 0.
SITE = -1


@inlined
def activity_of(index: Record, item: int) -> Record:
    return row(index.activity, ACTIVITY, item + 1)


@inlined
def profile_of(index: Record, item: int) -> Record:
    return row(index.profiles, PROFILE, item + 1)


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
    if index.method.has_traits:
        at_least(index.profiles, PROFILE, index.items.size + 1)


@inlined
def decays(age: float) -> tuple[float, float, float, float, float]:
    """What is left at each of SCALES after `age` trending scales. Each is a power of the next."""
    longest = decay(-age / SCALES[4])
    long = _fourth_power(longest * longest)
    middle = _fourth_power(long)
    short = _fourth_power(middle)
    return _fourth_power(short), short, middle, long, longest


@inlined
def _fourth_power(value: float) -> float:
    square = value * value
    return square * square if value > 1e-4 else 0.0  # denormal numbers are slow


@kernel
def count_activity(
    index: Record, click: Record, time: float, position: int, repeats: int, sign: int
) -> None:
    """Count a click, or take it back with a sign of -1."""
    kind = FOLLOW_ONS if position > 0 else ENTRIES
    traits = traits_of(index, click.context)
    for item in (np.int64(click.item), SITE):
        activity = activity_of(index, item)
        counts = activity.counts
        # Either the counts age up to the click, or the click ages up to the counts.
        left = decays(abs(time - activity.time) / index.method.trending_scale)
        if time > activity.time or activity.time == 0:
            activity.time = time
            for counter in range(COUNTERS):
                counts[counter] = _aged(counts[counter], left[SCALE_OF_COUNTER[counter]])
            for profile in range(PROFILES * index.method.has_traits):
                readers = profile_of(index, item).counts[profile]
                for value in range(TRAITS):
                    readers[value] = _aged(readers[value], left[SCALE_OF_PROFILE[profile]])
            left = (1.0, 1.0, 1.0, 1.0, 1.0)
        for scale in range(len(left)):
            _add(counts, kind + scale, sign * left[scale])
        _add(counts, DEEP, sign * (position > 1) * left[SCALE_OF_COUNTER[DEEP]])
        _add(counts, RETURNS, sign * (repeats > 0) * left[SCALE_OF_COUNTER[RETURNS]])
        for profile in range(min(PROFILES, position + 1) * index.method.has_traits):
            readers, amount = (
                profile_of(index, item).counts[profile],
                left[SCALE_OF_PROFILE[profile]],
            )
            _add(readers, 0, sign * amount)
            for field in range(FIELDS):
                _add(readers, trait(traits, field), sign * amount * (trait(traits, field) > 0))


@inlined
def _aged(count: float, left: float) -> float:
    negligible = (count < np.float32(1e-15)) | (left < 1e-15)
    return np.float32(0) if negligible else count * np.float32(left)


@inlined
def _add(counts: Rows, at: int, amount: float) -> None:
    counts[at] = max(0.0, counts[at] + amount)
