import json
import math

import numpy as np
import pandas as pd
import pytest

from nptas.clicks.log import UNTIL_NEXT_CLICK
from nptas.clicks.reader import read_clicks
from nptas.errors import LogError


@pytest.mark.parametrize(
    "header",
    [
        "SessionId,ItemId,Time",
        "session_id,click_article_id,click_timestamp",
        "session_id:token,item_id:token,timestamp:float",
        "user_session,product_id,event_time",
        "domain_sessionid,page_urlpath,derived_tstamp",
        "Visit ID,Page URL,Date/Time",
    ],
)
def test_usual_names_are_found_and_reported(write, header):
    clicks = read_clicks(write(f"{header}\ns,a,5\n"))
    assert [click[:3] for click in clicks] == [("s", "a", 5)]
    assert all(name in clicks.notes[0] for name in header.split(","))


def test_columns_by_name_and_by_number(write, rows):
    path = write("Export\nØkt;Vare;Tid\ns;a;5\n")
    assert rows(path, session="økt", item="Vare", time=3) == [("s", "a", 5)]
    assert rows(write("5,a,s\n6,b,s\n"), session=3, item=2, time=1) == [
        ("s", "a", 5),
        ("s", "b", 6),
    ]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("session,thing,time\ns,a,5", {}, "no item column.*session, thing, time.*--item"),
        ("who,item,time\ns,a,5", {}, "who, item, time.*--session or --user"),
        ("session,item_id,product_id,time\ns,a,b,5", {}, "'item_id' and 'product_id' fit.*--item"),
        ("session,item,time\ns,a,5", {"dwell": "stay"}, "no column 'stay'.*--dwell"),
        ("s,a,5\ns,b,6", {}, "no header.*1 = 's', 2 = 'a', 3 = '5'.*--item a number"),
        ("session,item,time\ns,a,5", {"preset": "globus"}, "globo or adressa"),
    ],
)
def test_a_doubt_lists_the_columns_and_the_option(write, text, options, message):
    with pytest.raises(LogError, match=message):
        read_clicks(write(text), **options)


def test_a_frames_own_column_numbers_are_not_mixed_with_places(rows):
    frame = pd.DataFrame([[7, 8, 9]])
    assert rows(frame, session=0, item=1, time=2) == [("7", "8", 9)]
    with pytest.raises(LogError, match="no column '3'"):
        rows(frame, session=1, item=2, time=3)


def test_nested_fields(write):
    event = {
        "user_pseudo_id": "1.20",
        "page": {"item_id": 4},
        "device": {"category": "tv"},
        "ts": 5,
    }
    (click,) = read_clicks(write(json.dumps(event)))
    assert click == ("1.20#1", 4, 5, None, {"device": "tv"})


@pytest.mark.parametrize("save", [json.dumps, lambda row: pd.DataFrame([row]).to_parquet()])
def test_google_analytics_parameters_are_columns(write, save):
    parameters = [
        {"key": "page_location", "value": {"string_value": "/a", "int_value": None}},
        {"key": "ga_session_id", "value": {"string_value": None, "int_value": 17}},
        {"key": "engagement_time_msec", "value": {"string_value": None, "int_value": 3}},
    ]
    event = {"user_pseudo_id": "u", "event_timestamp": 5, "event_params": parameters}
    (click,) = read_clicks(write(save(event)))
    assert click[:4] == ("u/17", "/a", 5, None)


def test_a_line_with_no_events_is_counted(write):
    lines = '{"session": 1, "events": [{"aid": 4, "ts": 5}]}\n{"session": 2, "events": []}'
    assert read_clicks(write(lines)).dropped == {"without an item": 1}


def test_words_in_the_data_do_not_make_a_header(write, rows):
    path = write("s,a,5,home,x\ns,b,6,article,page\n")
    assert rows(path, session=1, item=2, time=3) == [("s", "a", 5), ("s", "b", 6)]


def item_ids(items):
    return read_clicks(
        {"session": ["s"] * len(items), "item": items, "time": range(len(items))}
    ).item_ids


@pytest.mark.parametrize(
    "ids",
    [
        ["007", "7", "NA", "null", "1234567890123456789", "1234567890123456788"],
        ["Ünï", "新闻", "a b", "A B", "o'k", "2024-03-04", "1e5"],
        ["1.0", "1.10", "1.1"],
        ["5.000", "5"],
    ],
)
def test_ids_are_kept_exactly(write, ids):
    assert item_ids(ids) == ids
    lines = "".join(f"s,{item},1\n" for item in ids)
    assert read_clicks(write("session,item,time\n" + lines)).item_ids == ids
    lines = "\n".join(json.dumps({"session": 1, "item": item, "time": 1}) for item in ids)
    assert read_clicks(write(lines)).item_ids == ids


