"""Next-click recommendations for anonymous sessions."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nptas.clicks.catalog import Item as Item
    from nptas.clicks.log import Clicks as Clicks
    from nptas.clicks.reader import read_catalog as read_catalog
    from nptas.clicks.reader import read_clicks as read_clicks
    from nptas.clicks.simulator import simulate as simulate
    from nptas.evaluation.evaluate import evaluate as evaluate
    from nptas.models.base import Model as Model
    from nptas.models.blend.model import Blend as Blend
    from nptas.models.interface import Recommendations as Recommendations
    from nptas.models.interface import Recommender as Recommender
    from nptas.models.neural.models import SRGNN as SRGNN
    from nptas.models.neural.models import STAMP as STAMP
    from nptas.models.neural.models import GRU4Rec as GRU4Rec
    from nptas.models.nptas import NPTAS as NPTAS
    from nptas.models.sknn import SKNN as SKNN
    from nptas.models.stan import STAN as STAN
    from nptas.models.trending import Trending as Trending
    from nptas.models.vsknn import VSKNN as VSKNN
    from nptas.models.vstan import VSTAN as VSTAN

from nptas.errors import LogError as LogError
from nptas.errors import ModelFileError as ModelFileError
from nptas.errors import NptasError as NptasError
from nptas.models.registry import CLASSES as _MODELS
from nptas.models.registry import load as load

# Imported on first use, so that the command line starts without Numba.
_MODULES = {
    "Clicks": "clicks.log",
    "Item": "clicks.catalog",
    "Model": "models.base",
    "Recommendations": "models.interface",
    "Recommender": "models.interface",
    "evaluate": "evaluation.evaluate",
    "read_catalog": "clicks.reader",
    "read_clicks": "clicks.reader",
    "simulate": "clicks.simulator",
    **{name: f"models.{module}" for name, module in _MODELS.items()},
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("nptas")
    if name not in _MODULES:
        raise AttributeError(f"module 'nptas' has no attribute {name!r}")
    return getattr(import_module(f"nptas.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *_MODULES])
