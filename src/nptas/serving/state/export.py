"""A state's clicks as a log that `evaluate` and `tune` read, or as a model file."""

from pathlib import Path

import numpy as np

from nptas.clicks.log import UNTIL_NEXT_CLICK, Clicks
from nptas.clicks.times import format_time
from nptas.models import modelfile
from nptas.serving.state import recipes
from nptas.serving.state.snapshots import Capture
from nptas.tables import Table, write_table

_ROLES = ("session", "item", "time", "dwell")


def write_model(path: Path, capture: Capture) -> None:
    modelfile.write(path, recipes.over(capture.recipe, capture.holdings))


def write_log(path: Path, capture: Capture) -> None:
    write_table(path, _columns(capture.holdings.as_log()))


def write_catalog(path: Path, capture: Capture) -> None:
    catalog = capture.holdings.catalog
    entries = catalog.values()
    columns: Table = {
        "item": list(catalog),
        "title": [entry.title for entry in entries],
        "categories": ["|".join(entry.categories) for entry in entries],
        "published": [None if e.published is None else format_time(e.published) for e in entries],
    }
    write_table(path, columns)


def _columns(log: Clicks) -> Table:
    columns = {
        "session": np.array(log.session_ids, object)[log.session],
        "item": np.array(log.item_ids, object)[log.item],
        "time": log.time.round(3),
    }
    if (log.dwell != UNTIL_NEXT_CLICK).any():
        dwell = log.dwell_times().round(3)
        columns["dwell"] = np.where(np.isnan(dwell), None, dwell)  # type: ignore[call-overload]
    for name in sorted({name for context in log.contexts for name in context}):
        values = np.array([context.get(name) for context in log.contexts], object)
        columns[f"context_{name}" if name.lower() in _ROLES else name] = values[log.context]
    return columns
