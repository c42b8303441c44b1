"""Writing results as CSV or Parquet."""

import csv
import re
from collections.abc import Mapping, Sequence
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
    check_table_path(path)
    write = _write_csv if Path(path).suffix.lower() == ".csv" else _write_parquet
    with replacing(path) as draft:
        write(draft, columns)


def _write_csv(path: Path, columns: Table) -> None:
    cells = (c.tolist() if isinstance(c, np.ndarray) else c for c in columns.values())
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(map(_inert, columns))
        writer.writerows(zip(*(map(_inert, column) for column in cells), strict=True))


def _inert(cell: Any) -> Any:
    """A spreadsheet would run text that begins like a formula."""
    return f"'{cell}" if type(cell) is str and _FORMULA.match(cell) else cell


def _write_parquet(path: Path, columns: Table) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    pq.write_table(pa.table(dict(columns)), path)
