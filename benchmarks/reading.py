"""Time Globo's 385 CSV files to a saved model, beside DuckDB's bare load and sort.

    NPTAS_DATA=FOLDER python benchmarks/reading.py [--rounds 5] [--scale 10]

Each run is a process of its own, timed after a warm-up on one small file. Runs are interleaved.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import duckdb

import nptas

FILES = 385
CLICK_COLUMNS = "session_id, click_article_id, click_timestamp"
CONTEXT_COLUMNS = (
    "click_deviceGroup, click_os, click_environment, click_country, click_region,"
    " click_referrer_type"
)


def bare(folder: Path, columns: str) -> None:
    query = f"SELECT {columns} FROM read_csv($1) ORDER BY click_timestamp"
    duckdb.connect().execute(query, [str(folder / "*.csv")]).fetchnumpy()


def fit(folder: Path) -> None:
    nptas.NPTAS().fit(nptas.read_clicks(folder, preset="globo")).save(folder.parent / "model.nptas")


JOBS = {
    "DuckDB, 3 columns": lambda folder: bare(folder, CLICK_COLUMNS),
    "DuckDB, the 9 that we read": lambda folder: bare(
        folder, f"{CLICK_COLUMNS}, {CONTEXT_COLUMNS}"
    ),
    "read_clicks": lambda folder: nptas.read_clicks(folder, preset="globo"),
    "read, fit and save": fit,
}


def write_files(globo: Path, folder: Path, copies: int = 1, files: int = FILES) -> Path:
    """Later copies are other sessions, each 17 days on."""
    folder.mkdir()
    db = duckdb.connect()
    db.execute("CREATE TABLE log AS FROM read_parquet($1)", [str(globo)])
    size = len(db.table("log")) // FILES + 1
    for copy in range(copies):
        for part in range(files):
            db.sql(
                f"SELECT * REPLACE (session_id + {copy * 10**14} AS session_id,"
                f" click_timestamp + {copy * 17 * 86_400_000} AS click_timestamp)"
                f" FROM log WHERE rowid >= {part * size} AND rowid < {(part + 1) * size}"
            ).write_csv(str(folder / f"clicks_hour_{copy * FILES + part:04}.csv"))
    return folder


def run_job(job: str, folder: Path) -> None:
    JOBS[job](folder.parent / "warm-up")
    wall, cpu = time.perf_counter(), time.process_time()
    JOBS[job](folder)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    kibibytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(json.dumps([wall, cpu, kibibytes / 2**20]))


def compare(runs: dict[str, tuple[str, Path]], rounds: int) -> None:
    """Medians, and the median ratio to the first run of the same round."""
    results: dict[str, list[list[float]]] = {name: [] for name in runs}
    for _ in range(rounds):
        for name, (job, folder) in runs.items():
            command = [sys.executable, __file__, "--job", job, str(folder)]
            results[name].append(json.loads(subprocess.check_output(command)))
    first = next(iter(results.values()))
    print(f"\n{'':28}{'seconds':>16}{'CPU seconds':>16}{'peak GiB':>16}")
    for name, rows in results.items():
        cells = (
            f"{median(row[n] for row in rows):.2f}"
            f" ({median(row[n] / base[n] for row, base in zip(rows, first, strict=True)):.2f}x)"
            for n in range(3)
        )
        print(f"{name:28}" + "".join(f"{cell:>16}" for cell in cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--scale", type=int, default=10, help="copies of the log; 1 to skip")
    parser.add_argument("--job", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.job:
        run_job(arguments.job[0], Path(arguments.job[1]))
        return
    if "NPTAS_DATA" not in os.environ:
        print("Skipped: NPTAS_DATA is not set.")
        return
    globo = Path(os.environ["NPTAS_DATA"]) / "globo" / "clicks.parquet"
    with tempfile.TemporaryDirectory() as scratch:
        write_files(globo, Path(scratch, "warm-up"), files=1)
        once = write_files(globo, Path(scratch, "once"))
        compare({job: (job, once) for job in JOBS}, arguments.rounds)
        if arguments.scale > 1:
            larger = write_files(globo, Path(scratch, "larger"), arguments.scale)
            job = "read, fit and save"
            runs = {"the log": (job, once), f"{arguments.scale} times the log": (job, larger)}
            compare(runs, min(arguments.rounds, 3))


if __name__ == "__main__":
    main()
