"""Reading one session back from a model."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from nptas.clicks.ids import Id
from nptas.index.layout import NO_SESSION
from nptas.models.base import Model


class Visit(NamedTuple):
    items: list[Id]
    times: list[float]
    dwell: list[float | None]  # None where it is unknown
    context: Mapping[str, str] | None  # of the latest click


def clicks_of(model: Model, session: str) -> Visit:
    store = model.store
    with store.index.reading():
        place = store.index.place_of(session)
        if place == NO_SESSION:
            return Visit([], [], [], None)
        *_, columns = store.index.sessions_at([place])
    gaps = np.append(np.diff(columns.time), math.nan)
    dwell = np.where(columns.dwell < 0, gaps, columns.dwell).tolist()
    return Visit(
        [store.items.ids[code] for code in columns.item.tolist()],
        columns.time.tolist(),
        [None if math.isnan(seconds) else seconds for seconds in dwell],
        store.contexts[columns.context[-1]],
    )
