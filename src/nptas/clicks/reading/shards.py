"""Reading a log that may exceed memory, as several logs that each hold whole sessions.

The rows are sorted on disk by a hash of their session or visitor, then read back a range at a time.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from nptas.clicks.log import Clicks
from nptas.clicks.options import ReadOptions
from nptas.clicks.reading.logs import clicks_of, empty_log, find_parts
from nptas.clicks.reading.presets import globo_files, with_preset
from nptas.clicks.reading.rows import BATCH_ROWS, Rows, fetch_parts, roles_of
from nptas.clicks.reading.table import scan_files
from nptas.clicks.reading.workspace import Workspace, literal, open_workspace

SHARD_ROWS = 250_000
_BUCKETS = 1 << 16
# All that can differ between two spellings that the reader takes for one id, such as 7.0 and "7".
_MARKS = r"[Ee]\+\d\d|[^\pL1-9]"


def read_shards(
    path: str | Path, options: ReadOptions, note: Callable[[str], None], catalog: Path | None = None
) -> Iterator[Clicks]:
    """`note` gets the reader's notes at the end. A `catalog` among the files is skipped."""
    options, path = with_preset(options), Path(path)
    source = globo_files(path)[0] if options.preset == "globo" and path.is_dir() else path
    with open_workspace(options) as work:
        work.db.execute("SET memory_limit = '512MB'; SET threads = 2")
        found = find_parts(work, source, catalog)
        owner = "session" if "session" in found.columns else "user"
        spills, files = fetch_parts(found.parts, partial(_spill, work, owner))
        spilled = scan_files("read_parquet", spills)
        work.db.execute(
            f"CREATE TABLE firsts AS SELECT file, min(record) AS first FROM {spilled} GROUP BY file"
        )
        empty = True
        for begin, end in _bucket_ranges(work, spilled):
            raw = work.db.sql(
                f"SELECT * EXCLUDE (bucket, first) REPLACE (record - first AS record)"
                f" FROM {spilled} JOIN firsts USING (file)"
                f" WHERE bucket BETWEEN {begin} AND {end} ORDER BY file, record"
            ).to_arrow_table(BATCH_ROWS)
            with open_workspace(options) as own:
                own = replace(own, notes=work.notes, dropped=work.dropped)
                clicks = clicks_of(Rows(own, roles_of(found.parts), raw, files), found)
            if clicks is not None:
                empty = False
                yield clicks
        if empty:
            raise empty_log(work, source)
        for text in work.all_notes():
            note(text)


def _spill(work: Workspace, owner: str, query: str) -> Path:
    file = work.new_file()
    bucket = f"""(hash(regexp_replace("{owner}", '{_MARKS}', '', 'g')) % {_BUCKETS})::INTEGER"""
    numbered = f"SELECT *, row_number() OVER () AS record FROM ({query})"
    work.db.execute(
        f"COPY (SELECT *, {bucket} AS bucket FROM ({numbered}) ORDER BY bucket)"
        f" TO {literal(str(file))} (FORMAT parquet)"
    )
    return file


def _bucket_ranges(work: Workspace, spilled: str) -> list[tuple[int, int]]:
    buckets, rows = work.arrays(f"SELECT bucket, count(*) FROM {spilled} GROUP BY 1 ORDER BY 1")
    shard = (np.cumsum(rows) - rows) // SHARD_ROWS
    runs = np.split(buckets, np.flatnonzero(np.diff(shard)) + 1)
    return [(int(run[0]), int(run[-1])) for run in runs if len(run)]
