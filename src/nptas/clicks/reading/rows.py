"""The wanted columns of every table, as text in one Arrow table, and which rows still count."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import duckdb
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from nptas.clicks.log import Codes
from nptas.clicks.reading.id_column import (
    MAY_BE_MARKED,
    are_lists,
    as_integers,
    has_lost_digits,
    seem_grouped_by_points,
    unwrapped,
    without_nulls,
)
from nptas.clicks.reading.sources import reading
from nptas.clicks.reading.table import Column, Table
from nptas.clicks.reading.workspace import Workspace, bad_row
from nptas.errors import LogError

Mask = NDArray[np.bool_]
Texts = NDArray[np.object_]
Parts = Sequence[tuple[Table, Mapping[str, Column]]]
Files = list[tuple[Table, int, bool]]  # the table, which of its files, and whether rows are nested
Fetched = TypeVar("Fetched")

BATCH_ROWS = 1 << 16  # DuckDB gives each batch of an Arrow table to one thread


def roles_of(parts: Parts) -> list[str]:
    return list(dict.fromkeys(role for _, columns in parts for role in columns))


def fetch_parts(parts: Parts, fetch: Callable[[str], Fetched]) -> tuple[list[Fetched], Files]:
    """Give `fetch` a query for each table: the number of each row's file, and its roles as text."""
    roles, files = roles_of(parts), Files()

    def load(table: Table, columns: Mapping[str, Column]) -> Fetched:
        file = f"({len(files)} + {'file_index' if len(table.names) > 1 else 0})::INTEGER"
        values = ", ".join(
            f'{columns[role].sql if role in columns else "NULL"} AS "{role}"' for role in roles
        )
        texts = ", ".join(f"""coalesce("{role}"::VARCHAR, '') AS "{role}\"""" for role in roles)
        try:
            fetched = fetch(
                f"SELECT file, {texts} FROM (SELECT {file} AS file, {values}"
                f" FROM {table.scan} source)"
            )
        except duckdb.Error:
            if table.tidied is None:
                raise
            return load(table.tidied(), columns)
        nested = any(column.unnest for column in columns.values())
        files.extend((table, number, nested) for number in range(len(table.names)))
        return fetched

    results = []
    for table, columns in parts:
        with reading(table.names[0]):
            results.append(load(table, columns))
    return results, files


