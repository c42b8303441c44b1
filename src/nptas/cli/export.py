"""`nptas export`"""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from nptas.cli.output import JsonFlag, print_json, say
from nptas.errors import NptasError
from nptas.files import check_target


def run(
    state: str,
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    catalog: Path | None = None,
    json: JsonFlag = False,
) -> None:
    """Write a server's clicks as a log, or all that it holds as a model file. It may be running.

    Parameters
    ----------
    state
        The server's state folder, or the URL of its Redis.
    output
        A .csv or .parquet file for `evaluate` and `tune`, or a .nptas file as a backup.
    catalog
        A .csv or .parquet file for the items' titles, categories and publish times.
    """
    from nptas.serving.state import export
    from nptas.serving.state.machine import recover
    from nptas.serving.state.opening import open_journal
    from nptas.tables import check_table_path

    place = state if "://" in state else Path(state).expanduser()
    if output.suffix.lower() not in (".csv", ".parquet", ".nptas"):
        raise NptasError(f"cannot tell how to write {output}: end it in .csv, .parquet or .nptas")
    check_target(output, inputs=[catalog, Path(place) / "snapshot.nptas"])
    if catalog is not None:
        check_table_path(catalog)
    with closing(open_journal(place, read_only=True)) as journal:
        capture = recover(journal).capture()
    (export.write_model if output.suffix.lower() == ".nptas" else export.write_log)(output, capture)
    if catalog is not None:
        export.write_catalog(catalog, capture)
    bounds = capture.holdings.contents.bounds
    clicks, sessions = int(bounds[-1]), len(bounds) - 1
    if json:
        print_json({"file": str(output), "clicks": clicks, "sessions": sessions})
    else:
        say(f"Wrote {clicks:,} clicks in {sessions:,} sessions to {output}.")
