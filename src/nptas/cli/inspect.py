"""`nptas inspect`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from nptas.cli.log_options import LogOptions
from nptas.cli.output import JsonFlag, print_json, print_table, say
from nptas.clicks.times import format_duration

if TYPE_CHECKING:
    from nptas.clicks.summary import Summary


def run(log: str, /, *, options: LogOptions | None = None, json: JsonFlag = False) -> None:
    """Show how a click log is read, and what is odd about it.

    Parameters
    ----------
    log
        A file, folder or quoted glob: CSV, TSV, JSON Lines, Parquet or xlsx.
    """
    from nptas.clicks.summary import summarize

    clicks = (options or LogOptions()).read(log)
    summary = summarize(clicks)
    if json:
        print_json(summary)
        return
    print_table(["", ""], _figures(summary, span=clicks.time[-1] - clicks.time[0]))
    say()
    say("Oddities:" if summary.oddities else "Nothing odd was found.")
    for oddity in summary.oddities:
        say(f"- {oddity}")


def _figures(summary: "Summary", span: float) -> Iterator[tuple[str, str]]:
    lengths = summary.session_length
    yield "Clicks", f"{summary.clicks:,}"
    yield "Sessions", f"{summary.sessions:,}"
    yield "Items", f"{summary.items:,}"
    yield "Time span", f"{summary.first} to {summary.last} ({format_duration(span)})"
    yield (
        "Clicks a session",
        f"mean {lengths.mean:.1f}, median {lengths.median:,}, 99th percentile {lengths.p99:,},"
        f" most {lengths.max:,}; {lengths.one_click_share:.0%} have one",
    )
    median = summary.dwell_median
    typical = "" if median is None else f", median {format_duration(median)}"
    yield "Dwell time", f"known for {summary.dwell_known_share:.0%} of clicks{typical}"
    yield "Repeats", f"{summary.repeat_share:.1%} of clicks return to an item of their session"
    if summary.context:
        yield "Context", ", ".join(summary.context)
    if summary.catalog_items:
        yield "Catalogue", f"{summary.catalog_items:,} items, {summary.items_in_catalog:,} clicked"
    dropped = [f"{rows:,} {reason}" for reason, rows in summary.dropped.items()]
    yield "Rows dropped", "\n".join(dropped) or "none"
