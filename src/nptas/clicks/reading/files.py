"""From a path, folder or glob to the files that it names."""

import glob
import gzip
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import IO, NamedTuple, cast

from nptas.clicks.reading.workspace import Workspace, plural
from nptas.errors import LogError

_HEAD_BYTES = 1 << 16
_DATA_SUFFIXES = ".csv .tsv .tab .psv .txt .dat .log .inter .json .jsonl .ndjson .parquet .pq .xlsx"


class File(NamedTuple):
    name: str  # for messages
    path: Path
    gzipped: bool = False

    def open(self) -> IO[bytes]:
        return cast(IO[bytes], gzip.open(self.path)) if self.gzipped else self.path.open("rb")

    def read(self, size: int = -1) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def head(self) -> bytes:
        """The first lines. A cut at a line end, on an even byte, splits no character."""
        head = self.read(_HEAD_BYTES)
        end = max(head.rfind(b"\n"), head.rfind(b"\r"))
        return head[: end + end % 2] if len(head) == _HEAD_BYTES and end > 999 else head


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def list_files(work: Workspace, sources: Sequence[Path], but: Path | None = None) -> list[File]:
    """The files in order of name. `but` is left out of folders and globs."""
    paths = []
    for source in (source.expanduser() for source in sources):
        if source.exists() and not source.is_dir():
            paths.append(source)
            continue
        matches = [source] if source.is_dir() else glob.glob(str(source), recursive=True)  # noqa: PTH207
        if not matches:
            raise LogError(f"{source}: there is no such file or folder")
        found = {
            path
            for match in map(Path, matches)
            for path in (_data_files(work, match) if match.is_dir() else [match])
        }
        paths += sorted(path for path in found if not (but and but.exists() and but.samefile(path)))
    return [_as_file(work, path) for path in paths]


def _data_files(work: Workspace, folder: Path) -> list[Path]:
    taken: list[Path] = []
    others: list[Path] = []
    for path in sorted(folder.rglob("*")):
        # Such as .git, Spark's _SUCCESS and Excel's ~$ lock files.
        hidden = any(part[0] in "._~" for part in path.relative_to(folder).parts)
        if path.is_file() and not hidden:
            name = Path(path.name.lower().removesuffix(".gz"))
            rotated_or_bare = not name.suffix[1:2].isalpha()
            is_data = rotated_or_bare or name.suffix in _DATA_SUFFIXES.split()
            is_prose = name.stem in ("readme", "license", "licence")
            (taken if is_data and not is_prose else others).append(path)
    if others:
        names = ", ".join(path.name for path in others[:3]) + (", …" if others[3:] else "")
        work.note(f"Left out {plural(len(others), 'file')} of other kinds in {folder}: {names}.")
    return taken


def _as_file(work: Workspace, path: Path) -> File:
    name = str(path)
    if not path.is_file():  # a pipe can be read only once
        copy = work.new_file()
        with path.open("rb") as pipe, copy.open("wb") as stream:
            shutil.copyfileobj(pipe, stream)
        path = copy
    with path.open("rb") as start:
        return File(name, path, gzipped=start.read(2) == b"\x1f\x8b")
