"""From a source to `Clicks`: which rows are clicks, and which session each belongs to."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nptas.clicks import sessions
from nptas.clicks.log import UNTIL_NEXT_CLICK, Clicks, Codes, Indices, Seconds, renumber
from nptas.clicks.reading.catalogs import adressa_catalog, adressa_columns
from nptas.clicks.reading.columns import CONTEXT_NAMES, LOG_NAMES, vocabulary
from nptas.clicks.reading.delimited import Header
from nptas.clicks.reading.dwell_column import read_dwell, units_per_second
from nptas.clicks.reading.files import is_path
from nptas.clicks.reading.log_columns import CONTEXT_SEPARATOR, doubt_time_column, log_columns
from nptas.clicks.reading.rows import Parts, Rows, Texts, is_blank
from nptas.clicks.reading.sources import open_tables
from nptas.clicks.reading.table import Column, Table
from nptas.clicks.reading.time_column import read_times
from nptas.clicks.reading.workspace import Workspace, literal
from nptas.clicks.times import EPOCH_UNITS, WEB_BEGAN, format_duration, parse_duration
from nptas.errors import LogError

_HOST = re.compile(r"^https?://([^/?#]*).*", re.DOTALL)
_TIME_OF_DAY = r"^ *(\d\d?:\d\d|(\d\d?\.\d\d\.\d\d|\d\d?[.,]\d+|\d{1,6}) *$)"


class Found(NamedTuple):
    parts: Parts  # what to load of each table
    columns: Mapping[str, Column]  # the source's own, by role
    context_names: Sequence[str]


def read_log(work: Workspace, source: Any, catalog_path: Path | None) -> Clicks:
    found = find_parts(work, source, catalog_path)
    clicks = clicks_of(Rows.of(work, found.parts), found)
    if clicks is None:
        raise empty_log(work, source)
    return clicks


def find_parts(work: Workspace, source: Any, catalog_path: Path | None) -> Found:
    options = work.options
    given = options.session, options.user, options.item, options.time, options.dwell
    header = Header(vocabulary(LOG_NAMES, CONTEXT_NAMES, given=given))
    tables = open_tables(work, source, header, but=catalog_path)
    parts = [(table, *log_columns(work, table)) for table in tables]
    if not parts:
        raise empty_log(work, source)
    _check_alike([(table, taken) for table, taken, _ in parts])
    context_names = list(dict.fromkeys(name for _, _, context in parts for name in context))
    columns = {role: column for _, taken, _ in parts for role, column in taken.items()}
    return Found([_to_load(work, *part, context_names) for part in parts], columns, context_names)


def clicks_of(rows: Rows, found: Found) -> Clicks | None:
    """None if no row is a click."""
    work, options, columns = rows.work, rows.work.options, found.columns
    item, item_texts = _items(rows, columns)
    if "event" in columns:
        _filter_events(rows)
    time = _times(rows)
    if not options.time and -np.inf < time.max(where=rows.kept, initial=-np.inf) < WEB_BEGAN:
        doubt_time_column(found.parts[-1][0], columns["time"])
    if "dwell" in columns:
        dwell = read_dwell(rows, columns["dwell"].name)
    else:
        dwell = np.full(len(time), np.nan if options.preset == "adressa" else UNTIL_NEXT_CLICK)
    context, contexts = _contexts(rows, found.context_names)
    order = np.argsort(time, kind="stable")
    owner, owner_ids = _owners(rows)
    if options.preset or "session" not in columns:
        grouped = sessions.by_owner(rows.kept, order, owner, time)
        owner, owner_ids = _cut(rows, grouped, owner, owner_ids, time, dwell)

    order = order[rows.kept[order]]
    if not len(order):
        return None
    session, session_ids = _in_order(owner[order], owner_ids)
    item, item_ids = _in_order(item[order], item_texts)
    context, contexts = _in_order(context[order], contexts)
    return Clicks(
        session=session,
        item=item,
        time=time[order],
        dwell=dwell[order],
        context=context,
        session_ids=session_ids,
        item_ids=item_ids,
        contexts=contexts,
        has_dwell_column="dwell" in columns or options.preset == "adressa",
        catalog=adressa_catalog(rows) if options.preset == "adressa" else {},
        notes=work.all_notes(),
        dropped=work.dropped,
    )


def empty_log(work: Workspace, source: Any) -> LogError:
    name = f"{source}: the log" if is_path(source) else "The log"
    dropped = [note for note in work.all_notes() if note.startswith(("Dropped", "Left"))]
    return LogError(" ".join([f"{name} is empty: it has no clicks.", *dropped]))


def _check_alike(parts: Parts) -> None:
    """All files share one way of making sessions, and one unit of dwell time."""
    timed = [(table, taken["dwell"].name) for table, taken in parts if "dwell" in taken]
    for table, name in timed:
        if units_per_second(name) != units_per_second(timed[0][1]):
            raise LogError(
                f"{table.names[0]} has its dwell times in {name!r}, and {timed[0][0].names[0]}"
                f" in {timed[0][1]!r}. Give them one unit."
            )
    for role in "session", "user":
        tables = {role in taken: table for table, taken in parts}
        if len(tables) > 1:
            raise LogError(
                f"{tables[True].names[0]} is read by its {role} column, but"
                f" {tables[False].names[0]} is not. Name a column that all files have,"
                " with --session or --user."
            )


def _to_load(
    work: Workspace,
    table: Table,
    taken: Mapping[str, Column],
    context: Mapping[str, Column],
    context_names: Sequence[str],
) -> tuple[Table, dict[str, Column]]:
    columns = dict(taken)
    if context_names:
        values = (
            f"coalesce({context[n].sql}, '')" if n in context else "''" for n in context_names
        )
        joined = f"concat_ws({literal(CONTEXT_SEPARATOR)}, {', '.join(values)})"
        columns["context"] = Column("context", joined)
    if date := columns.pop("date", None):
        columns["time"] = columns["time"]._replace(sql=_dated(work, columns["time"].sql, date.sql))
    if work.options.preset == "adressa":
        columns |= adressa_columns(table)
    return table, columns


def _dated(work: Workspace, time: str, date: str) -> str:
    """A time of day goes with its date. So does a bare 1530, lest it pass for a time in 1970."""
    if work.options.time_format in EPOCH_UNITS:
        return time
    day = f"regexp_replace({date}, '[T ]00:00:00$', '')"
    days = " + ".join(f"try_cast(replace({sql}, ',', '.') AS DOUBLE)" for sql in (date, time))
    return rf"""CASE
        WHEN NOT regexp_matches({time}, '{_TIME_OF_DAY}') THEN {time}
        WHEN regexp_matches({day}, ':|\d{{10}}') THEN {date}
        WHEN {date} SIMILAR TO '\d{{5}}' AND {time} SIMILAR TO '0([.,]\d+)?' THEN ({days})::VARCHAR
        ELSE {day} || ' ' || {time} END"""


def _items(rows: Rows, columns: Mapping[str, Column]) -> tuple[Codes, Texts]:
    item, ids = rows.ids("item")
    rows.drop_itemless(is_blank(item, ids), "without an item")
    if columns["item"].name in ids:  # files joined end to end
        names = {role: literal(columns[role].name) for role in ("item", "time")}
        repeated = rows.where(f"trim(item) = {names['item']} AND trim(time) = {names['time']}")
        rows.drop(repeated, "repeating the header")
    return item, ids


def _filter_events(rows: Rows) -> None:
    codes, kinds = rows.ids("event")
    counts = np.bincount(codes[rows.kept], minlength=len(kinds))
    present = sorted((-count, kind) for count, kind in zip(counts, kinds, strict=True) if count)
    listed = ", ".join(f"{kind or 'none'} ({-count:,})" for count, kind in present[:10])
    wanted = {kind.strip().casefold(): kind for kind in rows.work.options.event or ()}
    if not wanted:
        if len(present) > 1:
            rows.work.note(f"Every kind of event counts as a click: {listed}. See --event.")
        return
    absent = wanted.keys() - {kind.casefold() for _, kind in present}
    if absent and present:
        problem = f"No event is {' or '.join(sorted(repr(wanted[kind]) for kind in absent))}."
        if len(absent) == len(wanted):
            raise LogError(f"{problem} The kinds are: {listed}.")
        rows.work.note(problem)
    others = np.array([kind.casefold() not in wanted for kind in kinds], bool)
    rows.drop(others[codes], "of other kinds of event")


def _times(rows: Rows) -> Seconds:
    time = read_times(rows, "time", rows.kept)
    rows.reject(np.isnan(time), "time", "cannot be read as one (see --time-format)")
    if "offset" in rows.roles:
        offset = rows.numbers('try_cast("offset" AS BIGINT)')
        rows.reject(~(np.abs(offset) < 1e11), "offset", "is not a number of milliseconds")
        time += offset / 1000
    return time


def _owners(rows: Rows) -> tuple[Codes, Texts]:
    """Each row's session id or visitor id; with both columns, the pair."""
    found = [(role, *rows.ids(role)) for role in ("user", "session") if role in rows.roles]
    for role, codes, ids in found:
        rows.reject(is_blank(codes, ids), role, "is missing")
    if len(found) == 1:
        return found[0][1:]
    (_, user, users), (_, session, names) = found
    pairs, inverse = np.unique(user.astype(np.int64) << 32 | session, return_inverse=True)
    joined = [f"{users[pair >> 32]}/{names[pair & 0xFFFFFFFF]}" for pair in pairs.tolist()]
    return inverse.astype(np.int32), np.array(joined, object)


