"""The caller's item ids, and the codes that the index knows them by."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from nptas.clicks.ids import Id, all_plain_integers, id_text
from nptas.clicks.log import Codes

_SHARDS = 64
_PLAIN = frozenset({int, str})


class Vocabulary:
    """Codes count from 0 in order of arrival. Any thread may look up while one adds."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = list(texts)
        # What lists are made of: integers until an id arrives that is not one.
        self.ids: list[Id] = list(map(int, texts)) if all_plain_integers(texts) else self._text_ids
        self._first = dict(zip(texts, range(len(texts)), strict=True))
        # Later ids go into small dicts, since a large one stops for tens of milliseconds to grow.
        self._later: list[dict[str, int]] = [{} for _ in range(_SHARDS)]

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def _text_ids(self) -> list[Id]:
        return self.texts  # type: ignore[return-value]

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
        plain = _PLAIN.issuperset(map(type, items))  # the usual case needs no Python loop
        codes: list[Any] = list(map(self._first.get, map(str if plain else id_text, items)))
        unknown: dict[str, int] = {}
        at = 0
        for _ in range(codes.count(None)):
            at = codes.index(None, at)
            text = id_text(items[at])
            code = self.find(text)
            codes[at] = unknown.setdefault(text, -1 - len(unknown)) if code is None else code
        return codes

    def encode_set(self, items: Iterable[object]) -> Codes:
        """The distinct codes of those items that are known."""
        codes = {self.find(id_text(item)) for item in items} - {None}
        return np.fromiter(codes, np.int32, len(codes))
