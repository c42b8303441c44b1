"""A progress bar on stderr, shown only on a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from nptas.cli.output import printable
from nptas.progress import Progress, silent


@contextmanager
def progress_bar(first_task: str) -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.TaskProgressColumn(),
        rich.TimeElapsedColumn(),
    )
    console = Console(stderr=True, markup=False, highlight=False)
    with rich.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        current, handle = first_task, bar.add_task(printable(first_task), total=None)

        def report(task: str, done: int, total: int | None) -> None:
            nonlocal current, handle
            if task != current:
                bar.remove_task(handle)
                current, handle = task, bar.add_task(printable(task), total=total)
            bar.update(handle, completed=done, total=total)

        yield report
