"""The weights of the method, by the equation numbers of docs/method.md."""

import math

import numpy as np

from nptas.index.jit import Record, Rows, inlined, kernel

# Weights stop falling here, so that products of a few of them stay above zero.
LOWEST_EXPONENT = -300.0
_LOG2_E = 1 / math.log(2)
_LN_2 = math.log(2)
_TAYLOR = tuple(1 / math.factorial(power) for power in range(7, -1, -1))


@inlined
def decay(exponent: float) -> float:
    """exp(exponent) to eight digits for exponents up to 0. Unlike libm's, it vectorises."""
    exponent = exponent if exponent > LOWEST_EXPONENT else LOWEST_EXPONENT
    twos = np.int32(exponent * _LOG2_E - 0.5)
    rest = exponent - twos * _LN_2
    series = 0.0
    for coefficient in _TAYLOR:
        series = series * rest + coefficient
    return series * np.int64((twos + 1023) << 52).view(np.float64)


@inlined
def item_weight(method: Record, clicks_since: int, share: float) -> float:
    """w1(i,s), where `clicks_since` is l(s) - p(i,s) and `share` is d(i,s)."""
    by_position = decay(-clicks_since / method.position_scale)  # eq. 1
    by_dwell = decay((share - 1.0) / method.dwell_scale)  # eq. 2
    mix: float = method.position_mix
    return mix * by_position + (1.0 - mix) * by_dwell  # eq. 3


@inlined
def distance_weight(method: Record, distance: int) -> float:
    return decay(-distance / method.distance_scale)  # eq. 7


@inlined
def candidate_weight(mix: float, by_distance: float, share_gap: float, gap_rate: float) -> float:
    """w3(i,n), where `share_gap` is d(i,n) - d(a,n) and `gap_rate` is 1 / λ32."""
    if mix == 1.0:
        return by_distance
    by_dwell = decay(-abs(share_gap) * gap_rate)  # eq. 8
    return mix * by_distance + (1.0 - mix) * by_dwell  # eq. 9


@inlined
def dwell_time(clicks: Rows, position: int, typical_dwell: float) -> float:
    dwell = np.float64(clicks[position].dwell)
    if dwell >= 0:
        return dwell
    if dwell < 0 and position + 1 < len(clicks):
        return np.float64(clicks[position + 1].offset - clicks[position].offset)
    return typical_dwell


@kernel
def set_shares(clicks: Rows, typical_dwell: float, last_position: Rows) -> int:
    """Put d(i,s) on each item's last click and -1 on its others. Returns the number of items."""
    total = 0.0
    for position in range(len(clicks)):
        last_position[clicks[position].item] = position
        clicks[position].share = 0.0
        total += dwell_time(clicks, position, typical_dwell)
    distinct = len(clicks)
    for position in range(len(clicks)):
        last = last_position[clicks[position].item]
        dwell = dwell_time(clicks, position, typical_dwell)
        clicks[last].share += dwell / total if total > 0 else 1.0 / len(clicks)
        if last != position:
            clicks[position].share = -1.0
            distinct -= 1
    return distinct
