"""Validated parameters: those that every model has, and the types that the others use."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

import msgspec
import numpy as np
from msgspec import Meta

from nptas.clicks.times import parse_duration
from nptas.errors import NptasError
from nptas.index.layout import PLAIN_METHOD

Count = Annotated[int, Meta(ge=1, le=2**31 - 1)]
Scale = Annotated[float, Meta(ge=1e-9)]
Share = Annotated[float, Meta(ge=0, le=1)]
# May be given as text with a unit, such as "90m".
Duration = Annotated[float, Meta(ge=1e-3)]

DURATIONS = frozenset(
    {"recency_scale", "retention", "staleness", "trending_scale", "typical_dwell"}
)


class Params(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Where a default is None and `fit` finds a field of that name in the log, it fills it in."""

    repeats: bool = False
    fill: bool = True
    trending_scale: Duration | None = None
    retention: Duration | None = None
    max_clicks: Annotated[int, Meta(ge=1, le=2**31 - 1)] | None = None

    @classmethod
    def parse(cls, values: Mapping[str, Any], model: str) -> Self:
        """Check values from Python, a file or the command line, where all are text."""
        for name in values.keys() - set(cls.__struct_fields__):
            known = ", ".join(sorted(cls.__struct_fields__))
            raise NptasError(f"{model} has no parameter {name!r}; it has {known}")
        plain = {name: _plain(name, value) for name, value in values.items()}
        try:
            return msgspec.convert(plain, cls, strict=False)
        except msgspec.ValidationError as error:
            problem, _, where = str(error).replace("`", "").partition(" - at $.")
            given = f" cannot have {where}={values[where]!r}" if where in values else ""
            raise NptasError(f"{model}{given}: {problem[0].lower()}{problem[1:]}") from None

    def for_kernel(self) -> dict[str, Any]:
        """Those that the kernel knows by name, unless they are None."""
        return {n: v for n, v in self.as_dict().items() if n in PLAIN_METHOD and v is not None}

    def as_dict(self) -> dict[str, Any]:
        return msgspec.structs.asdict(self)


def _plain(name: str, value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if not isinstance(value, str):
        return value
    value = value.strip().lower()
    if value in ("none", "null"):
        return None
    return parse_duration(value) if name in DURATIONS and value != "inf" else value