class Rows:
    """The table `raw`, with a column for each role and no NULL. Arrays have one entry a row.

    Where it has only some of its files' rows, a column `record` says which.
    """

    def __init__(self, work: Workspace, roles: list[str], raw: Any, files: Files) -> None:
        self.work, self.roles, self._raw, self._files = work, roles, raw, files
        work.db.register("raw", self._raw)
        self.kept: Mask = np.ones(len(self._raw), bool)
        # Encoding a million ids takes one core for a while, and the other has work to do.
        self._encoded = {
            role: work.background.submit(_encode, self._raw[role])
            for role in ("user", "session")
            if role in self.roles
        }

    @classmethod
    def of(cls, work: Workspace, parts: Parts) -> "Rows":
        loaded, files = fetch_parts(parts, lambda sql: work.db.sql(sql).to_arrow_table(BATCH_ROWS))
        return cls(work, roles_of(parts), pa.concat_tables(loaded), files)

    def numbers(self, sql: str) -> NDArray[np.float64]:
        """The value of an expression in each row; NaN where it has none."""
        return self.work.arrays(f"SELECT coalesce(({sql})::DOUBLE, 'nan') FROM raw")[0]

    def where(self, condition: str) -> Mask:
        return self.work.arrays(f"SELECT coalesce({condition}, false) FROM raw")[0]

    def distinct(self, sql: str) -> tuple[Codes, Texts]:
        """The values of a role or an expression, as codes into the table `texts`, and its texts."""
        if sql in self._encoded:
            codes, texts = self._encoded.pop(sql).result()
        elif sql in self.roles:
            codes, texts = _encode(self._raw[sql])
        else:
            codes, texts = _encode(self.work.db.sql(f"SELECT {sql} FROM raw").to_arrow_table()[0])
        self.work.db.register("texts", texts)
        return codes, self.work.arrays("FROM texts")[0]

    def ids(self, role: str) -> tuple[Codes, Texts]:
        """As `distinct`, without padding or the marks that a column of numbers picks up."""
        codes, texts = self.distinct(role)
        marked = f"SELECT bool_or(regexp_matches(text, '{MAY_BE_MARKED}')) FROM texts"
        if not self.work.value(marked):
            return codes, texts
        ids = without_nulls(list(map(unwrapped, texts)), role)
        if "NULL" in ids:
            self.work.note(f"Took 'NULL' for an {role}'s id. If it means none, export it as empty.")
        if role == "item" and are_lists(ids):
            row = np.argmax(~is_blank(codes, texts))
            raise LogError(
                f"{self.place(row)}: the item {self.text(role, row)[:200]!r} is a list."
                " Give each item a row of its own, as a data frame's `explode` does."
            )
        self.reject(
            np.array(list(map(has_lost_digits, ids)))[codes],
            role,
            "is a rounded number that has lost digits: export the ids as text or integers",
        )
        if seem_grouped_by_points(ids):
            self.work.note(
                f"The {role} ids may be numbers with points for thousands. Kept as they are."
            )
        plain = as_integers(ids)
        if change := next(
            (pair for pair in zip(ids, plain, strict=True) if pair[0] != pair[1]), ()
        ):
            self.work.note("Read the {} ids as whole numbers: {!r} as {}.".format(role, *change))
        merged: dict[str, int] = {}
        new = np.array([merged.setdefault(text, len(merged)) for text in plain], np.int32)
        return new[codes], np.array(list(merged), object)

    def drop_itemless(self, rows: Mask, reason: str) -> None:
        """The blank rows of a CSV file or sheet are not worth a note."""
        if rows.any() and all(table.first_row for table, _, _ in self._files):
            filled = ", ".join(f'"{role}"' for role in self.roles if role != "context")
            self.kept &= self.where(f"trim(concat({filled})) != ''")
        self.drop(rows, reason)

    def drop(self, rows: Mask, reason: str) -> None:
        self.work.drop(np.count_nonzero(rows & self.kept), reason)
        self.kept &= ~rows

    def reject(self, rows: Mask, role: str, problem: str) -> None:
        """Stop at the first of these rows, or drop them all if the user has asked for that."""
        bad = np.flatnonzero(rows & self.kept)
        if self.work.options.skip_bad_rows:
            self.drop(rows, f"whose {role} cannot be read")
        elif len(bad):
            value = self.text(role, bad[0])
            fault = f"the {role} {value[:200]!r} {problem}" if value else f"the {role} is missing"
            raise bad_row(self.place(bad[0]), fault, len(bad))

    def text(self, role: str, row: Any) -> str:
        return str(self._raw[role][int(row)].as_py()).strip()

    def place(self, row: Any) -> str:
        """The file and row as the user would find them."""
        files = self.numbers("file")
        file, record = int(files[row]), row - np.searchsorted(files, files[row])
        if "record" in self._raw.column_names:
            record = self.numbers("record")[row].astype(int)
        table, number, nested = self._files[file]
        place = f"event {record + 1}" if nested else f"row {table.row_number(number, int(record))}"
        return f"{table.names[number]}, {place}"


def _encode(column: Any) -> tuple[Codes, Any]:
    """Arrow's `to_numpy` would import pandas, which takes longer than most reads."""
    chunks = column.dictionary_encode().chunks
    codes = np.concatenate([np.empty(0, np.int32), *(np.from_dlpack(c.indices) for c in chunks)])
    texts = pa.Table.from_arrays([chunks[-1].dictionary if chunks else column], ["text"])
    return codes, pa.Table.from_batches(texts.to_batches(BATCH_ROWS), texts.schema)


def is_blank(codes: Codes, texts: Texts) -> Mask:
    blank: Mask = ~texts.astype(bool)
    return blank[codes]
