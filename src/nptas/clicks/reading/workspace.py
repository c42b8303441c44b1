"""The database and scratch folder of one read."""

import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, SupportsInt

import duckdb
from numpy.typing import NDArray

from nptas.clicks.options import ReadOptions
from nptas.errors import LogError


@dataclass
class Workspace:
    db: duckdb.DuckDBPyConnection
    folder: Path
    background: ThreadPoolExecutor
    options: ReadOptions
    notes: list[str] = field(default_factory=list)
    dropped: dict[str, int] = field(default_factory=dict)
    serial: Iterator[int] = field(default_factory=count)

    def new_file(self) -> Path:
        return self.folder / f"part{next(self.serial)}"

    def arrays(self, query: str) -> list[NDArray[Any]]:
        return list(self.db.sql(query).fetchnumpy().values())

    def value(self, query: str) -> Any:
        """The first value of the first row, or None."""
        rows = self.db.sql(query).fetchall()
        return rows[0][0] if rows else None

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def drop(self, rows: SupportsInt, reason: str) -> None:
        if rows:
            self.dropped[reason] = self.dropped.get(reason, 0) + int(rows)

    def all_notes(self) -> tuple[str, ...]:
        dropped = (f"Dropped {plural(n, 'row')} {reason}." for reason, n in self.dropped.items())
        return (*self.notes, *dropped)


@contextmanager
def open_workspace(options: ReadOptions) -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory(prefix="nptas-") as folder:
        settings: dict[str, Any] = {"temp_directory": folder, "autoinstall_known_extensions": False}
        with duckdb.connect(config=settings) as db, ThreadPoolExecutor(1) as background:
            # DuckDB would take the calendar and the zone from the machine.
            db.execute("SET enable_progress_bar = false; SET Calendar = 'gregorian'")
            try:
                db.execute(f"SET TimeZone = {literal(options.timezone)}")
            except duckdb.Error:
                raise LogError(
                    f"{options.timezone!r} is not a time zone: give one such as Europe/Oslo"
                ) from None
            yield Workspace(db, Path(folder), background, options)


def literal(value: str | list[str] | dict[str, str]) -> str:
    """Text, or a list or struct of texts, as SQL."""
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{identifier(k)}: {literal(v)}" for k, v in value.items()) + "}"
    return "'" + value.replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def bad_row(place: str, fault: str, count: int = 1) -> LogError:
    these = "such rows" if count == 1 else f"the {count:,} rows like this"
    return LogError(f"{place}: {fault}. To leave out {these}, use --skip-bad-rows.")


def first_line(error: BaseException) -> str:
    """What a library's error says, without its advice on the library's own options."""
    return str(error).strip().split("\n")[0][:300]
