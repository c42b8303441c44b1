"""A column of times in any usual spelling, as Unix seconds."""

import duckdb
import numpy as np

from nptas.clicks.log import Seconds
from nptas.clicks.reading.rows import Mask, Rows
from nptas.clicks.reading.workspace import first_line, literal
from nptas.clicks.times import EPOCH_UNITS
from nptas.errors import LogError

# With spaces for punctuation. %Y would take "24" for the year 24, so %y comes first.
_ORDERS = {
    "day-first": ["%d %m %y", "%d %m %Y"],
    "month-first": ["%m %d %y", "%m %d %Y"],
    "year-first": ["%y %m %d"],
}
_LAST_TIME = 253_402_300_799  # the end of the year 9999
_EXCEL_1970 = 25_569
_EXCEL_DAYS = 36_526, 54_789  # the years 2000 to 2049
_PLAIN_ISO = r"\d{4}-\d\d-\d\d([T ][\d:.]+([+-][\d:]+|Z| UTC| [A-Z]\w+/[\w/-]+)?)?"
_COMPACT = r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d(T?[0-2]\d[0-5]\d([0-5]\d)?Z?)?"
_COMPACT_FORMATS = ["%Y%m%d", "%Y%m%d%H%M%S", "%Y%m%d%H%M"]
_PARTS = (
    r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?(.+?)"
    r"(?:(?:[ ,T:_-]|at)+(\d\d?)[:.](\d\d)(?:[:.](\d\d(?:[.,]\d+)?))?"
    r"[ \x{a0}\x{202f}]*(?:([ap])\.?m\.?)?"
    r" *(z|utc|gmt)? *(?:([+-]\d\d?(?::?\d\d)?)(?: [a-z]+| \(.*\)|\[.*\])?)?( \d{4})?)?$"
)
_PART_NAMES = ["date", "hour", "minute", "second", "half", "utc", "shift", "late_year"]
_BETWEEN_WORDS = r"(?i)(\d)(?:st|nd|rd|th|年|月|日)|(sep)t\b|[^\pL\d]+"
_YEAR_FIRST = literal(["%Y %m %d", "%Y %b %d"])
_NAMED_MONTHS = [
    f"{day_and_month} {year}"
    for day_and_month in ("%d %b", "%b %d", "%d %B", "%B %d")
    for year in ("%y", "%Y")
]


def read_times(rows: Rows, role: str, wanted: Mask) -> Seconds:
    """NaN where a value is no time. Slower spellings are tried while a wanted row lacks one."""
    time_format = rows.work.options.time_format or ""
    if "%" in time_format:
        pattern = f"try_strptime(trim({role}), {literal(time_format)})"
        try:
            return rows.numbers(_seconds(pattern))
        except duckdb.Error as error:
            raise LogError(f"--time-format {time_format}: {first_line(error)}") from error
    if time_format not in ("", "excel", *EPOCH_UNITS, *_ORDERS):
        raise LogError(
            f"--time-format is one of {', '.join([*_ORDERS, *EPOCH_UNITS])}, excel,"
            f" or a pattern such as '%d.%m.%Y %H:%M', not {time_format!r}"
        )
    seconds = np.full(len(wanted), np.nan)
    for spelling in _numbers, _iso, _punctuated_numbers, _written_dates:
        missing = np.isnan(seconds) & wanted
        if not missing.any():
            break
        np.copyto(seconds, spelling(rows, role, missing), where=missing)
    seconds[(seconds < -1e10) | (seconds > _LAST_TIME)] = np.nan
    return seconds


def _seconds(timestamp: str) -> str:
    return f"epoch_us(try_cast({timestamp} AS TIMESTAMPTZ)) / 1e6"


