"""Opening files and data frames as tables. A file's format is told by how it begins."""

import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from itertools import groupby
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import duckdb
import msgspec

from nptas.clicks.reading.delimited import Header, Layout, delimited_table, find_layout
from nptas.clicks.reading.files import File, is_path, list_files
from nptas.clicks.reading.table import Table, flatten, scan_files, with_text_leaves
from nptas.clicks.reading.workspace import Workspace, first_line, literal
from nptas.errors import LogError

_JSON_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*\]|(\[\s*)?\{\s*["}])')
_JSON_SAMPLE = 100_000  # lines in which to look for keys


def open_tables(
    work: Workspace, source: Any, header: Header, but: Path | None = None
) -> list[Table]:
    """The tables of a source, in order. Empty files give none."""
    if is_path(source):
        source = [source]
    if not (isinstance(source, list | tuple) and all(map(is_path, source))):
        with reading("the table"):
            return [_frame(work, source)]
    tables = []
    parts = _classify(work, list_files(work, list(map(Path, source)), but), header)
    # Neighbors of one layout are read in one scan, which DuckDB spreads over the cores.
    for (kind, _), group in groupby(parts, lambda part: (part[0], part[1].gzipped)):
        files = [file for _, file in group]
        with reading(files[0].name):
            if isinstance(kind, Layout):
                tables.append(delimited_table(work, files, kind))
            else:
                tables.append(_json(work, files) if kind == "json" else _parquet(work, files))
    return tables


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Report a library's failure as a failure to read `name`."""
    try:
        yield
    except (duckdb.Error, OSError, EOFError, zlib.error, LookupError, UnicodeError) as error:
        raise LogError(f"{name} cannot be read: {first_line(error)}") from error


def _classify(
    work: Workspace, files: Sequence[File], header: Header
) -> Iterator[tuple[Layout | str, File]]:
    layouts: dict[bytes, Layout] = {}  # by first line, where that is the header
    for file in files:
        with reading(file.name):
            head = file.head()
            top = head.partition(b"\n")[0]
            if head.startswith(b"PAR1"):
                yield "parquet", file
            elif _JSON_START.match(head):
                yield "json", file
            elif head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
                yield from _sheets(work, file, header)
            elif top in layouts and head.isascii():
                yield layouts[top], file
            elif layout := find_layout(work, file, head, header):
                if layout.has_header and layout.skip == 1:
                    layouts[top] = layout
                yield layout, file


def _typed(work: Workspace, names: Sequence[str], scan: str) -> Table:
    relation = work.db.sql(f"FROM {scan}")
    return Table(names, scan, list(flatten(zip(relation.columns, relation.types, strict=True))))


def _parquet(work: Workspace, files: Sequence[File]) -> Table:
    scan = scan_files("read_parquet", (file.path for file in files), "union_by_name = true")
    return _typed(work, [file.name for file in files], scan)


def _json(work: Workspace, files: Sequence[File], tidy: bool = False) -> Table:
    def scan(settings: str) -> str:
        compression = f"compression = '{'gzip' if files[0].gzipped else 'none'}'"
        return scan_files("read_json", (file.path for file in files), f"{compression}, {settings}")

    def tidied() -> Table:
        return _json(work, [_tidy_json(work, file) for file in files], tidy=True)

    every_key = "map_inference_threshold = -1, field_appearance_threshold = 0, records = true"
    try:
        sample = work.db.sql(f"FROM {scan(f'{every_key}, sample_size = {_JSON_SAMPLE}')}")
    except duckdb.Error:
        if tidy:
            raise
        return tidied()
    types = dict(zip(sample.columns, map(with_text_leaves, sample.types), strict=True))
    table = _typed(work, [file.name for file in files], scan(f"columns = {literal(types)}"))
    return table if tidy else replace(table, tidied=tidied)


def _tidy_json(work: Workspace, file: File) -> File:
    """A copy without a byte-order mark, and without the broken lines if they may be skipped."""
    copy = work.new_file()
    with file.open() as lines, copy.open("wb") as stream:
        whole_document = file.head().removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"[")
        for number, line in enumerate(lines, 1):
            line = line.removeprefix(b"\xef\xbb\xbf")
            if whole_document or not line.strip() or _is_json_object(line):
                stream.write(line)
            elif work.options.skip_bad_rows:
                work.drop(1, "of broken JSON")
            else:
                raise LogError(
                    f"{file.name}, row {number}: {line[:200].decode(errors='replace').strip()!r}"
                    " is not a JSON object. To leave such rows out, use --skip-bad-rows."
                )
    return File(file.name, copy)


def _is_json_object(line: bytes) -> bool:
    try:
        return isinstance(msgspec.json.decode(line), dict)
    except ValueError:
        return False


def _sheets(work: Workspace, file: File, header: Header) -> list[tuple[Layout, File]]:
    """The sheets with the most fitting header, as CSV files."""
    import fastexcel

    sheets = []
    try:
        with file.open() as stream:
            book = fastexcel.read_excel(stream.read())
        for name in book.sheet_names:
            sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            if sheet.width and sheet.visible == "visible":
                copy = File(f"{file.name}, sheet {name}", work.new_file())
                work.db.from_arrow(_arrow_stream(sheet)).write_csv(str(copy.path), header=False)
                if layout := find_layout(work, copy, copy.head(), header, "utf_8"):
                    sheets.append((layout, copy))
    except fastexcel.FastExcelError as error:
        raise LogError(
            f"{file.name} cannot be read as a workbook ({first_line(error)})."
            " If it is a zip archive, unpack it."
        ) from error
    most = max((layout.known_names for layout, _ in sheets), default=0)
    best = [(layout, copy) for layout, copy in sheets if layout.known_names == most]
    if len(sheets) > 1:
        work.note(f"Read {'; '.join(copy.name for _, copy in best)}.")
    return best


def _arrow_stream(table: Any) -> Any:
    """Only the table's Arrow stream, which DuckDB reads without PyArrow."""
    return SimpleNamespace(__arrow_c_stream__=table.__arrow_c_stream__)


def _frame(work: Workspace, frame: Any) -> Table:
    library = type(frame).__module__.partition(".")[0]
    if isinstance(frame, Mapping):
        frame = _text_columns(frame)
    elif library == "pandas" and hasattr(frame, "columns"):
        if any(name is not None and name not in frame.columns for name in frame.index.names):
            frame = frame.reset_index()
        # DuckDB would settle on one type for a column of Python objects, and convert the rest.
        frame = frame.rename(columns=str)
        frame = frame.assign(
            **{
                name: frame[name].map(_cell_text, na_action="ignore").astype("string")
                for name, kind in frame.dtypes.items()
                if kind == "object"
            }
        )
    elif library == "polars":
        frame = _arrow_stream(frame.lazy().collect())
    elif not hasattr(frame, "__arrow_c_stream__"):
        raise LogError(
            f"A {type(frame).__name__} cannot be read: give a path, a dict of columns,"
            " or a pandas, Polars or Arrow table"
        )
    work.db.register("frame", frame)
    return _typed(work, ["the table"], "frame")


def _text_columns(columns: Mapping[Any, Any]) -> dict[str, Any]:
    import numpy as np

    try:
        cells = {str(name): list(map(_cell_text, values)) for name, values in columns.items()}
    except TypeError:
        cells = {}
    if len(set(map(len, cells.values()))) != 1:
        raise LogError("A dict of columns needs a list for each, all of one length")
    return {name: np.array(texts, object) for name, texts in cells.items()}


def _cell_text(value: Any) -> str:
    if isinstance(value, str):
        return str(value)
    if isinstance(value, list | tuple | set) or getattr(value, "ndim", 0) > 0:
        return msgspec.json.encode(list(map(_cell_text, value))).decode()
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, float) and value.is_integer():
        return str(int(value)) if abs(value) <= 2**53 else f"{value:.16E}"
    return "" if value is None or (isinstance(value, float) and value != value) else str(value)
