"""Opening a journal, and the state in it, as the command line asks."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from nptas.errors import MissingExtraError, ModelFileError, NptasError, how_to_install
from nptas.models import modelfile, registry
from nptas.models.modelfile import Snapshot
from nptas.serving.state import events, recipes
from nptas.serving.state.events import Recipe
from nptas.serving.state.journal import Journal
from nptas.serving.state.machine import State, recover
from nptas.serving.state.replica import log
from nptas.serving.state.snapshots import Capture, first_capture
from nptas.serving.state.sqlite_journal import SqliteJournal


class Start(NamedTuple):
    """The model that the user asks for. With neither a file nor a name, it is the state's own."""

    file: Path | None = None
    model: str | None = None
    settings: Callable[[str], Mapping[str, Any]] = lambda model: {}  # given the model's name


def open_journal(place: Path | str, *, volatile: bool = False, read_only: bool = False) -> Journal:
    """A folder, or the URL of a Redis."""
    if isinstance(place, Path):
        return SqliteJournal(place, read_only=read_only)
    try:
        from nptas.serving.state.redis_journal import RedisJournal
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"a Redis journal needs redis-py: {how_to_install('serve')}"
        ) from error
    return RedisJournal(place, volatile=volatile or read_only)


def checked_recipe(snapshot: Snapshot, where: object) -> Recipe:
    if snapshot.model not in registry.NAMES:
        raise ModelFileError(f"{where} holds a {snapshot.model!r} model; upgrade nptas to open it")
    recipe = recipes.recipe_of(snapshot)
    recipes.check(recipe)
    return recipe


def open_state(journal: Journal, start: Start) -> State:
    """A model file seeds an empty journal. After that it brings only its recipe."""
    file, model, settings = start
    if file is not None and model is not None:
        raise NptasError("a model file says which model it is: leave out --model")
    source = None if file is None else modelfile.read(file)
    offered = None if source is None else checked_recipe(source, file)
    name = model or registry.DEFAULT_MODEL

    @cache
    def blank() -> Snapshot:
        return registry.create(name).snapshot()

    def adjusted(recipe: Recipe) -> Recipe:
        # A name such as nptas-w1 stands for a model and a parameter.
        variant = {"variant": registry.VARIANTS[name]} if name in registry.VARIANTS else {}
        recipe = recipes.with_settings(recipe, {**settings(model or recipe.model), **variant})
        recipes.check(recipe)
        return recipe

    def seed() -> Capture:
        recipe = offered or _untrained(blank())
        return first_capture(adjusted(recipe), (source or blank()).holdings)

    state = recover(journal, seed)
    # A first start without the file, or a replica that was up sooner, has left an empty state.
    if source is not None and offered is not None and _is_untouched(state):
        recipe = recipes.with_settings(offered, recipes.given_bounds(state.recipe))
        journal.seed(first_capture(adjusted(recipe), source.holdings))
        state = recover(journal)
    elif source is not None and state.position > 0:
        log.warning("%s gives only parameters and weights: %s has the clicks.", file, journal.name)
    if model is not None and blank().model != state.recipe.model:
        offered = _untrained(blank())
    wanted = adjusted(recipes.keeping_bounds(offered or state.recipe, state.recipe))
    if not recipes.same(wanted, state.recipe):
        wanted.replaces, at_end = None, False
        while not at_end:
            entries, at_end, _ = journal.exchange(state.position, events.encode([wanted]))
            state.catch_up(entries)
    state.rebuild()
    return state


def _is_untouched(state: State) -> bool:
    store = state.model.store
    return state.position == 0 and not store.catalog and store.index.state["clicks"] == 0


def _untrained(blank: Snapshot) -> Recipe:
    if registry.model_class(blank.model).frozen:
        raise NptasError(f"{blank.model} does not learn from live clicks: serve a fitted file")
    return recipes.recipe_of(blank)
