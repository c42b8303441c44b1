"""Writing a file so that a crash leaves either the old one or the new one."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from nptas.errors import NptasError

PathLike = str | os.PathLike[str]


def check_target(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> Path:
    """Refuse a path that cannot become a file, before any long work is done for it."""
    target = Path(path).expanduser().resolve()
    if target.exists() and not target.is_file():
        raise NptasError(f"cannot write {path}: it is not a plain file")
    if not target.parent.is_dir():
        raise NptasError(f"cannot write {path}: there is no folder {target.parent}")
    if any(given and Path(given).expanduser().resolve() == target for given in inputs):
        raise NptasError(f"will not write over {path}: it is one of the inputs")
    return target


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A temporary path to write to, which takes the place of `path` if the block succeeds."""
    target = check_target(path)
    draft = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.tmp")
    try:
        draft.touch(target.stat().st_mode if target.exists() else 0o666, exist_ok=False)
        yield draft
        _sync(draft, os.O_RDWR)
        draft.replace(target)
    except OSError as error:
        raise NptasError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        draft.unlink(missing_ok=True)
    with suppress(PermissionError):  # Windows cannot open a folder
        _sync(target.parent, os.O_RDONLY)


def _sync(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
