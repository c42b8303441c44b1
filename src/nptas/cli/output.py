"""Results go to stdout; notes, progress and errors to stderr. Users' text is never markup."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Annotated, NoReturn

import msgspec
from cyclopts import Parameter

JsonFlag = Annotated[bool, Parameter(name="--json", negative="", help="Print one JSON object.")]

# An id or title could otherwise send escape sequences to the terminal.
_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if code != 10}


def printable(text: object) -> str:
    return str(text).translate(_CONTROLS)


def say(text: str = "") -> None:
    print(printable(text))


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def fail(message: str) -> NoReturn:
    note(f"error: {message}")
    sys.exit(1)


def print_json(result: object) -> None:
    print(json.dumps(msgspec.json.decode(msgspec.json.encode(result))))  # ASCII suits any stdout


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]], align: str = "") -> None:
    """`align` has an "r" for each column to set flush right, such as "lrr"."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, show_header=any(headers), pad_edge=False)
    for header, side in zip(headers, align.ljust(len(headers)), strict=True):
        table.add_column(header, justify="right" if side == "r" else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(printable, row))
    # A pipe has no width to fit.
    width = None if sys.stdout.isatty() else 200
    Console(markup=False, emoji=False, highlight=False, width=width).print(table)
