"""What spreadsheets and data frames do to a column of ids, and what can be undone."""

import re
from decimal import Decimal

_PADDING = " \0\t\r\n\xa0\u200b\ufeff"
# For DuckDB: a column without such a value needs nothing from this module.
MAY_BE_MARKED = (
    r"^(NULL|-1|\\N|\(not set\)|\[.*\])$|"
    r"^=|^[^!-~]|[^!-~]$|^-?[\d,. \x{a0}\x{202f}]*([^!-~]\d{3}|,\d+|\.(0+|\d{3})|[Ee]\+\d\d)$"
)

_EXPONENT = re.compile(r"\d(\.\d+)?[Ee]\+\d\d")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([, \xa0\u202f]\d{3})+")
_THOUSANDS_BY_POINTS = re.compile(r"[1-9]\d{0,2}(\.\d{3})*|0|")
_ZERO_FRACTION = re.compile(r"(-?\d+)[.,](0{1,2}|0{4,})")
_DIGITS_OR_NOTHING = re.compile(r"-?\d*")


def unwrapped(text: str) -> str:
    """Without padding, or the ="007" that keeps a spreadsheet from dropping zeros."""
    text = text.strip(_PADDING)
    return text[2:-1] if text.startswith('="') and text.endswith('"') else text


def without_nulls(ids: list[str], role: str) -> list[str]:
    """Empty where an export has its word for no value. Among named items, NULL may be a name."""
    nulls = {"\\N", "(not set)", "NULL"}
    if role == "item" and "NULL" in ids:
        others = (text for text in ids if text not in nulls)
        if not all(map(_DIGITS_OR_NOTHING.fullmatch, others)):
            nulls.remove("NULL")
    if role == "session" and all(len(text) == 13 for text in ids if text not in ("", "-1")):
        nulls.add("-1")  # Amplitude's events outside any session; its ids are times in milliseconds
    return ["" if text in nulls else text for text in ids]


def are_lists(ids: list[str]) -> bool:
    return any(ids) and all(text[0] + text[-1] == "[]" for text in ids if text)


def has_lost_digits(text: str) -> bool:
    """Spreadsheets round from twelve digits on, floats from 2^53. R's 1e+05 is exact."""
    if not _EXPONENT.fullmatch(text):
        return False
    number = Decimal(text)
    _, digits, zeros = number.as_tuple()
    return number > 2**53 or (int(zeros) > 0 and (number >= 10**11 or len(digits) > 5))


def as_integers(ids: list[str]) -> list[str]:
    """123.0, 1,234 and 1e+05 as plain digits, but only if every id is a whole number."""
    plain = []
    for text in ids:
        if match := _ZERO_FRACTION.fullmatch(text):
            plain.append(match[1])
        elif _THOUSANDS.fullmatch(text):
            plain.append(re.sub(r"\D", "", text))
        elif _EXPONENT.fullmatch(text) and Decimal(text) == int(Decimal(text)):
            plain.append(str(int(Decimal(text))))
        elif _DIGITS_OR_NOTHING.fullmatch(text) or text.lower() in ("na", "nan", "null"):
            plain.append(text)
        else:
            return ids
    return plain


def seem_grouped_by_points(ids: list[str]) -> bool:
    """Whether the ids are like 214.716, which may just as well be meant."""
    return all(map(_THOUSANDS_BY_POINTS.fullmatch, ids)) and any("." in text for text in ids)
