"""Reading click logs and catalogues. DuckDB and NumPy are imported only when a read happens."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nptas.clicks.catalog import Catalog, Item
from nptas.clicks.ids import id_text
from nptas.clicks.options import ReadOptions
from nptas.clicks.times import parse_duration

if TYPE_CHECKING:
    from nptas.clicks.log import Clicks

ColumnName = str | int | None
Several = str | int | Iterable[str | int] | None


def read_clicks(
    source: Any,
    *,
    preset: str | None = None,
    catalog: Any = None,
    session: ColumnName = None,
    user: ColumnName = None,
    item: ColumnName = None,
    time: ColumnName = None,
    dwell: ColumnName = None,
    context: Several = None,
    event: Several = None,
    event_column: ColumnName = None,
    idle: str | float | timedelta = "30m",
    time_format: str | None = None,
    timezone: str = "UTC",
    encoding: str | None = None,
    skip_bad_rows: bool = False,
) -> "Clicks":
    """Read a click log. The result's `notes` say what was taken, assumed and dropped.

    `source` is a file, folder or glob (or a list of them), a pandas, Polars or Arrow table, or a
    dict of columns. `catalog` is any of those too, or what `read_catalog` returns. Columns are
    found by their usual names, or given by name or by number from 1. `ReadOptions` describes
    the other arguments. Raises `LogError`.
    """
    from nptas.clicks.reading.files import is_path
    from nptas.clicks.reading.logs import read_log
    from nptas.clicks.reading.presets import globo_files, with_preset
    from nptas.clicks.reading.workspace import open_workspace

    options = ReadOptions(
        preset=preset,
        session=_text(session),
        user=_text(user),
        item=_text(item),
        time=_text(time),
        dwell=_text(dwell),
        context=_texts(context),
        event=_texts(event),
        event_column=_text(event_column),
        idle=str(parse_duration(idle)),
        time_format=time_format,
        timezone=timezone,
        encoding=encoding,
        skip_bad_rows=skip_bad_rows,
    )
    options = with_preset(options)
    if options.preset == "globo" and is_path(source) and Path(source).is_dir():
        source, downloaded_catalog = globo_files(Path(source))
        catalog = downloaded_catalog if catalog is None else catalog
    with open_workspace(options) as work:
        clicks = read_log(work, source, Path(catalog) if is_path(catalog) else None)
    if catalog is None:
        return clicks
    items, notes = _read_catalog(catalog, replace(options, time_format=options.date_order))
    if unlisted := sum(item not in items for item in clicks.item_ids):
        notes += (f"The catalogue lacks {unlisted:,} of the {len(clicks.item_ids):,} items.",)
    return replace(clicks, catalog=items, notes=clicks.notes + notes)


def read_catalog(
    source: Any,
    *,
    item: ColumnName = None,
    title: ColumnName = None,
    categories: Several = None,
    published: ColumnName = None,
    time_format: str | None = None,
    timezone: str = "UTC",
    encoding: str | None = None,
    skip_bad_rows: bool = False,
) -> Catalog:
    """Read items' titles, categories and publish times, from a file or a table."""
    options = ReadOptions(
        time_format=time_format, timezone=timezone, encoding=encoding, skip_bad_rows=skip_bad_rows
    )
    columns = _text(item), _text(title), _texts(categories) or (), _text(published)
    return _read_catalog(source, options, columns)[0]


def _read_catalog(
    source: Any, options: ReadOptions, columns: tuple[Any, ...] = (None, None, (), None)
) -> tuple[Catalog, tuple[str, ...]]:
    from nptas.clicks.reading.catalogs import read_items
    from nptas.clicks.reading.workspace import open_workspace

    if isinstance(source, Mapping) and all(isinstance(entry, Item) for entry in source.values()):
        items = {id_text(key): entry for key, entry in source.items()}
        return items, getattr(source, "notes", ())
    with open_workspace(options) as work:
        noted = _NotedCatalog(read_items(work, source, *columns))
        noted.notes = work.all_notes()
    return noted, noted.notes


class _NotedCatalog(dict[str, Item]):
    notes: tuple[str, ...] = ()


def _text(name: ColumnName) -> str | None:
    return None if name is None else str(name)


def _texts(names: Several) -> tuple[str, ...] | None:
    if names is None:
        return None
    return (str(names),) if isinstance(names, str | int) else tuple(map(str, names))
