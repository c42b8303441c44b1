import math
import os
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nptas.clicks.reader import read_clicks
from nptas.clicks.times import format_duration, format_time, parse_duration, parse_time
from nptas.errors import LogError, NptasError

MOMENT = datetime(2024, 3, 14, 15, 30, tzinfo=UTC)
SECONDS = MOMENT.timestamp()
EVERYWHERE = [
    *(int(SECONDS) * 1000**power for power in range(4)),
    SECONDS * 1e9,
    "1710430200.0",
    "2024-03-14T15:30Z",
    "2024-03-14 15:30:00",
    "2024-03-14T16:30:00.000+01:00",
    "2024-03-14T10:30:00-0500",
    "2024-03-14 15:30:00 UTC",
    "20240314T153000Z",
    MOMENT.replace(tzinfo=None),
    MOMENT.astimezone(timezone(timedelta(hours=9))),
    np.datetime64("2024-03-14T15:30"),
    pd.Timestamp(MOMENT).tz_convert("Asia/Tokyo"),
]
IN_COLUMNS = [
    "14/03/2024 15:30",
    "3/14/24 3:30 PM",
    "03-14-2024 03:30:00pm",
    "14.03.2024, 16:30:00,000 +01:00",
    "3/14/2024, 3:30:00\u202fPM",
    "2024/03/14 15:30",
    "2024-03-14 03:30 PM",
    "14-Mar-24 15:30",
    "March 14th, 2024 at 3:30 p.m.",
    "Thu, 14 Mar 2024 15:30:00 GMT",
    "Thu Mar 14 2024 16:30:00 GMT+0100 (Central European Standard Time)",
    "14/Mar/2024:08:30:00 -0700",
    "2024-03-14 16:30:00 +0100 CET",
    "2024-03-14 16:30:00 Europe/Oslo",
    "3/14/2024, 4:30:00 PM GMT+1",
    "3/14/2024, 9:00:00 PM GMT+5:30",
    "Thu Mar 14 15:30:00 +0000 2024",
    "14-MAR-24 03.30.00.000000 PM",
    "14.3.2024 15.30",
    "2024年3月14日 15:30",
    "45365.6458333333",
    "20240314153000",
    "1710430200,0",
    "1,710,430,200,000",
    "1.710.430.200",
]


def times_of(values, make=dict, **options):
    ones = [1] * len(values)
    return read_clicks(
        make({"session": ones, "item": ones, "time": values}), **options
    ).time.tolist()


@pytest.mark.parametrize("value", EVERYWHERE, ids=repr)
def test_one_time(value):
    assert parse_time(value) == SECONDS


@pytest.mark.parametrize("value", IN_COLUMNS)
def test_a_column_of_written_times(value):
    assert times_of([value]) == [SECONDS]


def test_a_column_may_mix_its_spellings():
    assert times_of([*EVERYWHERE, "14/03/2024 15:30"]) == [SECONDS] * (len(EVERYWHERE) + 1)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
def test_typed_columns(make):
    assert times_of([MOMENT], make, timezone="Asia/Tokyo") == [SECONDS]
    assert times_of([MOMENT.replace(tzinfo=None)], make) == [SECONDS]
    assert times_of([date(1970, 1, 2)], make) == [86400]
    assert times_of([0.0, 60.5], make) == [0, 60.5]


def test_noon_and_midnight():
    assert times_of(["1/13/1970 12:00 AM", "1/13/1970 12:00 PM"]) == [12 * 86400, 12.5 * 86400]


def test_day_and_month_are_never_guessed():
    with pytest.raises(LogError, match=r"row 2: day and month.*'01/02/1970'.*--time-format"):
        times_of(["01/01/1970", "01/02/1970"])
    assert times_of(["01/02/1970"], time_format="month-first") == [86400]
    assert times_of(["01/02/1970"], time_format="day-first") == [31 * 86400]
    assert times_of(["02/01/1970", "13/01/1970"]) == [86400, 12 * 86400]
    with pytest.raises(LogError):
        times_of(["13/01/1970", "01/13/1970"])


def test_a_zone_abbreviation_is_not_guessed():
    with pytest.raises(LogError, match="BST"):
        times_of(["2024-06-01 10:00:00 BST"])


