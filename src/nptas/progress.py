"""How long jobs report their progress."""

from collections.abc import Callable

# Called with the task, the amount done, and the total if it is known.
Progress = Callable[[str, int, int | None], None]


def silent(task: str, done: int, total: int | None) -> None:
    pass
