"""Replays Globo's clicks against `nptas serve` with wrk. Needs Linux, two cores and NPTAS_DATA.

    python benchmarks/serving.py rate      # requests a second, in turns with empty routes
    python benchmarks/serving.py latency   # at half that rate, with snapshots and a refit
    python benchmarks/serving.py memory    # with and without retention

The server has one core, its background work included, and wrk another. All is on loopback.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import httpx
from cyclopts import App

import nptas
from nptas.models.registry import DEFAULT_MODEL, create

HISTORY = 2_000_000  # clicks that the model starts with; the later ones are replayed
MOST_A_SECOND = 15_000
SERVER_CORE, WRK_CORE = (str(pick(os.sched_getaffinity(0))) for pick in (min, max))

app = App(help=__doc__)


class Run(NamedTuple):
    rate: float
    cpu: float  # the server's, in microseconds a request
    p50: float
    p99: float


class Server:
    def __init__(self, pid: int, url: str) -> None:
        self.pid, self.url = pid, url
        self.http = httpx.Client(base_url=url, timeout=600, trust_env=False)

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self) -> float:
        pages = int(Path(f"/proc/{self.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6

    def metric(self, name: str) -> float:
        found = re.search(rf"^nptas_{re.escape(name)} (\S+)", self.http.get("/metrics").text, re.M)
        return float(found[1]) if found else 0


class Bench(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        source = Path(os.environ["NPTAS_DATA"], "globo", "clicks.parquet")
        self.log = nptas.read_clicks(source, preset="globo")
        self._replayed = 0

    def serve_history(self, model: str, *options: str) -> Server:
        """The history ends now, as the replayed clicks are stamped with the server's time."""
        history = self.log.take(slice(0, HISTORY))
        history = replace(history, time=history.time + time.time() - history.time[-1])
        create(model).fit(history).save(self.folder / "model.nptas")
        return self.serve(str(self.folder / "model.nptas"), *options)

    def serve(self, *options: str) -> Server:
        state = tempfile.mkdtemp(dir=self.folder)
        return self.start("-m", "nptas", "serve", "--port", "0", "--state", state, *options)

    def start(self, *arguments: str) -> Server:
        return self.enter_context(_running(arguments))

    def wrk(self, server: Server, route: str, seconds: int, rate: float | None = None) -> Run:
        """As fast as 64 connections can, or at a given rate."""
        connections, pause = (64, 0) if rate is None else (512, 1000 * 512 / rate)
        command = ["taskset", "-c", WRK_CORE, "wrk", "-t1", f"-c{connections}", f"-d{seconds}s"]
        command += ["--timeout", "10s", "-s", str(Path(__file__).with_suffix(".lua")), server.url]
        command += ["--", self._next_clicks(int(seconds * (rate or MOST_A_SECOND))), route]
        before = server.cpu_seconds()
        output = subprocess.check_output([*command, str(pause)], text=True)
        requests, duration, p50, p99, errors = map(float, output.splitlines()[-1].split())
        cpu = 1e6 * (server.cpu_seconds() - before) / requests
        if not route.startswith("/"):
            errors += server.metric('clicks_total{outcome="refused"}')
            self._replayed += int(requests) // (2 if route == "posts" else 1) + connections
        if errors:
            sys.exit(f"{errors:.0f} requests failed")
        return Run(requests / duration, cpu, p50, p99)

    def _next_clicks(self, count: int) -> str:
        log, lines = self.log, []
        for number in range(self._replayed, self._replayed + count + 1000):
            lap, row = divmod(number, len(log) - HISTORY)
            session, item = log.session[HISTORY + row], log.item[HISTORY + row]
            lines.append(f"{lap}-{session:016} {log.item_ids[item]}\n")
        (self.folder / "clicks.txt").write_text("".join(lines))
        return str(self.folder / "clicks.txt")


@contextmanager
def _running(arguments: tuple[str, ...]) -> Iterator[Server]:
    command = ["taskset", "-c", SERVER_CORE, sys.executable, *arguments]
    environment = {name: v for name, v in os.environ.items() if not name.startswith("NPTAS_")}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            for line in process.stderr or ():
                if found := re.search(r" at (http://\S+)$", line):
                    yield Server(process.pid, found[1])
                    return
                print(line, end="", file=sys.stderr)
            sys.exit("the server did not start")
        finally:
            process.kill()


