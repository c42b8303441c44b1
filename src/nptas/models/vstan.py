"""VSTAN: STAN with VSKNN's ideas (Ludewig et al., UMUAI 2021)."""

from typing import Annotated

from msgspec import Meta

from nptas.models.neighborhood import TimeAwareParams
from nptas.models.params import Scale
from nptas.models.stan import STAN


class VSTANParams(TimeAwareParams, frozen=True, kw_only=True):
    anchor_scale: Scale = 2.0  # λ_ipw
    idf_weight: Annotated[float, Meta(ge=0, le=1e9)] = 0.1  # λ_idf


class VSTAN(STAN):
    """Favours neighbors that share a late item, and items that few sessions hold."""

    name = "vstan"
    Params = VSTANParams
