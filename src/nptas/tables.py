"""Writing results as CSV or Parquet."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from nptas.errors import NptasError
from nptas.files import PathLike, check_target, replacing

Table = Mapping[str, Sequence[Any] | np.ndarray[Any, Any]]

_FORMULA = re.compile(r"(?!-\d+$)\s*[=+\-@]|[\t\r]")


def check_table_path(path: PathLike) -> None:
    check_target(path)
    if Path(path).suffix.lower() not in (".csv", ".parquet"):
        raise NptasError(f"cannot tell how to write {path}: end its name in .csv or .parquet")


def write_table(path: PathLike, columns: Table) -> None:
    write_tables(path, [columns])


def write_tables(path: PathLike, parts: Iterable[Table]) -> None:
    """Write one or more tables with the same columns as one, holding a part at a time."""
    check_table_path(path)
    write = _write_csv if Path(path).suffix.lower() == ".csv" else _write_parquet
    with replacing(path) as draft:
        write(draft, iter(parts))


def _write_csv(path: Path, parts: Iterator[Table]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        for number, columns in enumerate(parts):
            if number == 0:
                writer.writerow(map(_inert, columns))
            cells = (c.tolist() if hasattr(c, "tolist") else c for c in columns.values())
            writer.writerows(zip(*(map(_inert, column) for column in cells), strict=True))


def _inert(cell: Any) -> Any:
    """A spreadsheet would run text that begins like a formula."""
    return f"'{cell}" if type(cell) is str and _FORMULA.match(cell) else cell


def _write_parquet(path: Path, parts: Iterator[Table]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    tables = (pa.table(dict(columns)) for columns in parts)
    first = next(tables)
    with pq.ParquetWriter(path, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)
