"""Models by name. Importing this module loads none of them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nptas.errors import MissingExtraError, ModelFileError, NptasError
from nptas.files import PathLike

if TYPE_CHECKING:
    from nptas.models.base import Model

DEFAULT_MODEL = "blend"

# Each class, and its module under `nptas.models`. A model's name is its class in lower case.
CLASSES = {
    "Blend": "blend.model",
    "NPTAS": "nptas",
    "SKNN": "sknn",
    "VSKNN": "vsknn",
    "STAN": "stan",
    "VSTAN": "vstan",
    "Trending": "trending",
    "GRU4Rec": "neural.models",
    "STAMP": "neural.models",
    "SRGNN": "neural.models",
}
VARIANTS = {f"nptas-{variant}": variant for variant in ("w1", "w2", "w3")}
NAMES = (*(name.lower() for name in CLASSES), *VARIANTS)


def model_class(name: str) -> "type[Model]":
    wanted = "nptas" if name.lower() in VARIANTS else name.lower()
    for title, module in CLASSES.items():
        if title.lower() == wanted:
            found: type[Model] = getattr(import_module(f"nptas.models.{module}"), title)
            return found
    raise NptasError(f"there is no model {name!r}; choose from {', '.join(NAMES)}")


def create(name: str, **params: Any) -> "Model":
    if name.lower() in VARIANTS:
        params["variant"] = VARIANTS[name.lower()]
    return model_class(name)(**params)


def load(path: PathLike) -> "Model":
    """Open a file that a model's `save` wrote."""
    from nptas.models import modelfile

    snapshot = modelfile.read(path)
    if snapshot.model not in NAMES:
        raise ModelFileError(f"{path} holds a {snapshot.model!r} model; upgrade nptas to open it")
    kind = model_class(snapshot.model)
    try:
        return kind.from_snapshot(snapshot)
    except MissingExtraError:
        raise
    except (LookupError, ValueError) as error:
        raise modelfile.damaged(path, error) from error
