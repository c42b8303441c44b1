"""What is known about items apart from their clicks."""

from collections.abc import Mapping

import msgspec


class Item(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """One catalogue entry. `published` is in Unix seconds."""

    title: str | None = None
    categories: tuple[str, ...] = ()
    published: float | None = None


# Keyed by the item's id as text. It may hold items that nobody has clicked.
Catalog = Mapping[str, Item]
