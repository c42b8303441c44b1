"""Slots for new articles, which no model can list until somebody has clicked them."""

import math
from collections import deque
from collections.abc import Collection, Iterable
from heapq import nlargest

from nptas.clicks.catalog import Item
from nptas.clicks.ids import id_text
from nptas.clicks.times import parse_duration
from nptas.models.store import Store
from nptas.serving.web.schemas import Question

POOL = 200
NEW_FOR = 7 * 86_400.0  # seconds since it was published, if the catalogue says when that was


def withheld(entry: Item | None, now: float) -> bool:
    return entry is not None and (
        entry.hidden or (entry.expires is not None and entry.expires <= now)
    )


class Newcomers:
    """The newest catalogue items without a click take turns."""

    def __init__(self, share: float) -> None:
        self.share = share
        self._pool: deque[str] = deque()
        self._owed = 0.0  # the part of a slot that earlier lists were too short for

    def consider(self, store: Store, items: Iterable[str], now: float) -> None:
        def newness(item: str) -> float:
            published = store.catalog[item].published
            # Items that are still to be published must not crowd out those that are.
            return now - NEW_FOR if published is None else now - abs(now - published)

        candidates = (
            item
            for item in reversed(dict.fromkeys([*self._pool, *items]))
            if store.items.find(item) is None
            and item in store.catalog
            and not withheld(store.catalog[item], now)
        )
        self._pool = deque(nlargest(POOL, candidates, key=newness))

    def pick(self, store: Store, question: Question, now: float) -> list[str]:
        share = self.share if question.new_share is None else question.new_share
        if not (share and self._pool):
            return []
        slots, self._owed = divmod(self._owed + share * question.k + 1e-9, 1)
        max_age = math.inf if question.max_age is None else parse_duration(question.max_age)
        barred = _texts([*(question.exclude or ()), *(question.items or ())]) or set()
        only, categories = _texts(question.only), _texts(question.categories)
        picked: list[str] = []
        for _ in range(len(self._pool)):
            if len(picked) >= min(slots, question.k):
                break
            item = self._pool.popleft()
            entry = store.catalog.get(item)
            if entry is None or store.items.find(item) is not None:
                continue
            self._pool.append(item)
            if (
                _is_new(entry, now, max_age)
                and item not in barred
                and (only is None or item in only)
                and (categories is None or not categories.isdisjoint(entry.categories))
            ):
                picked.append(item)
        return picked


def _is_new(entry: Item, now: float, max_age: float) -> bool:
    if withheld(entry, now):
        return False
    if entry.published is None:
        return max_age == math.inf
    return 0 <= now - entry.published <= min(max_age, NEW_FOR)


def _texts(ids: Collection[str | int] | None) -> set[str] | None:
    return None if ids is None else set(map(id_text, ids))
