"""Single times and durations, to and from seconds."""

import math
import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Any

from nptas.errors import NptasError

# Each unit of a Unix time: how many make a second, and the size below which a number is taken to
# be in it. The sizes tell the units apart for any time from 1974 on.
EPOCH_UNITS = {"s": (1, 1e11), "ms": (1e3, 1e14), "us": (1e6, 1e17), "ns": (1e9, 1e20)}
WEB_BEGAN = 631_152_000  # 1990

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_DURATION_PART = re.compile(
    r"(\d+(?:\.\d*)?|\.\d+) *"
    r"(ms|s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?) *"
)


def parse_time(value: object) -> float:
    """Unix seconds from an epoch number in s, ms, µs or ns, ISO 8601 text, or a timestamp.

    A time with no zone is in UTC.
    """
    if type(value) is float and 0 <= value < 1e11:
        return value
    with suppress(TypeError, ValueError, OverflowError):
        number = _epoch_number(value)
        for per_second, limit in EPOCH_UNITS.values():
            if -1e10 < number < limit:
                return number / per_second
    raise NptasError(
        f"{value!r} is not a time: give Unix seconds or ISO 8601, such as 2024-03-04T15:30Z"
    )


def _epoch_number(value: Any) -> float:
    if isinstance(value, str):
        text = value.strip().upper()
        # Eight digits are a number too, but as seconds they would be a day in 1970.
        if not re.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d", text):
            with suppress(ValueError):
                return float(text)
        value = datetime.fromisoformat(text.removesuffix("UTC").rstrip())
    if isinstance(value, datetime):
        return (value if value.tzinfo else value.replace(tzinfo=UTC)).timestamp()
    if isinstance(value, date):
        return (value - _EPOCH.date()).total_seconds()
    if type(value).__name__ == "datetime64":  # by name, so that NumPy need not be imported
        return int(value.astype("datetime64[us]").astype("int64")) / 1e6
    return math.nan if isinstance(value, bool) else float(value)


def parse_duration(value: str | float | timedelta) -> float:
    """Seconds from a number of them, a `timedelta`, or text such as "5m", "1.5h" or "1h30m"."""
    seconds = math.nan
    text = value.strip().lower() if isinstance(value, str) else ""
    if isinstance(value, timedelta):
        seconds = value.total_seconds()
    elif text and not _DURATION_PART.sub("", text):
        seconds = sum(
            float(count) * _SECONDS_IN[unit if unit == "ms" else unit[0]]
            for count, unit in _DURATION_PART.findall(text)
        )
    else:
        with suppress(TypeError, ValueError):
            seconds = float(value)
    if not seconds >= 0:
        raise NptasError(f"{value!r} is not a duration: give seconds, or such as 5m, 1.5h or 7d")
    return seconds


def format_time(seconds: float) -> str:
    """ISO 8601 in UTC, with a fraction of a second only where there is one."""
    moment = _EPOCH + timedelta(seconds=float(seconds))
    whole_milliseconds = moment.microsecond and moment.microsecond % 1000 == 0
    text = moment.isoformat(timespec="milliseconds" if whole_milliseconds else "auto")
    return text.replace("+00:00", "Z")


def format_duration(seconds: float) -> str:
    """A rounded duration for people, such as "45 s", "30 min", "1.5 h" or "16 days"."""
    for unit, size, least in ("days", 86400, 2), ("h", 3600, 1), ("min", 60, 2):
        if seconds >= least * size:
            return f"{round(seconds / size, 1):g} {unit}"
    return f"{seconds:.3g} s"
