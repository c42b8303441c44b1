"""Rows from any source, as SQL that gives each column as text."""

import glob
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from nptas.clicks.reading.workspace import Workspace, identifier, literal

KEY_SAMPLE = 100_000  # rows in which to look for keys
LIST_TYPES = ("list", "array")
# Past these sizes a float has lost digits. It is spelled with an exponent and these many decimals,
# by which a column of ids knows to refuse it.
FLOAT_LIMITS = {"float": (2**24, 6), "double": (2**53, 16)}


class Column(NamedTuple):
    name: str
    sql: str
    unnest: str = ""  # the list of events that the column is a field of, if any


@dataclass(frozen=True)
class Table:
    """One or more files, or a data frame, with the same columns."""

    names: Sequence[str]  # for messages
    scan: str  # what to select from
    columns: Sequence[Column]
    has_header: bool = True
    first_row: Sequence[str] = ()
    row_number: Callable[[int, int], int] = lambda file, record: record + 1
    tidied: "Callable[[], Table] | None" = None  # what to read if DuckDB refuses this


def scan_files(function: str, paths: Iterable[Path], settings: str = "") -> str:
    files = literal([glob.escape(str(path.absolute())) for path in paths])
    return f"{function}({files}, hive_partitioning = false{settings and ', '}{settings})"


def typed_table(work: Workspace, names: Sequence[str], scan: str) -> Table:
    relation = work.db.sql(f"FROM {scan}")
    columns: list[Column] = []
    for field, kind in zip(relation.columns, relation.types, strict=True):
        columns += _parameters(work, scan, field, kind) or flatten([(field, kind)])
    return Table(names, scan, columns)


def _parameters(work: Workspace, scan: str, field: str, kind: Any) -> list[Column]:
    """A column for each key in a list of keys and values, such as Google Analytics exports."""
    element = kind.children[0][1] if kind.id == "list" else None
    members = dict(element.children) if element is not None and element.id == "struct" else {}
    if members.keys() != {"key", "value"}:
        return []
    pairs = f"source.{identifier(field)}"
    keys = work.db.sql(
        f"SELECT DISTINCT unnest({pairs}).key::VARCHAR FROM (FROM {scan} LIMIT {KEY_SAMPLE}) source"
    )
    # The value has a field for each type, of which one is filled.
    fields = flatten([("value", members["value"])], Column("", "pair"))
    value = f"coalesce({', '.join(column.sql for column in fields)})"
    return [
        Column(
            f"{field}.{key}",
            f"[{value} FOR pair IN {pairs} IF pair.key::VARCHAR = {literal(key)}][1]",
        )
        for key in sorted(key for (key,) in keys.fetchall() if key)
    ]


def flatten(fields: Iterable[tuple[str, Any]], parent: Column | None = None) -> Iterator[Column]:
    """The columns of named DuckDB types. Nested fields are named as in `device.type`."""
    for field, kind in fields:
        column = Column(field, f"source.{identifier(field)}")
        if parent:
            sql = f"struct_extract({parent.sql}, {literal(field)})"
            column = Column(f"{parent.name}.{field}", sql, parent.unnest)
        element = kind.children[0][1] if kind.id in LIST_TYPES else None
        if kind.id == "struct":
            yield from flatten(kind.children, column)
        elif element is None or element.id != "struct":
            yield column._replace(sql=_as_text(column.sql, kind.id))
        elif not column.unnest:
            # An empty list stays as a row without an item, so that it is counted.
            events = f"unnest(if(len({column.sql}) > 0, {column.sql}::{element}[], [NULL]))"
            event = Column(column.name, events, column.sql)
            yield from flatten(element.children, event)


def _as_text(sql: str, kind: str) -> str:
    if kind in FLOAT_LIMITS:
        exact, digits = FLOAT_LIMITS[kind]
        return (
            f"CASE WHEN isnan({sql}) THEN NULL WHEN abs({sql}) > {exact}"
            f" THEN printf('%.{digits}E', {sql})"
            f" WHEN {sql} = floor({sql}) THEN {sql}::BIGINT::VARCHAR ELSE {sql}::VARCHAR END"
        )
    if kind == "timestamp with time zone":
        return f"make_timestamp(epoch_us({sql}))::VARCHAR || 'Z'"
    if kind == "interval":
        return f"epoch({sql})::VARCHAR"
    if kind == "blob":
        return f"coalesce(try(decode({sql})), hex({sql}))"
    return f"to_json({sql})::VARCHAR" if kind in LIST_TYPES else f"{sql}::VARCHAR"


def with_text_leaves(kind: Any) -> str:
    """A JSON field's type with text for every value, so that DuckDB converts nothing."""
    if kind.id == "struct":
        fields = (f"{identifier(name)} {with_text_leaves(child)}" for name, child in kind.children)
        return f"STRUCT({', '.join(fields)})"
    if kind.id == "list" and kind.children[0][1].id == "struct":
        return f"{with_text_leaves(kind.children[0][1])}[]"
    return "VARCHAR"
