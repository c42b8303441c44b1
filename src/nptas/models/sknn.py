"""SKNN: sessions as sets of items (Jannach and Ludewig, RecSys 2017)."""

from typing import Any, Literal

from nptas.index.layout import COSINE, JACCARD
from nptas.models.base import Model
from nptas.models.neighborhood import NeighborParams


class SKNNParams(NeighborParams, frozen=True, kw_only=True):
    similarity: Literal["jaccard", "cosine"] = "jaccard"


class SKNN(Model):
    """Each neighbor adds its similarity to all of its items."""

    name = "sknn"
    Params = SKNNParams

    def _method(self) -> dict[str, Any]:
        normalisation = JACCARD if self.params.similarity == "jaccard" else COSINE
        return super()._method() | {"normalisation": normalisation}
