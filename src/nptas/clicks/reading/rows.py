"""The wanted columns of every table, as text in the database, and which rows still count."""

from collections.abc import Mapping, Sequence
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from nptas.clicks.log import Codes
from nptas.clicks.reading.id_column import (
    MAY_BE_MARKED,
    PADDING,
    as_integers,
    has_lost_digits,
    seem_grouped_by_points,
)
from nptas.clicks.reading.sources import reading
from nptas.clicks.reading.table import Column, Table
from nptas.clicks.reading.workspace import Workspace, bad_row

Mask = NDArray[np.bool_]
Texts = NDArray[np.object_]


class Rows:
    """The table `raw`, with a column for each role. Arrays here have one entry a row of it."""

    def __init__(self, work: Workspace, parts: Sequence[tuple[Table, Mapping[str, Column]]]):
        self.work = work
        self.roles = list(dict.fromkeys(role for _, columns in parts for role in columns))
        self._files: list[tuple[Table, int, bool]] = []
        fields = ", ".join(f'"{role}" VARCHAR' for role in self.roles)
        work.db.execute(f"CREATE TABLE raw (file INTEGER, {fields})")
        for table, columns in parts:
            with reading(table.names[0]):
                self._load(table, columns)
        self.kept: Mask = np.ones(work.value("SELECT count(*) FROM raw"), bool)

    def _load(self, table: Table, columns: Mapping[str, Column]) -> None:
        file = f"{len(self._files)} + {'file_index' if len(table.names) > 1 else 0}"
        values = ", ".join(f'{column.sql} AS "{role}"' for role, column in columns.items())
        try:
            self.work.db.execute(
                f"INSERT INTO raw BY NAME SELECT {file} AS file, {values} FROM {table.scan} source"
            )
        except duckdb.Error:
            if table.tidied is None:
                raise
            self._load(table.tidied(), columns)
        else:
            nested = any(column.unnest for column in columns.values())
            self._files += [(table, number, nested) for number in range(len(table.names))]

    def numbers(self, sql: str) -> NDArray[np.float64]:
        """The value of an expression in each row; NaN where it has none."""
        return self.work.arrays(f"SELECT coalesce(({sql})::DOUBLE, 'nan') FROM raw")[0]

    def where(self, condition: str) -> Mask:
        return self.work.arrays(f"SELECT coalesce({condition}, false) FROM raw")[0]

    def distinct(self, sql: str) -> tuple[Codes, Texts]:
        """An expression's values as codes into its distinct texts. NULL is the empty text."""
        work, text = self.work, f"coalesce({sql}, '')"
        # Codes in the file's order keep every later step in the processor's cache.
        work.db.execute(
            f"CREATE OR REPLACE TABLE texts AS SELECT {text} AS text FROM raw"
            " GROUP BY 1 ORDER BY min(rowid)"
        )
        row, code = work.arrays(
            f"SELECT raw.rowid, texts.rowid::INTEGER FROM raw JOIN texts ON {text} = text"
        )
        codes = np.empty(len(self.kept), np.int32)
        codes[row] = code
        return codes, work.arrays("FROM texts")[0]

    def ids(self, role: str) -> tuple[Codes, Texts]:
        """As `distinct`, without padding or the marks that a column of numbers picks up."""
        codes, texts = self.distinct(f'"{role}"')
        if not self.work.value(
            f"SELECT bool_or(regexp_matches(text, '{MAY_BE_MARKED}')) FROM texts"
        ):
            return codes, texts
        ids = [text.strip(PADDING) for text in texts]
        self.reject(
            np.array(list(map(has_lost_digits, ids)))[codes],
            role,
            "is a rounded number that has lost digits: export the ids as text or integers",
        )
        if seem_grouped_by_points(ids):
            self.work.note(
                f"The {role} ids may be numbers with points for thousands. Kept as they are."
            )
        merged: dict[str, int] = {}
        new = np.array([merged.setdefault(id, len(merged)) for id in as_integers(ids)], np.int32)
        return new[codes], np.array(list(merged), object)

    def drop_itemless(self, rows: Mask, reason: str) -> None:
        """Rows with nothing at all in them are not worth a note."""
        if rows.any():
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
        return str(self.work.value(f'SELECT "{role}" FROM raw WHERE rowid = {row}') or "").strip()

    def place(self, row: Any) -> str:
        """The file and row as the user would find them."""
        file = self.work.value(f"SELECT file FROM raw WHERE rowid = {row}")
        record = row - self.work.value(f"SELECT min(rowid) FROM raw WHERE file = {file}")
        table, number, nested = self._files[file]
        place = f"event {record + 1}" if nested else f"row {table.row_number(number, int(record))}"
        return f"{table.names[number]}, {place}"


def is_blank(codes: Codes, texts: Texts) -> Mask:
    blank: Mask = ~texts.astype(bool)
    return blank[codes]
