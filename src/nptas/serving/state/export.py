"""A state's clicks as a log that `evaluate` and `tune` read, or as a model file."""

from collections import Counter
from pathlib import Path

import msgspec
import numpy as np

from nptas.clicks.log import UNTIL_NEXT_CLICK, Clicks
from nptas.clicks.reading.columns import LOG_NAMES, simplified, vocabulary
from nptas.clicks.times import format_time
from nptas.models import modelfile
from nptas.serving.state import recipes
from nptas.serving.state.snapshots import Capture
from nptas.tables import Table, write_table

_CONTEXT_COLUMNS = 64  # visitors name the fields, and each one costs a cell a click
_ROLES = vocabulary(LOG_NAMES, given=())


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
        "categories": [msgspec.json.encode(entry.categories).decode() for entry in entries],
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
    for name in _commonest_fields(log):
        values = np.array([context.get(name) for context in log.contexts], object)
        # A reader must not take a context field for the log's time, item or visitor.
        while not simplified(name) or simplified(name) in _ROLES or name in columns:
            name = f"context_{name}"
        columns[name] = values[log.context]
    return columns


def _commonest_fields(log: Clicks) -> list[str]:
    clicks = Counter[str]()
    for context, count in zip(log.contexts, np.bincount(log.context).tolist(), strict=False):
        clicks.update(dict.fromkeys(context, count))
    return sorted(name for name, _ in clicks.most_common(_CONTEXT_COLUMNS))
