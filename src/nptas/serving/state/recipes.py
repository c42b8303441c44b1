"""Taking a model's parameters and weights apart from its clicks, and putting them over others."""

import io
import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from nptas.clicks.ids import all_plain_integers
from nptas.errors import MissingExtraError, NptasError
from nptas.models import registry
from nptas.models.base import Model
from nptas.models.holdings import Holdings
from nptas.models.modelfile import Snapshot
from nptas.serving.state.events import Recipe, decode, encode

# These decide which clicks are kept, so they belong to the state and not to a model file.
_BOUNDS = ("retention", "max_clicks")


def recipe_of(snapshot: Snapshot, made: float | None = None) -> Recipe:
    frozen = registry.model_class(snapshot.model).frozen
    return Recipe(
        snapshot.model,
        dict(snapshot.given),
        dict(snapshot.params),
        {name: _to_bytes(array) for name, array in snapshot.weights.items()},
        list(snapshot.holdings.item_ids) if frozen else [],
        time.time() if made is None else made,
    )


def keeping_bounds(recipe: Recipe, current: Recipe) -> Recipe:
    return replace(
        recipe,
        given=recipe.given | {name: current.given[name] for name in _BOUNDS},
        params=recipe.params | {name: current.params[name] for name in _BOUNDS},
    )


def given_bounds(recipe: Recipe) -> dict[str, Any]:
    return {name: recipe.given[name] for name in _BOUNDS if recipe.given[name] is not None}


def with_settings(recipe: Recipe, settings: Mapping[str, Any]) -> Recipe:
    blank = registry.create(recipe.model, **recipe.given | dict(settings))
    changed = {name: getattr(blank.params, name) for name in settings}
    return replace(recipe, given=blank.given.as_dict(), params=recipe.params | changed)


def same(one: Recipe, other: Recipe) -> bool:
    """As the journal would hold them, where a tuple is a list."""
    first, second = decode(encode([replace(r, made=0.0, replaces=None) for r in (one, other)]))
    return first == second


def over(recipe: Recipe, held: Holdings) -> Snapshot:
    weights = {name: np.load(io.BytesIO(array)) for name, array in recipe.weights.items()}
    held = _recoded(held, recipe.item_order)
    return Snapshot(recipe.model, recipe.given, recipe.params, weights, held)


def build(snapshot: Snapshot) -> Model:
    """A model that has been asked once, so that no visitor waits for its kernels to load."""
    model = registry.model_class(snapshot.model).from_snapshot(snapshot)
    model.explain(["?"], session="?", now=0.0)
    model.recommend_for("?")
    return model


def check(recipe: Recipe) -> None:
    """Try a recipe out. Once in the journal, a broken one would stop every replica."""
    try:
        model = build(over(recipe, registry.create("trending").store.holdings()))
        for item in "?!":
            model.observe("?", item, 0.0)
        model.explain(["?"], session="?")
        model.forget("?")
    except MissingExtraError:
        raise
    except (LookupError, RuntimeError, TypeError, ValueError) as error:
        raise NptasError(f"this {recipe.model} model cannot be served: {error}") from error


def _recoded(held: Holdings, first: Sequence[str]) -> Holdings:
    """The same clicks with `first` as the first items, less the others that have no click left."""
    columns = held.contents.columns
    clicked = np.zeros(len(held.item_ids), np.bool_)
    clicked[columns.item] = True
    if not first and clicked.all():
        return held
    codes = {text: code for code, text in enumerate(first)}
    new = np.zeros(len(held.item_ids), np.int32)
    new[clicked] = [
        codes.setdefault(held.item_ids[old], len(codes)) for old in np.flatnonzero(clicked).tolist()
    ]
    if all_plain_integers(codes) and not all_plain_integers(held.item_ids):
        codes["?"] = len(codes)  # never listed; without it, lists would turn from text to numbers
    contents = held.contents._replace(columns=columns._replace(item=new[columns.item]))
    return held._replace(contents=contents, item_ids=list(codes))


def _to_bytes(array: Any) -> bytes:
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return file.getvalue()