def _contexts(rows: Rows, names: Sequence[str]) -> tuple[Codes, list[dict[str, str]]]:
    if not names:
        return np.zeros(len(rows.kept), np.int32), [{}]
    codes, texts = rows.distinct("context")
    merged: dict[tuple[str, ...], int] = {}
    # Of a referring page, only the site says something about other visits.
    cleaned = (
        tuple(_HOST.sub(r"\1", value.strip()) for value in text.split(CONTEXT_SEPARATOR))
        for text in texts
    )
    new = np.array([merged.setdefault(values, len(merged)) for values in cleaned], np.int32)
    pairs = (zip(names, values, strict=False) for values in merged)
    return new[codes], [{name: value for name, value in pair if value} for pair in pairs]


def _in_order(codes: Codes, values: Any) -> tuple[Codes, list[Any]]:
    codes, old = renumber(codes)
    return codes, np.asarray(values, object)[old].tolist()


def _cut(
    rows: Rows, grouped: Indices, owner: Codes, owner_ids: Texts, time: Seconds, dwell: Seconds
) -> tuple[Codes, Texts]:
    """Each row's session, and the sessions' ids."""
    work, preset = rows.work, rows.work.options.preset
    owner_starts = sessions.owner_starts(owner[grouped])
    if preset:
        starts = sessions.cut_as_in_paper(owner_starts, time[grouped])
        work.note("A click 30 minutes or more after a session's first opens a new session.")
        alone = np.zeros(len(owner), bool)
        alone[grouped[starts & sessions.ends(starts)]] = True
        rows.drop(alone, "in sessions of one click")
    else:
        idle = parse_duration(work.options.idle)
        starts = sessions.cut_when_idle(owner_starts, time[grouped], idle)
        work.note(f"A visitor's session ends after {format_duration(idle)} idle (see --idle).")
    if preset == "globo" and "dwell" not in rows.roles:
        made_up = np.flatnonzero(sessions.ends(owner_starts) & ~owner_starts)
        dwell[grouped[made_up - 1]] = np.nan
        work.note("Globo made up each session's last gap, so that dwell time is unknown.")

    session = np.zeros(len(owner), np.int32)
    session[grouped] = np.cumsum(starts, dtype=np.int32) - 1
    first_clicks = np.flatnonzero(starts)
    ids = owner_ids[owner[grouped[first_clicks]]]
    piece = sessions.count_within(owner_starts[first_clicks])
    # A session id stays on its first piece; a visitor's id is never a session's.
    numbered = piece > ("session" in rows.roles)
    suffixes = np.array([f"#{n}" for n in range(piece.max(initial=0) + 1)], object)
    ids[numbered] += suffixes[piece[numbered]]
    return session, ids
