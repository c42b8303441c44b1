"""CSV and its kin: where the header is, and what separates the columns."""

import codecs
import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from statistics import median_low
from typing import Any, NamedTuple

from nptas.clicks.reading.columns import simplified
from nptas.clicks.reading.files import File
from nptas.clicks.reading.table import Column, Table, scan_files
from nptas.clicks.reading.text import encoding_of, not_text
from nptas.clicks.reading.workspace import Workspace, bad_row, literal
from nptas.errors import LogError

_SEPARATORS = ",\t;|"
_HEADER_WITHIN = 50  # rows
_SHORT_ROWS = "Rows with too few values are taken to lack their last ones"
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
    encoding = encoding or encoding_of(work, file, head)
    text = head.decode(encoding, "replace").removeprefix("\ufeff")
    if len(re.findall("[\0-\x08]", text)) > 1 + len(text) / 100:
        raise not_text(file)
    candidates = [
        Layout(encoding, separator, number, tuple(row), _count_known(row, header.names))
        for separator in _SEPARATORS + " " * (not set(text) & set(_SEPARATORS))
        for number, row in enumerate(islice(_split(text, separator), _HEADER_WITHIN), 1)
        if "".join(row).strip(_SEPARATORS + " ")
    ]
    if not candidates:
        return None
    named = max(candidates, key=lambda layout: (_header_score(layout), -layout.skip))
    if _header_score(named) > 1:
        return named
    widths: dict[str, list[int]] = {}
    for layout in candidates:
        widths.setdefault(layout.separator, []).append(len(layout.cells))
    separator = max(widths, key=lambda separator: median_low(widths[separator]))
    rows = [layout for layout in candidates if layout.separator == separator]
    filled = [sum(map(bool, layout.cells)) for layout in rows]
    # Titles and comments have one cell.
    first = next((row for row, cells in zip(rows, filled, strict=True) if cells > 1), rows[0])
    if _has_numbers(first) or not (header.expected or first.known_names):
        widest = first.cells + ("",) * (max(widths[separator]) - len(first.cells))
        return replace(first, skip=first.skip - 1, cells=widest, has_header=False)
    return first


def _has_numbers(layout: Layout) -> bool:
    return any(map(_NUMBER_OR_TIME.fullmatch, layout.cells))


def _header_score(layout: Layout) -> int:
    """Data can hold words such as "article" too, but below the first row it has numbers beside."""
    return layout.known_names - (
        layout.known_names > 1 and layout.skip > 1 and _has_numbers(layout)
    )


def _split(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def _count_known(row: Sequence[str], names: set[str]) -> int:
    return len(names.intersection(map(simplified, row)))


def delimited_table(work: Workspace, files: Sequence[File], layout: Layout) -> Table:
    """DuckDB reads well-formed UTF-8 where it lies. Anything else is written out afresh."""

    def row_number(file: int, record: int) -> int:
        rows = (line for line, row in _records(files[file], layout) if row)
        return next(islice(rows, record, None), record + 1)

    def tidied() -> Table:
        copies = [_tidy(work, file, layout) for file in files]
        scan = _scan(copies, replace(layout, separator=",", skip=1))
        return replace(table, scan=scan, tidied=None)

    columns = [
        Column(cell.strip() if layout.has_header and cell.strip() else f"column {n}", f"c{n}")
        for n, cell in enumerate(layout.cells, 1)
    ]
    names, scan = [file.name for file in files], _scan(files, layout)
    table = Table(names, scan, columns, layout.has_header, layout.cells, row_number, tidied)
    # DuckDB skips too much of a file whose lines end in CR CR LF, and takes each space for a break.
    is_utf8 = codecs.lookup(layout.encoding).name == "utf-8"
    plain = is_utf8 and layout.separator != " " and b"\r\r" not in files[0].head()
    return table if plain else tidied()


def _scan(files: Sequence[File], layout: Layout) -> str:
    columns = {f"c{n}": "VARCHAR" for n in range(1, len(layout.cells) + 1)}
    settings = (
        f"auto_detect = false, header = false, skip = {layout.skip}, columns = {literal(columns)},"
        f""" delim = {literal(layout.separator)}, quote = '"', escape = '"', strict_mode = true,"""
        f" compression = '{'gzip' if files[0].gzipped else 'none'}'"
    )
    return scan_files("read_csv", (file.path for file in files), settings)


def _records(
    file: File, layout: Layout, one_line: bool = False, **dialect: Any
) -> Iterator[tuple[int, list[str]]]:
    """Each row of data, with the line that it begins on."""
    with io.TextIOWrapper(file.open(), layout.encoding, "surrogateescape", newline="") as stream:
        if stream.read(1) != "\ufeff":
            stream.seek(0)
        reader = csv.reader(stream, delimiter=layout.separator, skipinitialspace=True, **dialect)
        line = 1
        try:
            for number, row in enumerate(reader):
                if one_line and reader.line_num > line:
                    raise csv.Error("it is never closed")
                if number >= layout.skip:
                    yield line, row
                line = reader.line_num + 1
        except csv.Error as error:
            raise csv.Error(f"{file.name}, row {line}: a quotation mark is out of place ({error})")  # noqa: B904


def _tidy(work: Workspace, file: File, layout: Layout) -> File:
    """A copy in standard CSV, all rows of one width. Other ways of quoting are tried in turn."""
    if not work.options.encoding:  # the first accent may come late
        layout = replace(layout, encoding=encoding_of(work, file, file.read()))
    dialects: list[dict[str, Any]] = [{}, {"escapechar": "\\"}]
    if layout.separator == "\t":
        dialects.append({"quoting": csv.QUOTE_NONE})
    dialects.append({"strict": False, "one_line": True})
    errors = []
    for dialect in dialects:
        try:
            return _rewrite(
                work, file, _records(file, layout, **{"strict": True, **dialect}), layout
            )
        except csv.Error as error:
            errors.append(error)
    raise LogError(str(errors[0]))


def _rewrite(
    work: Workspace, file: File, records: Iterator[tuple[int, list[str]]], layout: Layout
) -> File:
    copy, width, skipped, short = work.new_file(), len(layout.cells), 0, ""
    with copy.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(range(width))  # DuckDB takes the first line end for that of all rows
        for line, row in records:
            if len(row) > width and "".join(row[width:]).strip():
                fault = f"has {len(row)} values for {width} columns"
            else:
                if not short and 1 < len(row) < width and "".join(row).strip():
                    short = f"{file.name}, row {line}, has {len(row)} of {width}"
                try:
                    if row:
                        writer.writerow(row if len(row) == width else (row + [""] * width)[:width])
                    continue
                except UnicodeError:
                    fault = f"is not {layout.encoding} text (see --encoding)"
            if not work.options.skip_bad_rows:
                raise bad_row(
                    f"{file.name}, row {line}", f"{layout.separator.join(row)[:200]!r} {fault}"
                )
            skipped += 1
    if short and not any(_SHORT_ROWS in note for note in work.notes):
        work.note(f"{_SHORT_ROWS} ({short}).")
    work.drop(skipped, "of broken CSV")
    return File(file.name, copy)
