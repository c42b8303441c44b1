"""VSKNN: SKNN with weights that rise along the session (Ludewig and Jannach, UMUAI 2018)."""

from typing import Any

from nptas.index.layout import LINEAR
from nptas.models.base import Model
from nptas.models.neighborhood import NeighborParams


class VSKNN(Model):
    """Later items weigh more, and so do neighbors that share one."""

    name = "vsknn"
    Params = NeighborParams

    def _method(self) -> dict[str, Any]:
        return super()._method() | {"normalisation": LINEAR}
