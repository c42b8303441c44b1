"""The parts of a report, and writing them as HTML, CSV and SVG."""

import base64
import math
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from nptas.files import PathLike, replacing
from nptas.study.scores import Estimate
from nptas.tables import write_table


class Shown(NamedTuple):
    """A cell that the page spells in its own way."""

    value: Any
    text: str
    style: str = ""


Cell = str | int | float | Estimate | Shown | None


@dataclass(frozen=True)
class Table:
    name: str  # of its file
    caption: str
    headers: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    folded: bool = False  # the numbers behind a figure

    def columns(self) -> dict[str, list[Any]]:
        """Plain values. An estimate takes three columns."""
        columns: dict[str, list[Any]] = {}
        for at, header in enumerate(self.headers):
            cells = [row[at] for row in self.rows]
            columns[header] = list(map(_plain, cells))
            if any(isinstance(cell, Estimate) for cell in cells):
                for end in "low", "high":
                    columns[f"{header} {end}"] = [getattr(cell, end, None) for cell in cells]
        return columns


@dataclass(frozen=True)
class Figure:
    name: str
    caption: str
    svg: bytes

    @property
    def url(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg).decode()}"


@dataclass(frozen=True)
class Section:
    title: str
    parts: Sequence[str | Table | Figure]  # text is a paragraph


@dataclass(frozen=True)
class Page:
    title: str
    introduction: Sequence[str]
    sections: Sequence[Section]

    def write(self, path: PathLike) -> None:
        pages = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
        pages.filters["shown"] = shown
        template = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
        with replacing(path) as draft:
            draft.write_text(pages.from_string(template).render(page=self), encoding="utf-8")

    def write_parts(self, folder: Path) -> None:
        """Each table to `tables/` and each figure to `figures/`."""
        for kind in "tables", "figures":
            (folder / kind).mkdir(exist_ok=True)
        for part in (part for section in self.sections for part in section.parts):
            if isinstance(part, Table):
                write_table(folder / "tables" / f"{part.name}.csv", part.columns())
            elif isinstance(part, Figure):
                with replacing(folder / "figures" / f"{part.name}.svg") as draft:
                    draft.write_bytes(part.svg)


def shown(cell: Cell) -> Shown:
    if isinstance(cell, Shown):
        return cell
    if isinstance(cell, str):
        return Shown(cell, cell, "text")
    if _plain(cell) is None:
        return Shown(None, "–")
    if isinstance(cell, Estimate):
        return Shown(cell.value, str(cell))
    return Shown(cell, f"{cell:.4f}" if isinstance(cell, float) else f"{cell:,}")


def rounded(value: float, spec: str) -> Shown:
    return Shown(value, format(value, spec))


def _plain(cell: Cell) -> Any:
    value = cell.value if isinstance(cell, Estimate | Shown) else cell
    return None if isinstance(value, float) and math.isnan(value) else value