@pytest.mark.parametrize("spelled", ["100000.0", "100000,0", "100,000", "100\xa0000", "1e+05"])
def test_a_column_of_whole_numbers_loses_its_formatting(spelled):
    assert item_ids([spelled, "7", "100000"]) == ["100000", "7"]


@pytest.mark.parametrize("null", ["NULL", "\\N", "(not set)"])
def test_an_exports_word_for_no_value_is_no_id(null):
    assert item_ids(["1", null]) == ["1"]
    with pytest.raises(LogError, match=r"row 2: the session .* is missing"):
        read_clicks({"session": ["s", null], "item": [1, 2], "time": [1, 2]})


def test_null_among_named_items_is_kept():
    assert item_ids(["VOID", "NULL"]) == ["VOID", "NULL"]


def test_a_list_of_items_is_not_one_item():
    with pytest.raises(LogError, match=r"row 1: the item .* is a list"):
        item_ids([[1, 2], [3]])


def test_ids_with_points_for_thousands_get_a_note(write):
    clicks = read_clicks(write("session;item;time\n1;214.716;1\n1;77;2\n"))
    assert clicks.item_ids == ["214.716", "77"]
    assert "points for thousands" in clicks.notes[-1]


@pytest.mark.parametrize(
    ("items", "ids"),
    [
        ([123.0, math.nan, 4.0], ["123", "4"]),
        (pd.array([2**63 - 1, None, 1], "Int64"), [str(2**63 - 1), "1"]),
        (pd.Series([7, "007", 2**70], dtype=object), ["7", "007", str(2**70)]),
    ],
)
def test_typed_ids(items, ids):
    assert read_clicks(pd.DataFrame({"session": 1, "item": items, "time": 1})).item_ids == ids


@pytest.mark.parametrize("items", [["1.50717E+15"], [2.0**60], np.float32([214716935])])
def test_ids_that_have_lost_digits_are_refused(items):
    for make in dict, pd.DataFrame:
        with pytest.raises(LogError, match="has lost digits"):
            read_clicks(make({"session": [1], "item": items, "time": [1]}))


def dwell_of(values, name="dwell"):
    ones = [1] * len(values)
    return read_clicks({"session": ones, "item": ones, "time": ones, name: values}).dwell


@pytest.mark.parametrize(
    ("values", "seconds"),
    [
        (["12.5", "", "n/a", "-1", "0"], [12.5, math.nan, math.nan, math.nan, 0]),
        (["12,5", "1.250,25", "1,250"], [12.5, 1250.25, 1.25]),
        (["12.5", "1,250"], [12.5, 1250]),
        (["00:01:30", "2:05", "45 s", "1m30s"], [90, 125, 45, 90]),
        (["0 days 00:00:30", "PT1M30S"], [30, 90]),
    ],
)
def test_dwell_spellings(values, seconds):
    np.testing.assert_array_equal(dwell_of(values), seconds)


@pytest.mark.parametrize("name", ["engagement_time_msec", "dwellMs", "DWELLMS"])
def test_dwell_in_milliseconds_by_its_name(name):
    assert list(dwell_of([1500, "2 s", "1,250.0"], name)) == [1.5, 2, 1.25]


def test_dwell_in_minutes_by_its_name():
    assert dwell_of([1.5], "Time on page (min)") == [90]


@pytest.mark.parametrize("value", ["1,250", "inf", "#DIV/0!"])
def test_dwell_that_cannot_be_read(value):
    with pytest.raises(LogError, match=f"row 2: the dwell '{value}'"):
        dwell_of(["3", value])


def test_without_a_dwell_column_dwell_lasts_until_the_next_click():
    clicks = read_clicks({"session": [1, 1], "item": [1, 2], "time": [0, 60]})
    assert not clicks.has_dwell_column
    assert list(clicks.dwell) == [UNTIL_NEXT_CLICK] * 2


def test_context(write):
    path = write(
        "session,item,time,Device Type,referrer,plan\n"
        "s,a,1,tv,https://example.org/q?me,gold\ns,b,2,,,\n"
    )
    found = [click.context for click in read_clicks(path)]
    assert found == [{"device": "tv", "referrer": "example.org"}, {}]
    assert [click.context for click in read_clicks(path, context="plan")] == [{"plan": "gold"}, {}]
    assert read_clicks(path, context=[]).contexts == [{}]


def test_the_event_filter(write):
    path = write("session,item,time,event\ns,a,1,view\ns,b,2,Cart\ns,c,soon,buy\ns,d,4,view\n")
    clicks = read_clicks(path, event=["view", "cart"])
    assert clicks.item_ids == ["a", "b", "d"]
    assert clicks.dropped == {"of other kinds of event": 1}
    assert "view (2), Cart (1), buy (1)" in read_clicks(path, skip_bad_rows=True).notes[1]
    with pytest.raises(LogError, match=r"No event is 'click'.*view \(2\)"):
        read_clicks(path, event="click")
