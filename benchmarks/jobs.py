"""Whole jobs, each in a process of its own, and how long commands take to start."""

import pickle
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from timing import K, in_own_process, in_turns, ratio, row, table, wall_seconds
from workloads import DAY, GLOBO_START, busy_hour, data_folder, globo, rsc15

import nptas
from nptas.evaluation.evaluate import evaluate_split
from nptas.models.registry import create
from nptas.study.periods import Period

TRIVIAL_KERNEL = """
import numba

@numba.njit(cache=True)
def add(first, second):
    return first + second

add(1, 2)
"""
FIRST_FOLD = Period(GLOBO_START, GLOBO_START + 3 * DAY, GLOBO_START + 4 * DAY)


def whole_jobs(rounds):
    table("All of Globo: seconds, and the process's peak memory", "Job", "Seconds", "MB")
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "log.pickle")
        log.write_bytes(pickle.dumps(globo()))
        jobs = {"read the Parquet file": (_read,)}
        for name in "nptas", "blend":
            file = Path(scratch, f"{name}.nptas")
            jobs[f"fit and save `{name}`"] = _fit, name, log, file
            jobs[f"load `{name}`"] = _load, file
            jobs[f"replay `{name}` live on days 5 to 16"] = _replay, name, log
        jobs["a tuning trial of `nptas` on fold 1"] = _trial, log
        for name in "gru4rec", "stamp", "srgnn":
            jobs[f"fit `{name}` for one epoch on fold 1"] = _epoch, name, log
        for name, job in jobs.items():
            runs = [in_own_process(*job) for _ in range(min(rounds, 1 if "fit" in name else 3))]
            row(name, f"{median(s for s, _ in runs):.2f}", f"{max(peak for _, peak in runs):,.0f}")


def start_up(rounds):
    table("Commands, with a warm cache", "Command", "Seconds", "Against one trivial kernel")
    with tempfile.TemporaryDirectory() as scratch:
        script = Path(scratch, "trivial.py")
        script.write_text(TRIVIAL_KERNEL)
        commands = {"one trivial Numba kernel": [script], "`nptas --help`": ["-m", "nptas", "-h"]}
        for log in rsc15().train, busy_hour().train, globo():
            file = Path(scratch, f"{len(log)}.nptas")
            nptas.Blend(examples=30_000).fit(log).save(file)
            arguments = ["-m", "nptas", "recommend", file, log.item_ids[-1]]
            commands[f"`nptas recommend`, {len(log):,} clicks"] = arguments
        measures = {name: partial(wall_seconds, _run, given) for name, given in commands.items()}
        in_turns(measures, 1)
        results = in_turns(measures, 2 * rounds)
    for name, seconds in results.items():
        row(name, f"{median(seconds):.2f}", ratio(seconds, results["one trivial Numba kernel"]))


def _run(arguments):
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def _warm(name, log=None):
    """Loads the kernels, which `start_up` times."""
    nptas.evaluate(create(name), nptas.simulate(500))
    return log and pickle.loads(log.read_bytes())


def _read():
    folder = data_folder() / "globo"
    nptas.read_clicks(folder / "hours", preset="globo")
    return wall_seconds(globo)


def _fit(name, log, file):
    return wall_seconds(lambda clicks: create(name).fit(clicks).save(file), _warm(name, log))


def _load(file):
    _warm("blend")
    return wall_seconds(nptas.load, file)


def _replay(name, log):
    period = Period(GLOBO_START, GLOBO_START + 4 * DAY, GLOBO_START + 16 * DAY, "live")
    split = period.split(_warm(name, log))
    return evaluate_split(create(name), split, K).results[0]["replay_seconds"]


def _trial(log):
    split = FIRST_FOLD.validation(GLOBO_START + 2 * DAY, 10_000).split(_warm("nptas", log))
    return wall_seconds(evaluate_split, nptas.NPTAS(), split, K)


def _epoch(name, log):
    return wall_seconds(create(name, epochs=1).fit, FIRST_FOLD.split(_warm(name, log)).train)
