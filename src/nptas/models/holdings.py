"""A model's clicks and catalogue, apart from any method."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from nptas.clicks.catalog import Catalog
from nptas.clicks.log import Clicks
from nptas.index.batches import unpack_names
from nptas.index.live import Contents


class Holdings(NamedTuple):
    contents: Contents
    item_ids: Sequence[str]
    contexts: Sequence[Mapping[str, str]]
    catalog: Catalog
    has_dwell_column: bool

    def as_log(self) -> Clicks:
        """The same clicks as a log, to fit or evaluate on."""
        names, bounds, columns, _ = self.contents
        unsorted = Clicks(
            session=np.repeat(np.arange(len(bounds) - 1, dtype=np.int32), np.diff(bounds)),
            item=columns.item,
            time=columns.time,
            dwell=columns.dwell,
            context=columns.context,
            session_ids=unpack_names(names),
            item_ids=self.item_ids,
            contexts=self.contexts,
            has_dwell_column=self.has_dwell_column,
            catalog=self.catalog,
        )
        return unsorted.take(np.argsort(columns.time, kind="stable"))
