"""The parameter file: TOML with one table a model. docs/tuning.md has the format."""

import json
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from nptas.errors import NptasError
from nptas.files import PathLike, replacing

FORMAT = 1


def read(path: PathLike) -> dict[str, dict[str, Any]]:
    """Parameters by model name."""
    try:
        tables = tomllib.loads(Path(path).expanduser().read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise NptasError(f"cannot open parameter file {path}: {error.strerror}") from error
    except ValueError as error:
        raise NptasError(f"{path} is not a TOML file of parameters: {error}") from error
    if tables.pop("format", FORMAT) != FORMAT:
        raise NptasError(f"{path} is from a newer release of nptas. Upgrade nptas to open it.")
    if not tables or not all(isinstance(table, dict) for table in tables.values()):
        raise NptasError(f"{path}: put parameters under their model's name, such as [nptas]")
    return {
        model.lower(): {name.lower().replace("-", "_"): value for name, value in table.items()}
        for model, table in tables.items()
    }


def write(path: PathLike, model: str, params: Mapping[str, Any], comments: Iterable[str]) -> None:
    lines = [f"# {comment}" for comment in comments]
    lines += [f"format = {FORMAT}", "", f"[{model}]"]
    lines += [f"{name} = {_toml(value)}" for name, value in params.items()]
    with replacing(path) as draft:
        draft.write_text("\n".join([*lines, ""]), encoding="utf-8")


def _toml(value: Any) -> str:
    if isinstance(value, float):
        return repr(value)  # unlike JSON, TOML has inf
    return json.dumps("none" if value is None else value)
