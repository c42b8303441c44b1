"""What the journal holds. An entry is a MessagePack array of events.

This is a stored format: add fields only at the end and with defaults, or raise FORMAT.
"""

from typing import Any

import msgspec
from msgspec import UNSET, UnsetType

from nptas.errors import NptasError

FORMAT = 1

ContextValues = dict[str, str | int | bool | None]


class Click(msgspec.Struct, tag=1, array_like=True, omit_defaults=True, gc=False):
    session: str
    item: str
    time: float
    dwell: float | None = None
    context: ContextValues | None = None
    event_id: str | None = None


class Dwell(msgspec.Struct, tag=2, array_like=True, gc=False):
    session: str
    item: str
    dwell: float
    time: float | None


class Forget(msgspec.Struct, tag=3, array_like=True, gc=False):
    session: str


class ItemChange(msgspec.Struct, gc=False):
    """The fields of a catalogue entry that are to change."""

    title: str | UnsetType | None = UNSET
    categories: tuple[str, ...] | UnsetType = UNSET
    published: float | UnsetType | None = UNSET
    expires: float | UnsetType | None = UNSET
    hidden: bool | UnsetType = UNSET


class Items(msgspec.Struct, tag=4, array_like=True):
    changes: list[tuple[str, ItemChange]]


class Recipe(msgspec.Struct, tag=5, array_like=True):
    """A model without its clicks."""

    model: str
    given: dict[str, Any]
    params: dict[str, Any]
    weights: dict[str, bytes]  # each in NumPy's .npy format
    item_order: list[str]  # the items that the weights go by, if they do
    made: float  # when; it also tells recipes apart
    replaces: float | None = None  # a refit counts only while the recipe it began from is current


Event = Click | Dwell | Forget | Items | Recipe

encode = msgspec.msgpack.Encoder().encode
decode = msgspec.msgpack.Decoder(list[Event]).decode


def check_format(found: int, where: object) -> None:
    if found > FORMAT:
        raise NptasError(
            f"{where} is from a newer release of nptas (format {found}; this one reads up to"
            f" {FORMAT}). Upgrade nptas to open it."
        )
