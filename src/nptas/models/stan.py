"""STAN: sequence and time aware neighborhood (Garg et al., SIGIR 2019)."""

from typing import Any

from nptas.index.layout import BY_NEIGHBOR_ITEMS
from nptas.models.base import Model
from nptas.models.neighborhood import TimeAwareParams


class STAN(Model):
    """Weights that decay with position, with a neighbor's age and with distance within it."""

    name = "stan"
    Params = TimeAwareParams

    def _method(self) -> dict[str, Any]:
        return super()._method() | {"normalisation": BY_NEIGHBOR_ITEMS}
