"""Ways to time and to print. The machine may be noisy, so whatever is compared takes turns."""

import gc
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

import numpy as np

K = 20


def cpu_seconds(job, *arguments):
    began = time.process_time()
    job(*arguments)
    return time.process_time() - began


def wall_seconds(job, *arguments):
    began = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - began


def in_turns(measures, rounds):
    """Each named measure's results, one a round."""
    turns = [[measure() for measure in measures.values()] for _ in range(rounds)]
    return dict(zip(measures, map(np.array, zip(*turns, strict=True)), strict=True))


def ratio(first, second):
    """The median over rounds."""
    return f"{median(first / second):.1f}x"


def each_call(job, inputs, clock=time.perf_counter):
    """Microseconds for each input. Python's collector, which is not ours to time, is held off."""
    seconds = np.empty(len(inputs))
    gc.disable()
    for at, given in enumerate(inputs):
        began = clock()
        job(given)
        seconds[at] = clock() - began
    gc.enable()
    return 1e6 * seconds


def median_and_p99(micros):
    return "{:,.1f} / {:,.0f}".format(*np.percentile(micros, [50, 99]))


def in_own_process(job, *arguments):
    """The job's result, and the process's peak memory in MB."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, job, arguments).result()


def _with_peak(job, arguments):
    return job(*arguments), memory("VmHWM")


def memory(kind="VmRSS"):
    """In MB. Unlike `getrusage`, this does not count what the parent process had."""
    with Path("/proc/self/status").open() as status:
        return next(int(line.split()[1]) for line in status if line.startswith(kind)) * 1024 / 1e6


def table(title, *headers):
    print(f"\n{title}\n")
    row(*headers)
    row(*["---"] * len(headers))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