def _numbers(rows: Rows, role: str, wanted: Mask, text: str = "") -> Seconds:
    text = text or role
    # A spreadsheet's 1.70956E+12 is right only to within hours.
    rounded = rf"contains({role}, '+') AND {role} SIMILAR TO '\d([.,]\d{{1,6}})?E\+\d+'"
    numbers = rows.numbers(f"CASE WHEN {rounded} THEN NULL ELSE try_cast({text} AS DOUBLE) END")
    time_format = rows.work.options.time_format
    if time_format in EPOCH_UNITS:
        return numbers / float(EPOCH_UNITS[time_format][0])
    low = np.fmin.reduce(numbers, where=wanted, initial=np.inf)
    high = np.fmax.reduce(numbers, where=wanted, initial=-np.inf)
    # A spreadsheet's formula gives 0 for an empty date.
    least = (
        np.fmin.reduce(numbers, where=wanted & (numbers != 0), initial=np.inf) if low == 0 else low
    )
    like_days = _EXCEL_DAYS[0] <= least <= high <= _EXCEL_DAYS[1]
    if like_days and time_format != "excel" and role != "published":
        # They could be seconds too, but those seldom come finer than a thousandth.
        if not (np.abs(numbers - numbers.round(3))[wanted] > 1e-7).any():
            row = np.argmax(wanted & (numbers == least))
            raise LogError(
                f"{rows.place(row)}: the time {rows.text(role, row)!r} may be a spreadsheet's"
                " count of days, or seconds. Give --time-format excel or --time-format s."
            )
        rows.work.note("Read the times as a spreadsheet's count of days (see --time-format).")
    if like_days or time_format == "excel":
        micros = f"round((try_cast({text} AS DOUBLE) - {_EXCEL_1970}) * 864e5) * 1000"
        return rows.numbers(_seconds(f"try(make_timestamp(({micros})::BIGINT))"))
    if role == "published" and 1800 <= low <= high <= 2100:
        return rows.numbers(_seconds(f"try_strptime({role}, '%Y')"))
    if any(19 * 10**zeros < low <= high < 21 * 10**zeros for zeros in (6, 10, 12)):
        dates = rows.numbers(_compact(role))
        if not np.isnan(dates[wanted & ~np.isnan(numbers)]).all():
            return dates
    for per_second, limit in EPOCH_UNITS.values():
        np.divide(numbers, per_second, out=numbers, where=wanted & (fits := numbers < limit))
        if high < limit:
            break
        wanted = wanted & ~fits
    return numbers


def _compact(role: str) -> str:
    """Times such as 20240304153000."""
    moment = f"try_strptime(translate({role}, 'TZ ', ''), {literal(_COMPACT_FORMATS)})::VARCHAR"
    zoned = f"{moment} || if(suffix({role}, 'Z'), 'Z', '')"
    return f"CASE WHEN trim({role}) SIMILAR TO '{_COMPACT}' THEN {_seconds(zoned)} END"


def _iso(rows: Rows, role: str, wanted: Mask) -> Seconds:
    # Unguarded, the cast reads 03/04/24 as the year 3, and BST as Bangladesh's time.
    iso = f"{role} SIMILAR TO '{_PLAIN_ISO}'"
    return rows.numbers(f"CASE WHEN {iso} THEN {_seconds(role)} ELSE {_compact(role)} END")


def _punctuated_numbers(rows: Rows, role: str, wanted: Mask) -> Seconds:
    """Epoch numbers with a decimal comma, or with their thousands set apart."""
    point = rf"CASE WHEN {role} SIMILAR TO '\d+,\d+' THEN replace({role}, ',', '.') END"
    grouped = r"\d{1,3}(,\d{3}){3,}(\.\d+)?"
    other = r"\d{1,3}([. \x{a0}\x{202f}''’]\d{3}){3,}(,\d+)?"
    text = (
        f"CASE WHEN {role} SIMILAR TO '{grouped}' THEN replace({role}, ',', '')"
        f" WHEN {role} SIMILAR TO '{other}' THEN translate({role}, ',. \xa0\u202f''’', '.')"
        f" ELSE {point} END"
    )
    return _numbers(rows, role, wanted, text)


