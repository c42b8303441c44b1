"""Trending: the items with the highest decayed click counts."""

from typing import Any

from nptas.models.base import Model


class Trending(Model):
    """The same list for everyone, less the session's own items. A score is a decayed count."""

    name = "trending"

    def _method(self) -> dict[str, Any]:
        return super()._method() | {"fill": True, "counts_as_scores": True}