@app.command
def rate(model: str = DEFAULT_MODEL, rounds: int = 5, seconds: int = 3) -> None:
    """Median rates, and median ratios to the empty Litestar route of the same round."""
    with Bench() as bench:
        server, empty = bench.serve_history(model), bench.start(__file__, "empty")
        routes = {
            "empty route, Litestar": (empty, "/empty"),
            "empty route, bare ASGI": (empty, "/bare"),
            "record and recommend in one GET": (server, "serenade"),
            "POST clicks and POST recommend": (server, "posts"),
        }
        runs = [[bench.wrk(*route, seconds) for route in routes.values()] for _ in range(rounds)]
    print(f"{model:34}requests/s  of empty  CPU µs/request  of empty, by CPU")
    for at, name in enumerate(routes):
        speed, cpu = median(turn[at].rate for turn in runs), median(turn[at].cpu for turn in runs)
        share = median(turn[at].rate / turn[0].rate for turn in runs)
        by_cpu = median(turn[0].cpu / turn[at].cpu for turn in runs)
        print(f"{name:34}{speed:10,.0f}{share:10.0%}{cpu:16.0f}{by_cpu:18.0%}")


@app.command
def latency(model: str = DEFAULT_MODEL, seconds: int = 20) -> None:
    """At half the top rate: undisturbed, with a snapshot, and throughout a refit and its swap."""

    def show(name: str, runs: list[Run]) -> None:
        for run in runs:
            print(f"{name:24}{run.rate:7,.0f}/s   median {run.p50:5.1f} ms   p99 {run.p99:5.1f} ms")

    def meanwhile(method: str, path: str) -> list[Run]:
        def ask() -> None:
            time.sleep(seconds / 4)
            server.http.request(method, path).raise_for_status()

        with ThreadPoolExecutor(1) as pool:
            job, runs = pool.submit(ask), []
            while not job.done() and len(runs) < 10:
                runs.append(bench.wrk(server, "serenade", seconds, half))
            job.result()
        return runs

    with Bench() as bench:
        server, empty = bench.serve_history(model), bench.start(__file__, "empty")
        half = median(bench.wrk(server, "serenade", 3).rate for _ in range(3)) / 2
        show("empty route", [bench.wrk(empty, "/empty", seconds // 2, half)])
        show("undisturbed", [bench.wrk(server, "serenade", seconds, half)])
        show("with a snapshot", meanwhile("DELETE", "/v1/sessions/nobody"))
        show("during a refit", meanwhile("POST", "/v1/refit"))


@app.command
def memory(model: str = DEFAULT_MODEL, retention: str = "2d") -> None:
    """Resident memory while Globo's clicks come in twice over, with their own times."""
    with Bench() as bench:
        servers = [
            bench.serve("--model", model, "--set", f"retention={kept}", "--refit-every", "never")
            for kept in ("none", retention)
        ]
        print(f"clicks sent   held, MB: no retention   retention {retention}")
        step, size = 10_000, len(bench.log) // 10_000 * 10_000
        span = bench.log.time[size - 1] - bench.log.time[0]
        for sent in range(0, 2 * size, step):
            lap, begin = divmod(sent, size)
            body = [
                {"session": f"{lap}{session}", "item": item, "time": when + lap * span}
                for session, item, when, *_ in bench.log.take(slice(begin, begin + step))
            ]
            if sent % 500_000 == 250_000:  # between two snapshots
                sizes = (f"{s.metric('index_clicks'):14,.0f}{s.megabytes():6.0f}" for s in servers)
                print(f"{sent:11,}", *sizes)
            for server in servers:
                server.http.post("/v1/clicks", json=body).raise_for_status()


@app.command(show=False)
def empty() -> None:
    """Routes that do nothing, on the same Granian, event loop and settings."""
    from litestar import Litestar, get

    from nptas.serving.server import Address, listen, run

    @get("/empty")
    async def nothing() -> None:
        return None

    litestar: Any = Litestar([nothing], logging_config=None)

    async def route(scope: Any, receive: Any, send: Any) -> None:
        if scope["path"] == "/empty":
            await litestar(scope, receive, send)
        else:
            await send({"type": "http.response.start", "status": 200, "headers": []})
            await send({"type": "http.response.body", "body": b""})

    run(listen(route, Address.free("127.0.0.1", 0), "Empty routes"))


if __name__ == "__main__":
    app()
