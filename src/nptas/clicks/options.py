"""What a user can say about a log. The docstrings are the command line's help."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Columns are given by name, or by number from 1. Those left out are found by their names."""

    preset: str | None = None
    """A published data set, with the paper's session rule: globo or adressa."""
    session: str | None = None
    """The column of session ids."""
    user: str | None = None
    """The column of visitor ids, whose clicks are cut into sessions."""
    item: str | None = None
    """The column of item ids."""
    time: str | None = None
    """The column of times."""
    dwell: str | None = None
    """The column of dwell times, in seconds."""
    context: Sequence[str] | None = None
    """A column to carry along, such as the device. Repeat for more."""
    event: Sequence[str] | None = None
    """Keep only this kind of event, such as view. Repeat for more."""
    event_column: str | None = None
    """The column that says what kind of event a row is."""
    idle: str = "30m"
    """The pause that ends a visitor's session."""
    time_format: str | None = None
    """day-first, month-first, year-first, s, ms, us, ns, excel, or such as "%d.%m.%Y %H:%M"."""
    timezone: str = "UTC"
    """The zone of times that name none, such as Europe/Oslo."""
    encoding: str | None = None
    """The encoding of CSV files that are not in UTF-8, UTF-16 or cp1252."""
    skip_bad_rows: bool = False
    """Count and skip rows that cannot be read, instead of stopping."""

    @property
    def date_order(self) -> str | None:
        """What `time_format` says of the catalogue too. A unit or a pattern is the log's own."""
        return self.time_format if self.time_format in ("day-first", "month-first") else None
