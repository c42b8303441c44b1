"""Opening files and data frames as tables. A file's format is told by how it begins."""

import csv
import io
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import duckdb
import msgspec

from nptas.clicks.reading.delimited import Header, Layout, delimited_table, find_layout
from nptas.clicks.reading.files import File, is_path, list_files
from nptas.clicks.reading.frames import cell_text, frame_table
from nptas.clicks.reading.table import KEY_SAMPLE, Table, scan_files, typed_table, with_text_leaves
from nptas.clicks.reading.text import encoding_of
from nptas.clicks.reading.workspace import Workspace, bad_row, first_line, literal
from nptas.errors import LogError

_REMARK = re.compile(rb"(?m)^(?:#|//|```).*")
_JSON_START = re.compile(rb'(\xef\xbb\xbf|\xff\xfe)?\s*(\[\s*)?\{\s*["}]')


def open_tables(
    work: Workspace, source: Any, header: Header, but: Path | None = None
) -> list[Table]:
    """The tables of a source, in order. Empty files give none."""
    if is_path(source):
        source = [source]
    if not (isinstance(source, list | tuple) and all(map(is_path, source))):
        with reading("the table"):
            return [frame_table(work, source)]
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
            elif _JSON_START.match(_REMARK.sub(b"", head[:999].replace(b"\0", b""))):
                yield "json", file
            elif head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
                yield from _sheets(work, file, header)
            elif head.strip() == b"[]":
                continue
            elif top in layouts and head.isascii():
                yield layouts[top], file
            elif layout := find_layout(work, file, head, header):
                if layout.has_header and layout.skip == 1:
                    layouts[top] = layout
                yield layout, file


def _parquet(work: Workspace, files: Sequence[File]) -> Table:
    scan = scan_files("read_parquet", (file.path for file in files), "union_by_name = true")
    return typed_table(work, [file.name for file in files], scan)


def _json(work: Workspace, files: Sequence[File], tidy: bool = False) -> Table:
    def scan(settings: str) -> str:
        compression = f"compression = '{'gzip' if files[0].gzipped else 'none'}'"
        settings += f", {compression}, case_insensitive_keys = true"
        return scan_files("read_json", (file.path for file in files), settings)

    def tidied() -> Table:
        return _json(work, [_tidy_json(work, file) for file in files], tidy=True)

    def row_number(file: int, record: int) -> int:
        with files[file].open() as lines:
            rows = (number for number, line in enumerate(lines, 1) if line.lstrip()[:1] == b"{")
            return next(islice(rows, record, None), record + 1)

    every_key = "map_inference_threshold = -1, field_appearance_threshold = 0, records = true"
    try:
        sample = work.db.sql(f"FROM {scan(f'{every_key}, sample_size = {KEY_SAMPLE}')}")
        types = dict(zip(sample.columns, map(with_text_leaves, sample.types), strict=True))
        names = [file.name for file in files]
        table = typed_table(work, names, scan(f"columns = {literal(types)}"))
    except duckdb.Error:
        if tidy:
            raise
        return tidied()
    return replace(table, row_number=row_number, tidied=None if tidy else tidied)


def _tidy_json(work: Workspace, file: File) -> File:
    """A copy in plain UTF-8, without comments, or broken lines if they may be skipped."""
    copy, encoding, start = work.new_file(), encoding_of(work, file, file.read()), b""
    lines = io.TextIOWrapper(file.open(), encoding, "surrogateescape")
    with lines, copy.open("wb") as stream:
        for number, text in enumerate(lines, 1):
            line = _REMARK.sub(b"", text.removeprefix("\ufeff").encode(errors="surrogateescape"))
            start = start or line.strip()[:1]
            if start == b"[" or not line.strip() or _is_json_object(line):
                stream.write(line)
            elif work.options.skip_bad_rows:
                work.drop(1, "of broken JSON")
            else:
                shown = line[:200].decode(errors="replace").strip()
                raise bad_row(f"{file.name}, row {number}", f"{shown!r} is not a JSON object")
    return File(file.name, copy)


def _is_json_object(line: bytes) -> bool:
    try:
        return isinstance(msgspec.json.decode(line), dict)
    except ValueError:
        return False


def _sheets(work: Workspace, file: File, header: Header) -> list[tuple[Layout, File]]:
    """The sheets with the most fitting header, as CSV files."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    sheets = []
    try:
        with file.open() as stream:
            book = CalamineWorkbook.from_filelike(stream)
        for sheet in book.sheets_metadata:
            if sheet.visible == SheetVisibleEnum.Visible:
                cells = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
                rows = cells.to_python(skip_empty_area=False)
                copy = File(f"{file.name}, sheet {sheet.name}", work.new_file())
                with copy.path.open("w", encoding="utf-8", newline="") as text:
                    csv.writer(text).writerows(map(cell_text, row) for row in rows)
                if layout := find_layout(work, copy, copy.head(), header, "utf_8"):
                    sheets.append((layout, copy))
    except CalamineError as error:
        raise LogError(
            f"{file.name} cannot be read as a workbook ({first_line(error)})."
            " If it is a zip archive, unpack it."
        ) from error
    most = max((layout.known_names for layout, _ in sheets), default=0)
    best = [(layout, copy) for layout, copy in sheets if layout.known_names == most]
    if len(sheets) > 1:
        work.note(f"Read {'; '.join(copy.name for _, copy in best)}.")
    return best
