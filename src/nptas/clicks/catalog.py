"""What is known about items apart from their clicks."""

from collections.abc import Mapping

import msgspec


class Item(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """One catalogue entry. Times are in Unix seconds. A hidden or expired item is in no list."""

    title: str | None = None
    categories: tuple[str, ...] = ()
    published: float | None = None
    expires: float | None = None
    hidden: bool = False


# Keyed by the item's id as text. It may hold items that nobody has clicked.
Catalog = Mapping[str, Item]
