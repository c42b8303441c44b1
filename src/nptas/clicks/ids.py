"""Ids are compared as text: 123 and "123" are one item, "007" is another."""

import re
from collections.abc import Iterable
from numbers import Integral, Real

from nptas.errors import NptasError

Id = int | str

_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,38}")


def id_text(value: object) -> str:
    """The text by which an id is compared."""
    if type(value) is str or type(value) is int:  # checks against abstract classes are slow
        text = str(value)
    elif isinstance(value, Integral):
        text = str(int(value))
    elif isinstance(value, Real):
        number = float(value)
        text = str(int(number)) if number.is_integer() else "" if number != number else str(value)
    elif value is None or isinstance(value, bytes | list | tuple | set | dict):
        text = ""
    else:
        text = str(value)
    if not text:
        raise NptasError(f"{value!r} is not an id: give text or an integer")
    return text


def all_plain_integers(texts: Iterable[str]) -> bool:
    """Whether each id survives a round trip through `int`."""
    return all(map(_PLAIN_INTEGER.fullmatch, texts))


def as_given(texts: list[str]) -> list[Id]:
    """Ids as callers get them back: integers where all are plain integers, else text."""
    return list(map(int, texts)) if all_plain_integers(texts) else list(texts)
