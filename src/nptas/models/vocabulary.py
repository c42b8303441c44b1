"""The caller's item ids, and the codes that the index knows them by."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from nptas.clicks.ids import Id, all_plain_integers, id_text
from nptas.clicks.log import Codes

_SHARDS = 64
_MISSED = repeat(-1)


class Vocabulary:
    """Codes count from 0 in order of arrival. Any thread may look up while one adds."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = _with_room(texts)
        # What lists are made of: integers until an id arrives that is not one.
        self.ids: list[Id] = self._text_ids
        if all_plain_integers(texts):
            self.ids = _with_room(map(int, texts))
        codes = list(range(len(texts)))
        self._first: dict[Any, int] = dict(zip(texts, codes, strict=True))
        if self.ids is not self._text_ids:  # so that an integer need not be turned into text
            self._first.update(zip(self.ids, codes, strict=True))
        # Later ids go into small dicts, since a large one stops for tens of milliseconds to grow.
        self._later: list[dict[str, int]] = [{} for _ in range(_SHARDS)]

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def _text_ids(self) -> list[Id]:
        return self.texts

    def find(self, text: str) -> int | None:
        code = self._first.get(text)
        return self._later[hash(text) % _SHARDS].get(text) if code is None else code

    def add(self, text: str) -> int:
        code = len(self.texts)
        self.texts.append(text)
        if self.ids is not self._text_ids:
            if all_plain_integers([text]):
                self.ids.append(int(text))
            else:
                self.ids = self._text_ids
        self._later[hash(text) % _SHARDS][text] = code
        return code

    def encode_session(self, items: Sequence[object]) -> list[int]:
        """Codes in the order given. Each distinct unknown item gets its own, from -1 down."""
        codes = self._quick_codes(items)
        unknown: dict[str, int] = {}
        for at in range(len(codes)) if -1 in codes else ():
            if codes[at] < 0:
                text = id_text(items[at])
                code = self.find(text)
                codes[at] = unknown.setdefault(text, -1 - len(unknown)) if code is None else code
        return codes

    def encode_many(self, items: Sequence[object]) -> Codes:
        """As `encode_session`, and quicker for thousands."""
        codes = np.fromiter(self._quick_codes(items), np.int32, len(items))
        (missed,) = (codes < 0).nonzero()
        codes[missed] = self.encode_session([items[at] for at in missed.tolist()])
        return codes

    def _quick_codes(self, items: Sequence[object]) -> list[int]:
        """Without a Python loop, and with -1 for those that need a closer look."""
        try:
            return list(map(self._first.get, items, _MISSED))
        except TypeError:  # one cannot be hashed
            return [-1] * len(items)


def _with_room(values: Iterable[Any]) -> list[Any]:
    """A list that can double before it is copied, which takes 15 ms for a million ids."""
    roomy = [*values]
    count = len(roomy)
    roomy = roomy + [None] * count
    del roomy[count:]  # CPython keeps the memory of a list that is half full
    return roomy
