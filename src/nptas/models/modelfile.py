"""The model file: a NumPy .npz archive without pickle. docs/model-files.md has the format."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any, NamedTuple

import msgspec
import numpy as np

from nptas.clicks.catalog import Item
from nptas.errors import ModelFileError
from nptas.files import PathLike, replacing
from nptas.index.batches import Columns, Names, bounds_of
from nptas.index.jit import Rows
from nptas.index.live import Contents
from nptas.index.names import ERASED
from nptas.models.holdings import Holdings

FORMAT = 1

_CLOCK = ("now", "pace", "opened", "last_opening", "rival", "votes", "waiting")
_COLUMNS = {"item": "<i4", "context": "<i4", "time": "<f8", "dwell": "<f4", "lead": "<f4"}
_WEIGHTS = "weights/"


class Snapshot(NamedTuple):
    """All that a model is: its kind, parameters, learned weights and clicks."""

    model: str
    given: Mapping[str, Any]
    params: Mapping[str, Any]
    weights: Mapping[str, Rows]
    holdings: Holdings


def write(path: PathLike, snapshot: Snapshot) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        write_to(file, snapshot)


def write_to(file: IO[bytes], snapshot: Snapshot) -> None:
    held = snapshot.holdings
    names, bounds, columns, clock = held.contents
    header = {
        "format": FORMAT,
        "model": snapshot.model,
        "given": snapshot.given,
        "params": snapshot.params,
        "has_dwell_column": held.has_dwell_column,
        "clock": dict(zip(_CLOCK, clock, strict=True)),
    }
    arrays = {
        "header": _bytes(json.dumps(header).encode()),
        "item_ids": _bytes(json.dumps(held.item_ids).encode()),
        "contexts": _bytes(json.dumps(held.contexts).encode()),
        "catalog": _bytes(msgspec.json.encode(held.catalog)),
        "session_names": names.text,
        "session_name_lengths": np.diff(names.bounds).astype("<u4"),
        "session_lengths": np.diff(bounds).astype("<u4"),
        **{name: getattr(columns, name).astype(t, copy=False) for name, t in _COLUMNS.items()},
        **{_WEIGHTS + name: array for name, array in snapshot.weights.items()},
    }
    np.savez(file, allow_pickle=False, **arrays)


def read(path: PathLike) -> Snapshot:
    try:
        file = Path(path).expanduser().open("rb")
    except OSError as error:
        raise ModelFileError(f"cannot open model file {path}: {error.strerror}") from error
    with file:
        return read_from(file, path)


def read_from(file: IO[bytes], path: PathLike) -> Snapshot:
    """`path` names the file in errors."""
    try:
        with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            header = json.loads(archive["header"].tobytes())
            if header["format"] > FORMAT:
                raise ModelFileError(
                    f"{path} is from a newer release of nptas (format {header['format']}; this one"
                    f" reads up to {FORMAT}). Upgrade nptas to open it."
                )
            return _parse(header, archive)
    except ModelFileError:
        raise
    except (zipfile.BadZipFile, zlib.error, *_MALFORMED) as error:
        raise damaged(path, error) from error


_MALFORMED = (ArithmeticError, EOFError, LookupError, OSError, RuntimeError, TypeError, ValueError)


def damaged(path: PathLike, cause: Exception) -> ModelFileError:
    return ModelFileError(f"{path} is damaged, or is not an nptas model file ({cause})")


def _parse(header: dict[str, Any], archive: Mapping[str, Rows]) -> Snapshot:
    names = Names(archive["session_names"], bounds_of(archive["session_name_lengths"]))
    columns = Columns(*(archive[name].astype(t, copy=False) for name, t in _COLUMNS.items()))
    contents = Contents(
        names,
        bounds_of(archive["session_lengths"]),
        columns._replace(dwell=columns.dwell.astype(np.float64)),
        tuple(float(header["clock"][name]) for name in _CLOCK),
    )
    held = Holdings(
        contents,
        msgspec.convert(json.loads(archive["item_ids"].tobytes()), list[str]),
        msgspec.convert(json.loads(archive["contexts"].tobytes()), list[Mapping[str, str]]),
        msgspec.json.decode(archive["catalog"].tobytes(), type=dict[str, Item]),
        bool(header["has_dwell_column"]),
    )
    _check(held)
    weights = {n.removeprefix(_WEIGHTS): archive[n] for n in archive if n.startswith(_WEIGHTS)}
    return Snapshot(header["model"], dict(header["given"]), dict(header["params"]), weights, held)


def _check(held: Holdings) -> None:
    """The kernels trust their input, so nothing that points outside an array may reach them."""
    names, bounds, columns, clock = held.contents
    sound = (
        all(column.shape == (bounds[-1],) for column in columns)
        and names.text.dtype == np.uint8
        and names.text.shape == (names.bounds[-1],)
        and not (names.text == ERASED).any()
        and len(names.bounds) == len(bounds)
        and (np.diff(bounds) > 0).all()
        and (np.diff(names.bounds) > 0).all()
        and ((columns.item >= 0) & (columns.item < len(held.item_ids))).all()
        and ((columns.context >= 0) & (columns.context < len(held.contexts))).all()
        and not np.isinf(columns.dwell).any()
        and all(np.isfinite(values).all() for values in (columns.time, columns.lead, clock))
    )
    if not sound:
        raise ValueError("its parts do not agree")


def _bytes(text: bytes) -> Rows:
    return np.frombuffer(text, np.uint8)
