"""Turns `--model` and `--set` into models."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from nptas.errors import NptasError
from nptas.models import registry

if TYPE_CHECKING:
    from nptas.models.base import Model

MODEL_HELP = f"One of {', '.join(registry.NAMES)}."
Settings = Annotated[
    list[str] | None,
    Parameter(
        name="--set",
        negative="",
        help="A parameter as NAME=VALUE for every model that has it, or as MODEL.NAME=VALUE.",
    ),
]


def build_models(names: Sequence[str], settings: Sequence[str] | None) -> "list[Model]":
    fields = {name.lower(): registry.model_class(name).Params.__struct_fields__ for name in names}
    shared: dict[str, dict[str, str]] = {name: {} for name in fields}
    own: dict[str, dict[str, str]] = {name: {} for name in fields}
    for setting in settings or ():
        key, equals, value = setting.partition("=")
        if not equals:
            raise NptasError(f"--set takes NAME=VALUE, not {setting!r}")
        model, _, parameter = key.strip().lower().rpartition(".")
        parameter = parameter.replace("-", "_")
        if not model:
            # If no model has it, give it to all: the first then lists the names that it knows.
            for name in [name for name in fields if parameter in fields[name]] or fields:
                shared[name][parameter] = value
        elif model in own:
            own[model][parameter] = value
        else:
            raise NptasError(f"--set {setting}: the models here are {', '.join(fields)}")
    return [registry.create(name, **shared[name] | own[name]) for name in fields]
