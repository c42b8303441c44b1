"""Turns `--model`, `--params` and `--set` into models."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from nptas.errors import NptasError
from nptas.models import paramfile, registry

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
ParamFiles = Annotated[
    list[Path] | None,
    Parameter(name="--params", negative="", help="A file from `nptas tune`. --set overrides it."),
]


def build_models(
    names: Sequence[str],
    settings: Sequence[str] | None,
    files: Sequence[Path] | None = None,
    usual: Sequence[str] = (registry.DEFAULT_MODEL,),
) -> "list[Model]":
    """The models named; if none is, those of the files; if there are none, the `usual` ones."""
    stored: dict[str, dict[str, Any]] = {}
    for file in files or ():
        tables = paramfile.read(file)
        if names and tables.keys().isdisjoint(map(str.lower, names)):
            raise NptasError(f"{file} is for {', '.join(tables)}, not {', '.join(names)}")
        for name, params in tables.items():
            stored[name] = stored.get(name, {}) | params
    given = parse_settings(names or list(stored) or usual, settings)
    return [registry.create(name, **stored.get(name, {}) | given[name]) for name in given]


def build_model(
    name: str | None, settings: Sequence[str] | None, files: Sequence[Path] | None
) -> "Model":
    models = build_models([name] if name else [], settings, files)
    if len(models) > 1:
        labels = ", ".join(model.label for model in models)
        raise NptasError(f"--params holds several models: choose one of {labels} with --model")
    return models[0]


def parse_settings(
    names: Sequence[str], settings: Sequence[str] | None
) -> dict[str, dict[str, str]]:
    """What `--set` gives each model, as text."""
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
    return {name: shared[name] | own[name] for name in fields}
