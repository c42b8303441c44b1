"""Published data sets whose files and columns are known."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from nptas.clicks.options import ReadOptions
from nptas.errors import LogError

_COLUMNS = {
    "globo": {"session": "session_id", "item": "click_article_id", "time": "click_timestamp"},
    "adressa": {"user": "userId", "item": "id", "time": "time"},
}
_GLOBO_FOLDERS = ".", "clicks", "clicks/clicks"  # Kaggle's archive nests it twice


def with_preset(options: ReadOptions) -> ReadOptions:
    """The options with the preset's columns, where the user has named none."""
    if options.preset is None:
        return options
    preset = options.preset.lower()
    if preset not in _COLUMNS:
        raise LogError(f"There is no preset {options.preset!r}: choose {' or '.join(_COLUMNS)}")
    columns: dict[str, Any] = {
        role: getattr(options, role) or name for role, name in _COLUMNS[preset].items()
    }
    if options.session or options.user:
        columns |= {"session": options.session, "user": options.user}
    return replace(options, preset=preset, **columns)


def globo_files(path: Path) -> tuple[list[Path], Path | None]:
    """The click files at or below `path`, and the catalogue that came with them."""
    top = path
    while top.absolute().name == "clicks":
        top = top.absolute().parent
    catalog = top / "articles_metadata.csv"
    hours = (sorted((path / folder).glob("clicks_hour_*.csv*")) for folder in _GLOBO_FOLDERS)
    files = next(filter(None, hours), None) or list(path.glob("clicks.parquet")) or [path]
    return files, catalog if catalog.is_file() else None