def _written_dates(rows: Rows, role: str, wanted: Mask) -> Seconds:
    """Each distinct date is parsed once, then put before its clock time in ISO form."""
    work = rows.work
    parts = f"regexp_extract(trim({role}), '{_PARTS}', {literal(_PART_NAMES)})"
    work.db.execute(
        "CREATE TABLE parts AS SELECT * REPLACE (date || late_year AS date)"
        f" FROM (SELECT unnest({parts}) FROM raw)"
    )
    words = rf"regexp_replace(date, '{_BETWEEN_WORDS}', '\1\2 ', 'g')"
    readings = ", ".join(
        f"""CASE WHEN words SIMILAR TO '\\d{{4}} .*' THEN try_strptime(words, {_YEAR_FIRST})
            ELSE try_strptime(words, {literal([*patterns, *_NAMED_MONTHS])})
            END::DATE AS "{order}" """
        for order, patterns in _ORDERS.items()
    )
    work.db.execute(
        f"CREATE TABLE dates AS SELECT date, {readings}"
        f" FROM (SELECT date, trim({words}) AS words FROM (SELECT DISTINCT date FROM parts))"
    )
    order = work.options.time_format
    if order not in _ORDERS:
        order = _only_order(rows, role)
    hour = """CASE WHEN hour = '' THEN 0 WHEN half = '' THEN hour::INT
        WHEN hour::INT <= 12 THEN hour::INT % 12 + if(lower(half) = 'p', 12, 0) END"""
    shift = r"regexp_replace(shift, '^(.)(\d(:|$))', '\10\2')"  # +1 as +01
    iso = f""""{order}" || ' ' || ({hour}) || ':' || if(minute = '', '00', minute)
        || ':' || if(second = '', '00', replace(second, ',', '.'))
        || if(shift = '' AND utc != '', 'Z', {shift})"""
    row, found = work.arrays(
        f"SELECT parts.rowid, coalesce({_seconds(iso)}, 'nan') FROM parts JOIN dates USING (date)"
    )
    seconds = np.full(len(wanted), np.nan)
    seconds[row] = found
    return seconds


def _only_order(rows: Rows, role: str) -> str:
    """The order of day and month that more dates allow."""
    work = rows.work
    lead = work.value('SELECT count("day-first") - count("month-first") FROM dates')
    if lead:
        order = "day-first" if lead > 0 else "month-first"
        _doubt_short_years(rows, role, order)
        work.note(f"Read the dates as {order}.")
        return order
    differing = '"day-first" IS DISTINCT FROM "month-first"'
    row = work.value(
        f"SELECT min(parts.rowid) FROM parts JOIN dates USING (date) WHERE {differing}"
    )
    if row is not None:
        raise LogError(
            f"{rows.place(row)}: day and month cannot be told apart in {rows.text(role, row)!r}."
            " Give --time-format day-first or --time-format month-first."
        )
    return "day-first"


def _doubt_short_years(rows: Rows, role: str, order: str) -> None:
    """24-03-14 and 24-03-15 are more likely two days in a row than a year apart.

    One day alone gives no such hint, but only dashes are usual with a short year in front.
    """
    year_first = '"year-first"'
    spans = [f"max({date}) - min({date})" for date in (year_first, f'"{order}"')]
    if role == "time" and rows.work.value(
        f"SELECT count({year_first}) = count(*) AND ({spans[0]} < {spans[1]}"
        f""" OR count(*) = 1 AND bool_and('-' IN date AND {year_first} != "{order}"))"""
        f' FROM dates WHERE "{order}" IS NOT NULL'
    ):
        row = rows.work.value(
            f'SELECT min(parts.rowid) FROM parts JOIN dates USING (date) WHERE "{order}" NOT NULL'
        )
        raise LogError(
            f"{rows.place(row)}: the year may come first or last in {rows.text(role, row)!r}."
            f" Give --time-format year-first or --time-format {order}."
        )
