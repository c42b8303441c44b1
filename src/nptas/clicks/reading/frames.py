"""Data frames and dicts of columns as tables."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from nptas.clicks.reading.table import FLOAT_LIMITS, Table, typed_table
from nptas.clicks.reading.workspace import Workspace
from nptas.errors import LogError


def frame_table(work: Workspace, frame: Any) -> Table:
    library = type(frame).__module__.partition(".")[0]
    if isinstance(frame, Mapping):
        frame = _text_columns(frame)
    elif library == "pandas" and hasattr(frame, "columns"):
        frame = _without_objects(frame)
    elif library == "polars" and hasattr(frame, "lazy"):
        frame = frame.lazy().collect()
        # Arrow has no type for these.
        wide = [name for name, kind in frame.schema.items() if str(kind).endswith("Int128")]
        frame = frame.cast(dict.fromkeys(wide, str)).to_arrow()
    elif hasattr(frame, "__arrow_c_stream__"):
        frame = pa.table(frame)  # a stream can be read only once
    else:
        raise LogError(
            f"A {type(frame).__name__} cannot be read: give a path, a dict of columns,"
            " or a pandas, Polars or Arrow table"
        )
    work.db.register("frame", frame)
    return typed_table(work, ["the table"], "frame")


def _without_objects(frame: Any) -> Any:
    """DuckDB would settle on one type for a column of Python objects, and convert the rest."""
    if frame.columns.has_duplicates:
        raise LogError(f"The table has two columns of one name: {list(frame.columns)}")
    named_levels = [name for name in frame.index.names if name and name not in frame.columns]
    frame = (frame.reset_index(named_levels) if named_levels else frame).rename(columns=str)
    for name, kind in frame.dtypes.items():
        if str(kind).startswith(("object", "period", "interval", "complex", "Sparse")):
            cells = frame[name].astype(object)
            frame[name] = cells.map(cell_text, na_action="ignore").astype("string")
    return frame


def _text_columns(columns: Mapping[Any, Any]) -> dict[str, Any]:
    lists = all(hasattr(c, "__len__") and not isinstance(c, str) for c in columns.values())
    if not lists or len(set(map(len, columns.values()))) != 1:
        raise LogError("A dict of columns needs a list for each, all of one length")
    return {str(name): np.array(list(map(cell_text, c)), object) for name, c in columns.items()}


def cell_text(value: Any) -> str:
    """A Python value as a CSV file would have it."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, float | np.floating):
        exact, digits = FLOAT_LIMITS["float" if isinstance(value, np.float32) else "double"]
        if abs(float(value)) > exact:
            return f"{value:.{digits}E}"
        return str(int(value)) if value.is_integer() else "" if value != value else str(value)
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, timedelta):
        return str(value.total_seconds())
    if isinstance(value, list | tuple | set | np.ndarray):
        return msgspec.json.encode(list(map(cell_text, value))).decode()
    return "" if value is None or type(value).__name__ == "NAType" else str(value)
