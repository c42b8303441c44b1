"""The encoding of a text file."""

import charset_normalizer

from nptas.clicks.reading.files import File
from nptas.clicks.reading.workspace import Workspace
from nptas.errors import LogError


def encoding_of(work: Workspace, file: File, content: bytes) -> str:
    if work.options.encoding:
        return work.options.encoding
    # Ids are not prose, so the library gets next to nothing to judge by language.
    match = charset_normalizer.from_bytes(
        content, cp_isolation=["utf_8", "utf_16", "cp1252"], steps=1, chunk_size=1, threshold=99
    ).best()
    if match is None:
        raise not_text(file)
    if match.encoding == "cp1252":
        work.note("The text is not UTF-8: read it as cp1252 (see --encoding).")
    return match.encoding


def not_text(file: File) -> LogError:
    return LogError(
        f"{file.name} is not CSV, JSON Lines, Parquet or xlsx. Unpack it if it is an archive;"
        " if it is text, name its encoding with --encoding."
    )
