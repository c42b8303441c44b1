"""Which columns of a table make a click log."""

import re
from dataclasses import replace

from nptas.clicks.options import ReadOptions
from nptas.clicks.reading.columns import CONTEXT_NAMES, LOG_NAMES, Finder, describe, simplified
from nptas.clicks.reading.table import Column, Table
from nptas.clicks.reading.workspace import Workspace

CONTEXT_SEPARATOR = "\x1f"

_YOOCHOOSE_ROW = re.compile(r"\d+,\d{4}-\d\d-\d\dT[\d:.]+Z,\d+,\w*(,\d*)?")


def log_columns(work: Workspace, table: Table) -> tuple[dict[str, Column], dict[str, Column]]:
    """The columns by role, and the context columns by the name that their values go under."""
    options, finder = work.options, Finder(table, LOG_NAMES)
    unnamed = not (table.has_header or options.session or options.user or options.item)
    if unnamed and _YOOCHOOSE_ROW.fullmatch(",".join(table.first_row)):
        work.note("There is no header, and the rows look like YOOCHOOSE's.")
        options = replace(options, session="1", time="2", item="3")
    item = finder.require("item", options.item)
    # Only the list that holds the items is a list of events.
    columns = [c for c in table.columns if not c.unnest or c.unnest == item.unnest]
    table = replace(table, columns=columns)
    finder = Finder(table, LOG_NAMES)
    taken = {**_owners(finder, options), "item": item, **_time(finder, options)}
    dwell = finder.find("dwell", options.dwell)
    # Google Analytics' engagement time is that before the event, not that spent on its item.
    if dwell and (options.dwell or not dwell.name.startswith("event_params.")):
        taken["dwell"] = dwell
    if options.event or options.event_column:
        taken["event"] = finder.require("event-column", options.event_column)
    elif events := finder.fitting("event-column"):
        taken["event"] = events[0]
    context = _context(Finder(table, CONTEXT_NAMES), options)
    carried = ", ".join(column.name for column in context.values())
    work.note(f"Columns: {describe(taken)}{f'; context: {carried}' if carried else ''}.")
    return taken, context


def _owners(finder: Finder, options: ReadOptions) -> dict[str, Column]:
    """The session column, the visitor column, or both where sessions are numbered by visitor."""
    owners = {}
    if (options.session or not options.user) and (found := finder.find("session", options.session)):
        owners["session"] = found
    # Google Analytics' session id is the second at which it began, so visitors share it.
    by_visitor = not owners or simplified(owners["session"].name).endswith("gasessionid")
    if (options.user or by_visitor) and (found := finder.find("user", options.user)):
        owners["user"] = found
    if not owners:
        raise finder.error("no session or visitor column was found", "session", "user")
    return owners


def _time(finder: Finder, options: ReadOptions) -> dict[str, Column]:
    """The time column, and a column of dates that it may need."""
    time = finder.require("time", options.time)
    if time in finder.fitting("date") and not options.time and (clocks := finder.fitting("clock")):
        return {"time": clocks[0], "date": time}
    dates = [column for column in finder.fitting("date") if column != time]
    if dates and simplified(time.name) == "timeframe":  # Diginetica's milliseconds into the session
        return {"time": dates[0], "offset": time}
    return {"time": time, "date": dates[0]} if dates else {"time": time}


def doubt_time_column(table: Table, time: Column) -> None:
    """Its values are too small for dates. If another column may have those, they are durations."""
    finder = Finder(replace(table, columns=[c for c in table.columns if c != time]), LOG_NAMES)
    for rival in finder.fitting("time"):
        if rival not in finder.fitting("date"):
            problem = f"{time.name!r} may hold durations, and {rival.name!r} the times"
            raise Finder(table, LOG_NAMES).error(problem, "time")


def _context(finder: Finder, options: ReadOptions) -> dict[str, Column]:
    if options.context is not None:
        named = (finder.require("context", name) for name in options.context)
        return {column.name: column for column in named}
    return {role: found[0] for role in CONTEXT_NAMES if (found := finder.fitting(role))}