def test_a_short_year_that_may_come_first_is_not_guessed():
    with pytest.raises(LogError, match=r"row 1: the year may.*'24-03-14 15:30'.*year-first"):
        times_of(["24-03-14 15:30", "24-03-15 15:30"])
    assert times_of(["24-03-14 15:30"], time_format="year-first") == [SECONDS]
    assert times_of(["14-03-24 15:30", "15-03-24 15:30"])[0] == SECONDS


def test_september_in_four_letters():
    assert times_of(["1 Sept 2024"]) == times_of(["1 September 2024"]) == times_of(["2024-09-01"])


def test_numbers_that_may_be_days_or_seconds_are_not_guessed():
    with pytest.raises(LogError, match="--time-format excel"):
        times_of(["45365", "45366.5"])
    assert times_of(["45365"], time_format="excel") == times_of(["2024-03-14"])
    assert times_of(["45365"], time_format="s") == [45365]


def test_a_unit_a_pattern_and_a_zone():
    assert times_of([0, 1500], time_format="ms") == [0, 1.5]
    assert times_of(["15h30 14.03.2024"], time_format="%Hh%M %d.%m.%Y") == [SECONDS]
    assert (
        times_of(["2024-03-14 16:30", "14.3.2024 16:30"], timezone="Europe/Oslo") == [SECONDS] * 2
    )


@pytest.mark.parametrize(
    "options", [{"time_format": "x"}, {"time_format": "%Q"}, {"timezone": "x"}]
)
def test_bad_time_options(options):
    with pytest.raises(LogError):
        times_of([1], **options)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Time", "3/14/2024,3:30 PM"),
        ("Time", "14.03.2024,15.30"),
        ("Time", "45365,0.6458333333"),
        ("Time", "2024-03-14,1710430200"),
        ("Hour", "2024-03-14,15:30"),
        ("Hour", "2024-03-14 15:30,15"),
    ],
)
def test_date_and_clock_in_two_columns(write, rows, name, cells):
    assert rows(write(f"session,item,Date,{name}\ns,a,{cells}\n")) == [("s", "a", SECONDS)]


def test_a_bare_number_beside_a_date_is_no_time_in_1970(write, rows):
    path = write("session,item,date,time\ns,a,2024-03-14,153000\n")
    with pytest.raises(LogError, match="'2024-03-14 153000'"):
        rows(path)
    assert rows(path, time_format="%Y-%m-%d %H%M%S") == [("s", "a", SECONDS)]


def test_the_machines_zone_and_locale_change_nothing():
    code = (
        "from nptas.clicks.reader import read_clicks; from nptas.clicks.times import parse_time;"
        "t = ['2024-03-14 15:30', '14 Mar 2024 15:30'];"
        "print(*read_clicks({'session': t, 'item': t, 'time': t}).time, parse_time(t[0]))"
    )
    thailand = os.environ | {"TZ": "Asia/Bangkok", "LC_ALL": "th_TH.UTF-8"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=thailand, text=True)
    assert printed.split() == [str(SECONDS)] * 3


@pytest.mark.parametrize(
    "value", [math.nan, math.inf, "", "soon", None, True, [1], 1e30, pd.NaT, np.datetime64("NaT")]
)
def test_what_is_no_time(value):
    with pytest.raises(NptasError, match="is not a time"):
        parse_time(value)


@given(st.integers(0, 4 * 10**12))
def test_a_formatted_time_reads_back(milliseconds):
    assert parse_time(format_time(milliseconds / 1000)) == milliseconds / 1000


def test_durations():
    spelled = "5m", "90", "1.5h", 30, "1h 30min", "2 days", "250ms", timedelta(minutes=1)
    assert list(map(parse_duration, spelled)) == [300, 90, 5400, 30, 5400, 172800, 0.25, 60]
    for nonsense in "", "m", "5 months", -1, "nan":
        with pytest.raises(NptasError, match="is not a duration"):
            parse_duration(nonsense)
    shown = [format_duration(seconds) for seconds in (45, 1800, 5400, 16 * 86400)]
    assert shown == ["45 s", "30 min", "1.5 h", "16 days"]
