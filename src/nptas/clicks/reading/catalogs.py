"""From a source to a `Catalog`."""

import ast
import csv
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

import msgspec
import numpy as np

from nptas.clicks.catalog import Item
from nptas.clicks.log import Codes
from nptas.clicks.reading.columns import CATALOG_NAMES, Finder, describe, simplified, vocabulary
from nptas.clicks.reading.delimited import Header
from nptas.clicks.reading.dwell_column import UNKNOWN
from nptas.clicks.reading.rows import Rows, Texts, is_blank
from nptas.clicks.reading.sources import open_tables
from nptas.clicks.reading.table import Column, Table
from nptas.clicks.reading.time_column import read_times
from nptas.clicks.reading.workspace import Workspace, literal, plural
from nptas.errors import LogError

# Shops have a yes-or-no column called Published, and MySQL has a zero date.
_NO_TIME = [
    *UNKNOWN,
    "true",
    "false",
    "yes",
    "no",
    "-1",
    "0",
    "1",
    "0000-00-00",
    "0000-00-00 00:00:00",
]
_ADRESSA_FIELDS = {"title": "title", "category": "category1", "published": "publishtime"}


def read_items(
    work: Workspace,
    source: Any,
    item: str | None,
    title: str | None,
    categories: Sequence[str],
    published: str | None,
) -> dict[str, Item]:
    names = vocabulary(CATALOG_NAMES, given=[item, title, published, *categories])
    header = Header(names, expected=not (item and item.isdecimal()))
    parts, list_separators = [], {}
    for table in open_tables(work, source, header):
        finder = Finder(table, CATALOG_NAMES)
        key = finder.require("catalog-item", item)
        rest = [column for column in table.columns if column.unnest == key.unnest]
        rest += [] if key.unnest else _lists_of_names(table)
        finder = Finder(replace(table, columns=rest), CATALOG_NAMES)
        found = {
            "item": key,
            "title": finder.find("catalog-title", title),
            "published": finder.find("catalog-published", published),
        }
        named = [finder.require("catalog-category", name) for name in categories]
        for number, column in enumerate(named or _categories(finder), 1):
            role = "category" if number == 1 else f"category {number}"
            found[role], list_separators[role] = column, _list_separators(column)
        taken = {role: column for role, column in found.items() if column}
        if len(taken) == 1 and len(table.columns) > 1:
            roles = "catalog-title", "catalog-category", "catalog-published"
            raise finder.error("no title, category or publish time was found", *roles)
        work.note(f"Catalogue columns: {describe(taken)}.")
        parts.append((table, taken))
    items = _items(Rows.of(work, parts), list_separators) if parts else {}
    if not items:
        raise LogError("The catalogue is empty: it has no items.")
    return items


def _lists_of_names(table: Table) -> list[Column]:
    """A list such as `categories: [{"id": 1, "name": "News"}]`, as a list of its names."""
    return [
        Column(
            column.name.removesuffix(".name"),
            f"to_json([entry.name FOR entry IN {column.unnest}])::VARCHAR",
        )
        for column in table.columns
        if column.unnest and column.name.partition(".")[2] == "name"
    ]


def _categories(finder: Finder) -> list[Column]:
    """Names rather than ids, where the catalogue has both."""
    found = finder.fitting("catalog-category")
    names = [simplified(column.name) for column in found]
    return [c for c in found if simplified(c.name) != "categoryid" or "categoryname" not in names]


def _drop_remarks(rows: Rows, codes: Codes, ids: Texts) -> None:
    """A line such as "Exported 14 March" has only a first cell, and it is unlike the ids."""
    details = "".join(f', "{role}"' for role in rows.roles if role != "item")
    bare = rows.where(f"trim(concat(''{details})) = ''")
    described = ids[codes[rows.kept & ~bare]]
    if len(described) and (rows.kept & bare).any():
        for shape in r"\d+", r"\S*[^\W_]\S*", r"(?s).*[^\W_].*":
            if all(re.fullmatch(shape, text) for text in described):
                unlike = np.array([not re.fullmatch(shape, text) for text in ids])
                rows.drop(bare & unlike[codes], "of the catalogue with only a remark")
                return


