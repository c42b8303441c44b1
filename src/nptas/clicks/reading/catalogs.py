"""From a source to a `Catalog`."""

import ast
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
from nptas.clicks.reading.columns import CATALOG_NAMES, Finder, describe, simplified, vocabulary
from nptas.clicks.reading.delimited import Header
from nptas.clicks.reading.dwell_column import UNKNOWN
from nptas.clicks.reading.rows import Rows, is_blank
from nptas.clicks.reading.sources import open_tables
from nptas.clicks.reading.table import Column, Table
from nptas.clicks.reading.time_column import read_times
from nptas.clicks.reading.workspace import Workspace, literal, plural
from nptas.errors import LogError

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
        finder = Finder(replace(table, columns=rest), CATALOG_NAMES)
        found = {
            "item": key,
            "title": finder.find("catalog-title", title),
            "published": finder.find("catalog-published", published),
        }
        named = [finder.require("catalog-category", name) for name in categories]
        for number, column in enumerate(named or finder.fitting("catalog-category"), 1):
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


def _items(rows: Rows, list_separators: dict[str, str]) -> dict[str, Item]:
    codes, ids = rows.ids("item")
    rows.drop_itemless(is_blank(codes, ids), "of the catalogue without an item")
    published = np.full(len(codes), np.nan)
    if "published" in rows.roles:
        stated = rows.kept & rows.where(f"lower(trim(published)) NOT IN {literal(list(UNKNOWN))}")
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
    return list(map(str.strip, texts))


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
