"""Parameters that several neighbor methods share."""

from nptas.models.params import Count, Duration, Params, Scale


class NeighborParams(Params, frozen=True, kw_only=True):
    neighbors: Count = 500
    sample: Count | None = 2000  # None is exact


class TimeAwareParams(NeighborParams, frozen=True, kw_only=True):
    position_scale: Scale = 1.0
    recency_scale: Duration | None = None
    distance_scale: Scale = 2.0
