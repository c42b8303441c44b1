"""What requests and answers hold, and the limits on them. The OpenAPI description is made of it."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET, Meta, UnsetType

BODY_BYTES = 1 << 20
CATALOG_BODY_BYTES = 32 << 20
MODEL_BODY_BYTES = 4 << 30
BATCH = 10_000
CATALOG_BATCH = 100_000
LONGEST_LIST = 1000
ID_LENGTH = 256
ITEMS = 5_000_000
CONTEXTS = 10_000
TAGS = 100

Text = Annotated[str, Meta(min_length=1, max_length=ID_LENGTH)]
Id = Text | int
Ids = Annotated[list[Id], Meta(max_length=BATCH)]
Word = Annotated[str, Meta(max_length=64)]
Time = Annotated[float | Word, Meta(description="Unix seconds or milliseconds, or ISO 8601.")]
Seconds = Annotated[float, Meta(ge=0, le=1e9)]
Length = Annotated[int, Meta(ge=1, le=LONGEST_LIST)]
Share = Annotated[float, Meta(ge=0, le=1)]
Context = Annotated[
    dict[Word, Word | Annotated[int, Meta(ge=-(2**53), le=2**53)] | bool | None],
    Meta(max_length=8, description='A few values that many visitors share: {"device": "phone"}.'),
]


class Body(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    pass


class Click(Body):
    """A click. One that repeats an `event_id` of its session is not counted again."""

    session: Id
    item: Id
    time: Time | None = None
    dwell: Seconds | None = None
    context: Context | None = None
    event_id: Id | None = None
    tag: Word | None = None


class Dwell(Body):
    """How long the session's latest click on an item lasted, or the one nearest to `time`."""

    session: Id
    item: Id
    dwell: Seconds
    time: Time | None = None


class Question(Body):
    """Give a `session` whose clicks were recorded, or the `items` clicked, from first to last."""

    session: Id | None = None
    items: Ids | None = None
    times: Annotated[list[Time], Meta(max_length=BATCH)] | None = None
    dwell: Annotated[list[Seconds | None], Meta(max_length=BATCH)] | None = None
    context: Context | None = None
    k: Length = 10
    exclude: Ids | None = None
    only: Ids | None = None
    categories: Annotated[list[Id], Meta(max_length=100)] | None = None
    max_age: Seconds | Word | None = None
    new_share: Share | None = None
    explain: bool = False
    tag: Word | None = None


class SerenadeQuery(msgspec.Struct, gc=False):
    item_id: Text
    user_consent: bool
    session_id: Annotated[str, Meta(max_length=ID_LENGTH)] = ""
    k: Length = 21
    event_id: Text | None = None
    tag: Word | None = None
    click_tag: Word | None = None


class CatalogEntry(Body):
    """Fields that are left out stay as they are; null clears one."""

    id: Id
    title: Annotated[str, Meta(max_length=1000)] | UnsetType | None = UNSET
    categories: Annotated[list[Id], Meta(max_length=32)] | UnsetType | None = UNSET
    published: Time | UnsetType | None = UNSET
    expires: Time | UnsetType | None = UNSET
    hidden: bool | UnsetType = UNSET


Clicks = Click | Annotated[list[Click], Meta(max_length=BATCH)]
Dwells = Dwell | Annotated[list[Dwell], Meta(max_length=BATCH)]
CatalogEntries = CatalogEntry | Annotated[list[CatalogEntry], Meta(max_length=CATALOG_BATCH)]


class Recorded(msgspec.Struct, gc=False):
    recorded: int
    duplicates: int


class Updated(msgspec.Struct):
    updated: int


class Reason(msgspec.Struct):
    item: str | int
    title: str | None
    score: float
    why: str


class Answer(msgspec.Struct, omit_defaults=True, gc=False):
    """Items, best first. Scores compare within one list only."""

    items: list[str | int]
    scores: list[float]
    reasons: list[Reason] | None = None


class Session(msgspec.Struct):
    """A session's clicks from first to last. An unknown session has none."""

    items: list[str | int]
    times: list[float]
    dwell: list[float | None]


class Forgotten(msgspec.Struct):
    """`erased` is false if the journal and snapshot are still being rewritten."""

    found: bool
    erased: bool


class ModelInfo(msgspec.Struct):
    model: str
    params: dict[str, Any]
    clicks: int
    sessions: int
    items: int


class Health(msgspec.Struct):
    """While `degraded`, lists are served but the journal refuses clicks."""

    status: Literal["ok", "degraded"]


class Problem(msgspec.Struct):
    error: str
