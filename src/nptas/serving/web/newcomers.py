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
_RESERVE = 100_000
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
        self._reserve: deque[str] = deque(maxlen=_RESERVE)  # to join the pool, from the right
        self._owed = 0.0  # the part of a slot that earlier lists were too short for

    def consider(self, store: Store, items: Iterable[str], now: float) -> None:
        def newness(item: str) -> float:
            published = store.catalog[item].published
            # Items that are still to be published must not crowd out those that are.
            return -NEW_FOR if published is None else -abs(now - published)

        offered = reversed(dict.fromkeys([*self._pool, *items]))
        ranked = nlargest(_RESERVE, (i for i in offered if _waits(store, i, now)), key=newness)
        self._pool = deque(ranked[:POOL])
        self._reserve.extend(reversed(ranked[POOL:]))

    def pick(self, store: Store, question: Question, now: float) -> list[str]:
        share = self.share if question.new_share is None else question.new_share
        if not share:
            return []
        for _ in range(min(POOL - len(self._pool), len(self._reserve))):
            if (item := self._reserve.pop()) not in self._pool:
                self._pool.append(item)
        slots, self._owed = divmod(self._owed + share * question.k + 1e-9, 1)
        max_age = math.inf if question.max_age is None else parse_duration(question.max_age)
        barred = _texts([*(question.exclude or ()), *(question.items or ())]) or set()
        only, categories = _texts(question.only), _texts(question.categories)
        picked: list[str] = []
        for _ in range(len(self._pool)):
            if len(picked) >= min(slots, question.k):
                break
            item = self._pool.popleft()
            if not _waits(store, item, now):
                continue
            self._pool.append(item)
            entry = store.catalog[item]
            if (
                _is_of_age(entry, now, max_age)
                and item not in barred
                and (only is None or item in only)
                and (categories is None or not categories.isdisjoint(entry.categories))
            ):
                picked.append(item)
        return picked


def _waits(store: Store, item: str, now: float) -> bool:
    """Whether an item may have a turn, now or once it is published."""
    entry = store.catalog.get(item)
    if entry is None or withheld(entry, now) or store.items.find(item) is not None:
        return False
    return entry.published is None or now - entry.published <= NEW_FOR


def _is_of_age(entry: Item, now: float, max_age: float) -> bool:
    if entry.published is None:
        return max_age == math.inf
    return 0 <= now - entry.published <= max_age


def _texts(ids: Collection[str | int] | None) -> set[str] | None:
    return None if ids is None else set(map(id_text, ids))
