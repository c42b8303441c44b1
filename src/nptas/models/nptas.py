"""NPTAS: neighbors weighted by position, dwell time and recency (Tan, Qi, Zhang and He)."""

import math
from typing import Annotated, Any, Literal

from msgspec import Meta

from nptas.index.layout import BY_LENGTHS
from nptas.models.base import Model
from nptas.models.neighborhood import TimeAwareParams
from nptas.models.params import Scale, Share

TypicalDwell = Annotated[float, Meta(ge=0, le=1e12)]

# The settings under which a variant's weight is 1.
_VARIANTS = {
    None: {},
    "w1": {"position_scale": math.inf, "position_mix": 1.0},
    "w2": {"recency_scale": math.inf},
    "w3": {"distance_scale": math.inf, "distance_mix": 1.0},
}


class NPTASParams(TimeAwareParams, frozen=True, kw_only=True):
    position_scale: Scale = 3.0
    dwell_scale: Scale = 3.0
    position_mix: Share = 0.3
    dwell_gap_scale: Scale = 0.5
    distance_mix: Share = 0.9
    typical_dwell: TypicalDwell | None = None
    weight_neighbors: bool = True
    variant: Literal["w1", "w2", "w3"] | None = None


class NPTAS(Model):
    """Equations 1 to 11 of docs/method.md."""

    name = "nptas"
    Params = NPTASParams

    @property
    def label(self) -> str:
        return f"{self.name}-{self.params.variant}" if self.params.variant else self.name

    def _method(self) -> dict[str, Any]:
        return nptas_method(self.params)


def nptas_method(params: NPTASParams) -> dict[str, Any]:
    return params.for_kernel() | {"normalisation": BY_LENGTHS} | _VARIANTS[params.variant]
