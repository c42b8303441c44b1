"""Runs a server in this process until it is told to stop."""

import asyncio
import gc
import logging
import math
import signal
import socket
import sys
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from granian.constants import HTTPModes, Interfaces
from granian.log import LogLevels
from granian.server.embed.asyncio import Server

from nptas.errors import NptasError
from nptas.serving.scheduling import group_answers
from nptas.serving.state.opening import Start, open_journal, open_state
from nptas.serving.state.replica import Replica, log
from nptas.serving.state.upkeep import Upkeep
from nptas.serving.web import management
from nptas.serving.web.gateway import VISITOR_METHODS, Gateway
from nptas.serving.web.guard import Guard
from nptas.serving.web.metrics import SAMPLE_SECONDS, Metrics
from nptas.serving.web.visitors import Visitors

_COLLECT_AFTER = 5000  # new objects: few enough that a collection is no pause
_CONNECTIONS = 4096
_DRAIN_SECONDS = 5.0


@dataclass(frozen=True, kw_only=True)
class Address:
    ip: str
    port: int

    @classmethod
    def free(cls, host: str, port: int) -> "Address":
        """Granian would share a port with a server that is already there, and half its traffic."""
        try:
            found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
            family, *_, place = min(found, key=lambda info: info[0] != socket.AF_INET)
            with socket.create_server((str(place[0]), port), family=family) as probe:
                return cls(ip=probe.getsockname()[0], port=probe.getsockname()[1])
        except (OSError, OverflowError, UnicodeError) as error:
            raise NptasError(f"cannot listen on {host}, port {port}: {error}") from error

    def __str__(self) -> str:
        return f"http://{f'[{self.ip}]' if ':' in self.ip else self.ip}:{self.port}"


@dataclass(frozen=True, kw_only=True)
class Options:
    address: Address
    guard: Guard
    new_share: float = 0.0
    snapshot_every: float = math.inf
    refit_every: float = math.inf
    simulation: Callable[[Address], Coroutine[Any, Any, None]] | None = None


def serve(place: Path | str, start: Start, options: Options, *, volatile: bool = False) -> None:
    """`place` is a state folder, or the URL of a Redis."""
    with closing(open_journal(place, volatile=volatile)) as journal:
        run(_serve(Replica(journal, open_state(journal, start)), options))


def run(main: Coroutine[Any, Any, None]) -> None:
    logging.basicConfig(format="%(message)s")
    log.setLevel(logging.INFO)
    # A thread that saves or rebuilds holds up requests for this long at a time.
    sys.setswitchinterval(0.001)
    if sys.platform == "win32":
        asyncio.run(main)
    else:
        import uvloop

        uvloop.run(main)


async def listen(
    app: Callable[..., Awaitable[None]],
    address: Address,
    greeting: str,
    has_background_work: Callable[[], bool] = lambda: False,
) -> None:
    """Answer requests until SIGINT or SIGTERM, and then those that are under way."""
    server = Server(
        app,
        address.ip,
        address.port,
        interface=Interfaces.ASGINL,
        http=HTTPModes.http1,
        websockets=False,
        backlog=_CONNECTIONS,
        log_level=LogLevels.error,
        log_dictconfig={"loggers": {}},  # to the root logger, and so to stderr
    )
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
    address = Address.free(address.ip, address.port)
    gc.collect()
    gc.freeze()  # or each full collection would walk all that has been loaded
    gc.set_threshold(_COLLECT_AFTER)
    serving = asyncio.create_task(server.serve())
    serving.add_done_callback(lambda _: stop.set())
    await asyncio.sleep(0.05)
    grouping = asyncio.create_task(group_answers(has_background_work))
    if not serving.done():
        log.info("%s at %s", greeting, address)
    await stop.wait()
    grouping.cancel()
    server.stop()  # type: ignore[no-untyped-call]
    with suppress(TimeoutError):
        await asyncio.wait_for(serving, _DRAIN_SECONDS)


async def _serve(replica: Replica, options: Options) -> None:
    visitors = Visitors(replica, options.new_share)
    upkeep = Upkeep(replica, options.snapshot_every, options.refit_every)
    app = management.create_app(visitors, upkeep, simulated=options.simulation is not None)
    jobs = [replica.run(), upkeep.run(), _sample(visitors.metrics)]
    if options.simulation is not None:
        jobs.append(options.simulation(options.address))
    clicks = int(replica.state.model.store.index.state["clicks"])
    greeting = f"Serving {replica.state.model.label} with {clicks:,} clicks"
    # If a job fails, the process ends: a restart from the journal is safer than going on.
    async with asyncio.TaskGroup() as group:
        tasks = list(map(group.create_task, jobs))
        await listen(
            Gateway(options.guard, visitors, app), options.address, greeting, upkeep.is_busy
        )
        for task in tasks[1:]:
            task.cancel()
        await upkeep.finish()
        tasks[0].cancel()


async def _sample(metrics: Metrics) -> None:
    while True:
        await asyncio.sleep(SAMPLE_SECONDS if len(metrics.history) >= SAMPLE_SECONDS else 1)
        metrics.sample(list(VISITOR_METHODS))
