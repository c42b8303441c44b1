"""The options of every command that reads a click log."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import Group, Parameter

from nptas.cli.output import note
from nptas.clicks.options import ReadOptions
from nptas.clicks.reader import read_catalog, read_clicks

if TYPE_CHECKING:
    from nptas.clicks.log import Clicks


@Parameter(name="*", negative="", group=Group("Reading the log", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class LogOptions(ReadOptions):
    catalog: Path | None = None
    """A file of the items' titles, categories and publish times."""
    catalog_item: str | None = None
    """The catalogue's column of item ids."""
    catalog_title: str | None = None
    """The catalogue's column of titles."""
    catalog_category: Sequence[str] | None = None
    """A column of categories in the catalogue. Repeat for more."""
    catalog_published: str | None = None
    """The catalogue's column of publish times."""
    catalog_time_format: str | None = None
    """As --time-format, for the publish times."""

    def read(self, path: Path | str) -> "Clicks":
        """Read the log, and print the reader's notes to stderr."""
        options = {field.name: getattr(self, field.name) for field in fields(ReadOptions)}
        clicks = read_clicks(path, catalog=self._catalog(), **options)
        for text in clicks.notes:
            note(text)
        return clicks

    def _catalog(self) -> object:
        columns = self.catalog_item, self.catalog_title, self.catalog_category
        if self.catalog is None or not any(
            [*columns, self.catalog_published, self.catalog_time_format]
        ):
            return self.catalog
        return read_catalog(
            self.catalog,
            item=self.catalog_item,
            title=self.catalog_title,
            categories=self.catalog_category,
            published=self.catalog_published,
            time_format=self.catalog_time_format or self.date_order,
            timezone=self.timezone,
            encoding=self.encoding,
            skip_bad_rows=self.skip_bad_rows,
        )