def _items(rows: Rows, list_separators: dict[str, str]) -> dict[str, Item]:
    codes, ids = rows.ids("item")
    rows.drop_itemless(is_blank(codes, ids), "of the catalogue without an item")
    _drop_remarks(rows, codes, ids)
    published = np.full(len(codes), np.nan)
    if "published" in rows.roles:
        stated = rows.kept & rows.where(f"lower(trim(published)) NOT IN {literal(_NO_TIME)}")
        published = read_times(rows, "published", stated)
        rows.reject(
            stated & np.isnan(published), "published", "is not a time (see --catalog-time-format)"
        )
    split = cache(_split)
    categories: list[tuple[str, ...]] = [()] * len(codes)
    for role, separators in list_separators.items():
        more = (split(text, separators) for text in _texts(rows, role))
        categories = [
            tuple(dict.fromkeys(old + new)) if old else new
            for old, new in zip(categories, more, strict=True)
        ]

    items: dict[str, Item] = {}
    columns = rows.kept.tolist(), codes.tolist(), _texts(rows, "title"), published.tolist()
    for kept, code, title, time, kinds in zip(*columns, categories, strict=True):
        if kept:
            new = Item(title or None, kinds, None if math.isnan(time) else time)
            old = items.get(ids[code])
            items[ids[code]] = _merged(old, new) if old else new
    if repeated := int(rows.kept.sum()) - len(items):
        rows.work.note(
            f"Merged {plural(repeated, 'catalogue row')} into earlier ones of that item."
        )
    return items


def _texts(rows: Rows, role: str) -> list[str]:
    if role not in rows.roles:
        return [""] * len(rows.kept)
    texts = rows.work.arrays(f'SELECT "{role}" FROM raw')[0]
    return ["" if text in ("NULL", "\\N") else text for text in map(str.strip, texts)]


def _merged(old: Item, new: Item) -> Item:
    """A catalogue may have a row for each of an item's categories."""
    published = old.published if new.published is None else new.published
    categories = tuple(dict.fromkeys(old.categories + new.categories))
    return Item(new.title or old.title, categories, published)


def _list_separators(column: Column) -> str:
    """A comma is part of a name such as "Home, Garden" unless the column's name is a plural."""
    if column.name.endswith("_seq"):
        return " "
    return "|;," if simplified(column.name).endswith("s") else "|;"


def _split(text: str, separators: str) -> tuple[str, ...]:
    names = None
    if text.startswith("["):
        for parse in msgspec.json.decode, ast.literal_eval:
            with suppress(ValueError, SyntaxError, TypeError, RecursionError):
                names = names or [str(name) for name in parse(text) if name is not None]
    elif text.startswith("{") and text.endswith("}"):  # PostgreSQL's array
        names = next(csv.reader([text[1:-1]]), [])
    if names is None:
        separator = next((mark for mark in separators if mark in text), separators[0])
        names = text.split(separator)
    if all(re.fullmatch(r"\d+\.0", name) for name in names):  # from a float column
        names = [name[:-2] for name in names]
    return tuple(dict.fromkeys(filter(None, map(str.strip, names))))


def adressa_columns(table: Table) -> dict[str, Column]:
    """Adressa has no catalogue: its events describe their articles."""
    by_name = {column.name: column for column in table.columns}
    nothing = Column("", "NULL")
    return {role: by_name.get(name, nothing) for role, name in _ADRESSA_FIELDS.items()}


def adressa_catalog(rows: Rows) -> dict[str, Item]:
    title, category, published = (f"max(nullif({role}, ''))" for role in _ADRESSA_FIELDS)
    articles = rows.work.db.sql(
        f"SELECT item, {title}, {category}, epoch(try_cast({published} AS TIMESTAMPTZ))"
        " FROM raw WHERE item != '' GROUP BY item ORDER BY item"
    )
    return {
        item: Item(title, (category,) if category else (), published)
        for item, title, category, published in articles.fetchall()
    }
