"""Defaults that come from the log."""

from collections.abc import Collection

import numpy as np

from nptas.clicks.log import Clicks, renumber
from nptas.index.timescale import forecast_quality

# What a model that starts empty uses.
FOR_NEWS = {
    "trending_scale": 1200.0,
    "recency_scale": 3600.0,
    "typical_dwell": 120.0,
    "max_clicks": 50_000_000,
}
RECENCY_IN_TRENDING_SCALES = 3.0

_SCALES = 225.0 * 2.0 ** np.arange(16)  # from 4 minutes to 85 days
_SESSIONS_SAMPLED = 300_000


def from_log(clicks: Clicks, names: Collection[str]) -> dict[str, float]:
    """Values for those of the named parameters that a log can settle."""
    values = dict(FOR_NEWS)
    values["max_clicks"] = max(values["max_clicks"], len(clicks))
    if "trending_scale" in names or "recency_scale" in names:
        values["trending_scale"] = _trending_scale(clicks)
        values["recency_scale"] = RECENCY_IN_TRENDING_SCALES * values["trending_scale"]
    if "typical_dwell" in names:
        dwell = clicks.dwell_times()
        known = dwell[~np.isnan(dwell)]
        if len(known):
            values["typical_dwell"] = float(np.median(known, overwrite_input=True))
    return {name: value for name, value in values.items() if name in names}


def _trending_scale(clicks: Clicks) -> float:
    """The scale at which decayed counts best forecast the item that a session begins on.

    First clicks only: later ones follow from their own session, which would favour short scales.
    """
    first = clicks.by_session[clicks.bounds[:-1][-_SESSIONS_SAMPLED:]]
    item, distinct = renumber(clicks.item[first])
    quality = forecast_quality(item, clicks.time[first], len(distinct), _SCALES)
    # Where the log cannot tell scales apart, take the shortest of the best: it still adapts.
    return float(_SCALES[np.argmax(quality >= quality.max() - 1.0)])
