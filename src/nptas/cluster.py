"""Workers on a Ray cluster. Ray itself runs a task again if its worker or node dies."""

import logging
import pickle
import socket
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

from nptas.errors import NptasError, require_extra
from nptas.workers import Result, Task

_TASKS_AHEAD_A_CORE = 4


class Cluster:
    def __init__(self, shared: object) -> None:
        import ray

        # As bytes, since Ray would hand out read-only arrays, for which the kernels are not built.
        self._shared = ray.put(pickle.dumps(shared))
        self._remote = ray.remote(_call)
        self._ahead = _TASKS_AHEAD_A_CORE * max(1, int(ray.cluster_resources().get("CPU", 0)))

    def map(self, work: Callable[[Any, Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        running: deque[Any] = deque()
        for task in tasks:
            # Inside a list a reference stays one, so a process fetches the data only once.
            running.append(self._remote.remote([self._shared], work, task))
            if len(running) >= self._ahead:
                yield _result(running.popleft())
        yield from map(_result, running)


@contextmanager
def open_cluster(shared: object, address: str) -> Iterator[Cluster]:
    require_extra("cluster", "--ray", "ray")
    import ray

    try:
        if address != "auto":
            _knock(address)
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        raise NptasError(f"cannot join a Ray cluster at {address}: {error}") from error
    try:
        yield Cluster(shared)
    finally:
        ray.shutdown()


def _knock(address: str) -> None:
    """Ray would go on trying a wrong address for minutes."""
    parts = urlsplit(f"//{address}")
    if not (parts.hostname and parts.port):
        raise ValueError("give HOST:PORT or auto")
    socket.create_connection((parts.hostname, parts.port), timeout=10).close()


def _call(shared: list[Any], work: Any, task: Any) -> Any:
    return work(_fetch(shared[0]), task)


@lru_cache(maxsize=1)
def _fetch(reference: Any) -> Any:
    import ray

    return pickle.loads(ray.get(reference))


def _result(reference: Any) -> Any:
    import ray

    try:
        return ray.get(reference)
    except ray.exceptions.RayError as error:
        if isinstance(cause := getattr(error, "cause", None), NptasError):
            raise cause from None
        reason = str(error).strip().splitlines()[-1]
        raise NptasError(
            f"the Ray cluster failed: {reason} (each node needs this release of nptas)"
        ) from error
