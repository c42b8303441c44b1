"""The range searched for each parameter. Models that share a parameter share its range."""

from collections.abc import Mapping
from typing import Any

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from nptas.models import registry

_MINUTE, _DAY = 60.0, 86_400.0
_SCALE = FloatDistribution(0.1, 20, log=True)
_SHARE = FloatDistribution(0, 1)
_DROPOUT = FloatDistribution(0, 0.6)

Space = dict[str, BaseDistribution]

_SHARED: Space = {
    "neighbors": IntDistribution(50, 2000, log=True),
    "sample": IntDistribution(500, 10_000, log=True),
    "similarity": CategoricalDistribution(["jaccard", "cosine"]),
    "position_scale": _SCALE,
    "dwell_scale": _SCALE,
    "position_mix": _SHARE,
    "recency_scale": FloatDistribution(5 * _MINUTE, 365 * _DAY, log=True),
    "distance_scale": _SCALE,
    "dwell_gap_scale": _SCALE,
    "distance_mix": _SHARE,
    "anchor_scale": _SCALE,
    "idf_weight": FloatDistribution(0.001, 10, log=True),
    "trending_scale": FloatDistribution(2 * _MINUTE, 90 * _DAY, log=True),
    "size": IntDistribution(32, 256, log=True),
    "learning_rate": FloatDistribution(3e-4, 0.02, log=True),
    "sample_alpha": _SHARE,
    "embedding_dropout": _DROPOUT,
    "hidden_dropout": _DROPOUT,
}
_OWN: dict[str, Space] = {
    "gru4rec": {
        "learning_rate": FloatDistribution(0.01, 0.3, log=True),  # Adagrad takes larger steps
        "loss": CategoricalDistribution(["cross-entropy", "bpr-max"]),
    },
}
_VARIANT_IGNORES = {
    "w1": ("position_scale", "dwell_scale", "position_mix"),
    "w2": ("recency_scale",),
    "w3": ("distance_scale", "dwell_gap_scale", "distance_mix"),
}


def space_of(name: str, fixed: Mapping[str, Any]) -> Space:
    """The model's parameters that are not fixed and can change its lists."""
    model = registry.create(name, **fixed)
    given = model.given.as_dict()
    idle = {*fixed, *_VARIANT_IGNORES.get(given.get("variant", ""), ())}
    if name != "trending" and (model.frozen or not given["fill"]):
        idle.add("trending_scale")
    if given.get("position_mix") == 1:
        idle.add("dwell_scale")
    if given.get("distance_mix") == 1:
        idle.add("dwell_gap_scale")
    ranges = _SHARED | _OWN.get(name, {})
    return {key: span for key, span in ranges.items() if key in given and key not in idle}
