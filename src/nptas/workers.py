"""Running independent tasks on shared data, in this process or on a Ray cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


class Workers(Protocol):
    def map(self, work: Callable[[Any, Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """`work(shared, task)` for each task, in order. Tasks are taken as they are needed."""


class _ThisProcess:
    def __init__(self, shared: object) -> None:
        self._shared = shared

    def map(self, work: Callable[[Any, Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        return (work(self._shared, task) for task in tasks)


@contextmanager
def open_workers(shared: object, ray_address: str | None = None) -> Iterator[Workers]:
    if ray_address is None:
        yield _ThisProcess(shared)
        return
    from nptas.cluster import open_cluster

    with open_cluster(shared, ray_address) as cluster:
        yield cluster
