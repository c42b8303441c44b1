"""CSV and its kin: where the header is, and what separates the columns."""

import codecs
import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from statistics import median_low
from typing import Any, NamedTuple

import charset_normalizer

from nptas.clicks.reading.columns import simplified
from nptas.clicks.reading.files import File
from nptas.clicks.reading.table import Column, Table, scan_files
from nptas.clicks.reading.workspace import Workspace, literal
from nptas.errors import LogError

_SEPARATORS = ",\t;|"
_HEADER_WITHIN = 50  # rows
_NUMBER_OR_TIME = re.compile(r"\s*(-?[\d.,]+|\d+[-/.]\w+[-/.]\d.*|.*\d:\d\d.*)\s*")


class Header(NamedTuple):
    """How to know a header."""

    names: set[str]
    expected: bool = True  # whether a first row of unknown words is one


@dataclass(frozen=True)
class Layout:
    encoding: str
    separator: str
    skip: int  # rows before the first row of data
    cells: tuple[str, ...]  # the header, or the first row where there is none
    known_names: int
    has_header: bool = True


def find_layout(
    work: Workspace, file: File, head: bytes, header: Header, encoding: str | None = None
) -> Layout | None:
    """The layout of a file that begins with `head`; None if it holds nothing."""
    encoding = encoding or work.options.encoding or _encoding(file, head)
    text = head.decode(encoding, "replace").removeprefix("\ufeff")
    candidates = [
        Layout(encoding, separator, number, tuple(row), _count_known(row, header.names))
        for separator in _SEPARATORS + " " * (not set(text) & set(_SEPARATORS))
        for number, row in enumerate(islice(_split(text, separator), _HEADER_WITHIN), 1)
        if "".join(row).strip(_SEPARATORS + " ")
    ]
    if not candidates:
        return None
    named = max(candidates, key=lambda layout: (layout.known_names, -layout.skip))
    if named.known_names > 1:
        return named
    widths: dict[str, list[int]] = {}
    for layout in candidates:
        widths.setdefault(layout.separator, []).append(len(layout.cells))
    separator = max(widths, key=lambda separator: median_low(widths[separator]))
    rows = [layout for layout in candidates if layout.separator == separator]
    filled = [sum(map(bool, layout.cells)) for layout in rows]
    # Titles and comments have one cell.
    first = next((row for row, cells in zip(rows, filled, strict=True) if cells > 1), rows[0])
    if any(map(_NUMBER_OR_TIME.fullmatch, first.cells)) or not (
        header.expected or first.known_names
    ):
        widest = first.cells + ("",) * (max(widths[separator]) - len(first.cells))
        return replace(first, skip=first.skip - 1, cells=widest, has_header=False)
    return first


def _encoding(file: File, head: bytes) -> str:
    with suppress(UnicodeDecodeError):
        if "\0" not in codecs.getincrementaldecoder("utf-8")().decode(head):
            return "utf_8"
    usual = ["utf_16", "utf_16_le", "utf_16_be", "cp1252"]
    match = charset_normalizer.from_bytes(head, cp_isolation=usual, threshold=1).best()
    if match is None or "\0" in str(match):
        raise LogError(
            f"{file.name} is not CSV, JSON Lines, Parquet or xlsx. Unpack it if it is an archive;"
            " if it is text, name its encoding with --encoding."
        )
    return match.encoding


def _split(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def _count_known(row: Sequence[str], names: set[str]) -> int:
    return len(names.intersection(map(simplified, row)))


def delimited_table(work: Workspace, files: Sequence[File], layout: Layout) -> Table:
    """DuckDB reads well-formed UTF-8 where it lies. Anything else is written out afresh."""

    def row_number(file: int, record: int) -> int:
        rows = (line for line, row in _records(files[file], layout, strict=False) if row)
        return next(islice(rows, record, None), record + 1)

    def tidied() -> Table:
        copies = [_tidy(work, file, layout) for file in files]
        scan = _scan(copies, replace(layout, separator=",", skip=0))
        return replace(table, scan=scan, tidied=None)

    columns = [
        Column(cell.strip() if layout.has_header and cell.strip() else f"column {n}", f"c{n}")
        for n, cell in enumerate(layout.cells, 1)
    ]
    names, scan = [file.name for file in files], _scan(files, layout)
    table = Table(names, scan, columns, layout.has_header, layout.cells, row_number, tidied)
    if codecs.lookup(layout.encoding).name != "utf-8":
        if not work.options.encoding:
            work.note(f"The text is not UTF-8: read it as {layout.encoding} (see --encoding).")
        return tidied()
    # DuckDB skips too much of a file whose lines end in CR CR LF, and takes each space for a break.
    return tidied() if b"\r\r" in files[0].head() or layout.separator == " " else table


def _scan(files: Sequence[File], layout: Layout) -> str:
    columns = {f"c{n}": "VARCHAR" for n in range(1, len(layout.cells) + 1)}
    settings = (
        f"auto_detect = false, header = false, skip = {layout.skip}, columns = {literal(columns)},"
        f""" delim = {literal(layout.separator)}, quote = '"', escape = '"', strict_mode = true,"""
        f" compression = '{'gzip' if files[0].gzipped else 'none'}'"
    )
    return scan_files("read_csv", (file.path for file in files), settings)


def _records(file: File, layout: Layout, **dialect: Any) -> Iterator[tuple[int, list[str]]]:
    """Each row of data, with the line that it begins on."""
    with io.TextIOWrapper(file.open(), layout.encoding, newline="") as stream:
        if stream.read(1) != "\ufeff":
            stream.seek(0)
        reader = csv.reader(stream, delimiter=layout.separator, skipinitialspace=True, **dialect)
        line = 1
        try:
            for number, row in enumerate(reader):
                if number >= layout.skip:
                    yield line, row
                line = reader.line_num + 1
        except csv.Error as error:
            raise csv.Error(f"{file.name}, row {line}: a quotation mark is out of place ({error})")  # noqa: B904


def _tidy(work: Workspace, file: File, layout: Layout) -> File:
    """A copy in standard CSV, all rows of one width. Other ways of quoting are tried in turn."""
    dialects: list[dict[str, Any]] = [{}, {"escapechar": "\\"}]
    if layout.separator == "\t":
        dialects.append({"quoting": csv.QUOTE_NONE})
    errors = []
    for dialect in dialects:
        try:
            return _rewrite(work, file, _records(file, layout, strict=True, **dialect), layout)
        except csv.Error as error:
            errors.append(error)
        except UnicodeError:
            raise LogError(
                f"{file.name} is not {layout.encoding} text throughout."
                " Name its encoding, such as --encoding cp1252."
            ) from None
    raise LogError(str(errors[0]))


def _rewrite(
    work: Workspace, file: File, records: Iterator[tuple[int, list[str]]], layout: Layout
) -> File:
    copy, width, too_long = work.new_file(), len(layout.cells), 0
    with copy.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        for line, row in records:
            if not "".join(row[width:]).strip():
                writer.writerows([(row + [""] * width)[:width]] if row else [])
            elif work.options.skip_bad_rows:
                too_long += 1
            else:
                raise LogError(
                    f"{file.name}, row {line}: {layout.separator.join(row)[:200]!r} has {len(row)}"
                    f" values for {width} columns. To leave such rows out, use --skip-bad-rows."
                )
    work.drop(too_long, "with more values than columns")
    return File(file.name, copy)
