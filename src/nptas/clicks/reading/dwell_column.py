"""A column of dwell times, in seconds."""

import math
import re
from contextlib import suppress

import numpy as np

from nptas.clicks.log import Seconds
from nptas.clicks.reading.columns import DWELL_UNITS, LOG_NAMES, simplified
from nptas.clicks.reading.rows import Rows
from nptas.clicks.times import parse_duration
from nptas.errors import NptasError

# How exports spell a value that is not known.
UNKNOWN = ("", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n", "-", "–", "—", "?")

_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_CLOCK = re.compile(r"(?:(\d+) days?,? )?(?:(\d+):)?(\d+):(\d\d(?:\.\d+)?)")


def read_dwell(rows: Rows, name: str) -> Seconds:
    """NaN where the dwell time is unknown, which is also what a negative one means."""
    per_second = units_per_second(name)
    seconds = rows.numbers("try_cast(dwell AS DOUBLE)") / per_second
    codes, texts = rows.distinct("if(try_cast(dwell AS DOUBLE) IS NULL, lower(trim(dwell)), '')")
    if any(texts):
        decimal = ""
        if any("," in text and not _THOUSANDS.fullmatch(text) for text in texts):
            decimal = ","
        elif rows.where("contains(dwell, '.')").any():
            decimal = "."
        spelled = np.array([_spelled_out(text, decimal, per_second) for text in texts])
        seconds = np.where(np.isnan(seconds), spelled[codes], seconds)
        unclear = np.array([not decimal and bool(_THOUSANDS.fullmatch(text)) for text in texts])
        rows.reject(
            unclear[codes], "dwell", "is ambiguous: its comma may mark thousands or decimals"
        )
    rows.reject(np.isinf(seconds), "dwell", "is not a number of seconds")
    if negative := np.count_nonzero((seconds < 0) & rows.kept):
        rows.work.note(f"Took negative dwell times as unknown: {negative:,}.")
    return np.where(seconds < 0, np.nan, seconds)


def units_per_second(name: str) -> float:
    """The unit is the name's last word, unless a usual name is written as one word."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name) or [""]
    usual = simplified(name) in LOG_NAMES["dwell"][0].split()
    for unit, per_second in DWELL_UNITS.items():
        if words[-1].lower() == unit or (usual and simplified(name).endswith(unit)):
            return per_second
    return 1


def _spelled_out(text: str, decimal: str, per_second: float) -> float:
    """Infinite for text that cannot be read."""
    if text in UNKNOWN:
        return math.nan
    if clock := _CLOCK.fullmatch(text):
        days, hours, minutes, seconds = map(float, clock.groups("0"))
        return days * 86400 + hours * 3600 + minutes * 60 + seconds
    text = text.replace(".", "").replace(",", ".") if decimal == "," else text.replace(",", "")
    text = "".join(text.split()).removeprefix("pt")  # as in ISO 8601's PT1M30S
    with suppress(NptasError):
        return parse_duration(text) / (1 if text[-1].isalpha() else per_second)
    return math.inf
