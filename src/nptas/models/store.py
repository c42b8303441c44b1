"""A live index together with the ids, contexts and catalogue that give its codes meaning."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np

from nptas.clicks.catalog import Catalog, Item
from nptas.clicks.ids import id_text
from nptas.clicks.log import UNTIL_NEXT_CLICK, Clicks, Codes
from nptas.errors import NptasError
from nptas.index import entries
from nptas.index.batches import Columns, bounds_of, decode_name, encode_name, pack_event, pack_names
from nptas.index.layout import NO_SESSION
from nptas.index.live import LiveIndex
from nptas.models.holdings import Holdings
from nptas.models.traits import Traits
from nptas.models.vocabulary import Vocabulary

Context = Mapping[str, object]


class Store:
    """Safe to use from several threads. Private methods expect to be `index.writing()`."""

    def __init__(
        self,
        method: Mapping[str, Any],
        item_ids: Sequence[str] = (),
        contexts: Sequence[Mapping[str, str]] = ({},),
        catalog: Catalog | None = None,
        has_dwell_column: bool = False,
    ) -> None:
        settings = dict(method)
        self._traits = Traits(settings.pop("context_values", ()))
        self.index = LiveIndex(settings | {"has_traits": len(self._traits) > 0})
        self.items = Vocabulary(item_ids)
        self.contexts = list(contexts)
        self.catalog: dict[str, Item] = dict(catalog or {})
        self.has_dwell_column = has_dwell_column
        self.category_codes: dict[str, int] = {}
        self._context_codes = {frozenset(c.items()): code for code, c in enumerate(contexts)}
        self._add_traits(contexts)
        self._describe(item_ids if catalog else ())

    @classmethod
    def of_log(cls, method: Mapping[str, Any], clicks: Clicks) -> "Store":
        store = cls(
            method, clicks.item_ids, clicks.contexts, clicks.catalog, clicks.has_dwell_column
        )
        columns = Columns(clicks.item, clicks.context, clicks.time, clicks.dwell, None)
        names = pack_names(clicks.session_ids)
        store.index.fit(names, clicks.bounds, clicks.by_session, clicks.session, columns)
        return store

    @classmethod
    def of_holdings(cls, method: Mapping[str, Any], held: Holdings) -> "Store":
        store = cls(method, *held[1:])
        store.index.restore(held.contents)
        return store

    def holdings(self) -> Holdings:
        return self.begin_copy()()

    def begin_copy(self) -> Callable[[], Holdings]:
        """Quick. The result, called later and once, gives the holdings as they are now."""
        with self.index.writing():
            copy, catalog, items = self.index.begin_copy(), dict(self.catalog), len(self.items)

        def finish() -> Holdings:
            contents = copy()
            # Contexts that only forgotten sessions had go with them.
            context, used = contents.columns.context, np.zeros(len(self.contexts), np.bool_)
            used[context] = True
            if not used.all():
                context[:] = (np.cumsum(used, dtype=np.int32) - 1)[context]
            contexts = list(compress(self.contexts, used))
            item_ids = self.items.texts[:items]
            return Holdings(contents, item_ids, contexts, catalog, self.has_dwell_column)

        return finish

    def observe(
        self, session: str, item: str, time: float, dwell: float | None, context: Context | None
    ) -> None:
        if dwell is None:
            dwell = math.nan if self.has_dwell_column else UNTIL_NEXT_CLICK
        values = _context_values(context)
        with self.index.writing():
            event = pack_event(self._add_item(item), self._add_context(values), time, dwell)
            entries.observe(self.index.address, encode_name(session), event, False)

    def report_dwell(self, session: str, item: str, dwell: float, time: float) -> bool:
        code = self.items.find(item)
        if code is None:
            return False
        with self.index.writing():
            event = pack_event(code, 0, time, dwell)
            return entries.observe(self.index.address, encode_name(session), event, True)

    def forget(self, session: str) -> bool:
        with self.index.writing():
            place = self.index.place_of(session)
            if place != NO_SESSION:
                entries.forget(self.index.state, place)
        return place != NO_SESSION

    def update_catalog(self, catalog: Catalog) -> None:
        with self.index.writing():
            self.catalog.update(catalog)
            self._describe(catalog)

    def adopt(self, clicks: Clicks) -> tuple[Codes, Codes]:
        """Give codes to another log's items and contexts. No unclicked item is ever listed."""
        with self.index.writing():
            for text in clicks.item_ids:
                if self.items.find(text) is None:
                    self.items.add(text)
            self._describe(clicks.item_ids)
            contexts = [self._add_context(frozenset(c.items())) for c in clicks.contexts]
        items = [self.items.find(text) for text in clicks.item_ids]
        return np.array(items, np.int32), np.array(contexts, np.int32)

    def find_context(self, context: Context | None) -> int:
        """A query's context, which need not have been seen: its traits, inverted."""
        return ~self._traits.pack(_context_values(context))

    def has_context(self, context: Context) -> bool:
        return _context_values(context) in self._context_codes

    def events_of(self, name: bytes) -> bytes:
        """A stored session's clicks as packed events. Call while reading."""
        place = self.index.place_of(decode_name(name))
        *_, columns = self.index.sessions_at([] if place == NO_SESSION else [place])
        return b"".join(map(pack_event, *(column.tolist() for column in columns[:4])))

    def _add_traits(self, contexts: Iterable[Mapping[str, str]]) -> None:
        if self._traits:
            packed = [self._traits.pack(context.items()) for context in contexts]
            entries.add_traits(self.index.state, np.array(packed, np.int32))

    def _add_item(self, text: str) -> int:
        code = self.items.find(text)
        if code is None:
            code = self.items.add(text)
            if text in self.catalog:
                self._describe([text])
        return code

    def _add_context(self, values: frozenset[tuple[str, str]]) -> int:
        code = self._context_codes.get(values)
        if code is None:
            code = self._context_codes[values] = len(self.contexts)
            self.contexts.append(dict(sorted(values)))
            self._add_traits(self.contexts[-1:])
        return code

    def _describe(self, texts: Iterable[str]) -> None:
        """Tell the index what the catalogue says of those of these items that have a code."""
        codes, times, categories, counts = [], [], [], []
        for text in texts:
            if (entry := self.catalog.get(text)) and (code := self.items.find(text)) is not None:
                codes.append(code)
                times.append((entry.published, -math.inf if entry.hidden else entry.expires))
                counts.append(len(entry.categories))
                for name in entry.categories:
                    categories.append(
                        self.category_codes.setdefault(name, len(self.category_codes))
                    )
        entries.describe_items(
            self.index.state,
            len(self.items),
            np.array(codes, np.int32),
            np.array(times, np.float64).reshape(-1, 2),
            np.array(categories, np.int32),
            bounds_of(counts),
        )


def _context_values(context: Context | None) -> frozenset[tuple[str, str]]:
    if context is None:
        return frozenset()
    if not isinstance(context, Mapping):
        raise NptasError(f'context is a mapping such as {{"device": "phone"}}, not {context!r}')
    return frozenset(
        (str(name), id_text(value))
        for name, value in context.items()
        if value is not None and value == value and value != ""
    )
