import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nptas.clicks.catalog import Item
from nptas.clicks.reader import read_clicks
from nptas.errors import LogError

VISITS = st.lists(st.tuples(st.sampled_from("uvw"), st.integers(0, 12)), min_size=1, max_size=25)


def plain_sessions(visits, compare_with):
    """Each session's rows; a click is compared with its session's first (0) or last (-1)."""
    sessions, latest = [], {}
    for row, (user, step) in sorted(enumerate(visits), key=lambda pair: pair[1][1]):
        if user not in latest or step - visits[latest[user][compare_with]][1] >= 3:
            sessions.append([])
            latest[user] = sessions[-1]
        latest[user].append(row)
    return sessions


def read_sessions(visits, **options):
    users, steps = zip(*visits, strict=True)
    table = {"userId": users, "id": range(len(visits)), "time": [600 * step for step in steps]}
    sessions = {}
    for click in read_clicks(table, item="id", **options):
        sessions.setdefault(click.session, []).append(click.item)
    return list(sessions.values())


@settings(max_examples=15)
@given(VISITS)
def test_both_rules_against_plain_python(visits):
    assert read_sessions(visits) == plain_sessions(visits, -1)
    if expected := [rows for rows in plain_sessions(visits, 0) if len(rows) > 1]:
        assert read_sessions(visits, preset="adressa") == expected
    else:
        with pytest.raises(LogError, match=r"empty.*sessions of one click"):
            read_sessions(visits, preset="adressa")


def test_a_session_column_is_used_as_it_is_and_a_visitors_is_cut():
    table = {"session": [1, 1], "user": ["u", "u"], "item": [1, 2], "time": [0, 9000]}
    assert read_clicks(table).session_ids == ["1"]
    assert read_clicks(table, user="user").session_ids == ["u#1", "u#2"]
    assert read_clicks(table, user="user", idle="3h").session_ids == ["u#1"]


def test_google_analytics_session_ids_are_unique_only_to_a_visitor():
    table = {"ga_session_id": [5, 5], "user_pseudo_id": ["u", "v"], "item": [1, 2], "time": [0, 1]}
    assert read_clicks(table).session_ids == ["u/5", "v/5"]


GLOBO_HEADER = "user_id,session_id,click_article_id,click_timestamp,click_deviceGroup\n"
START = 1_500_000_000


@pytest.mark.parametrize("given_path", [".", "clicks"])
@pytest.mark.parametrize("folder", ["clicks", "clicks/clicks"])
def test_globo_as_downloaded(write, tmp_path, folder, given_path):
    clicks = [(1, 10, 0), (1, 11, 100), (1, 12, 2000), (1, 13, 2030), (2, 10, 50), (2, 11, 80)]
    lines = [f"9,{session},{item},{(START + time) * 1000},3\n" for session, item, time in clicks]
    for hour, part in enumerate([lines[:4], [], lines[4:]]):
        write(GLOBO_HEADER + "".join(part), f"{folder}/clicks_hour_00{hour}.csv")
    write(GLOBO_HEADER + "".join(lines), "clicks_sample.csv")
    metadata = f"article_id,category_id,created_at_ts,publisher_id,words_count\n10,4,{START}000,0,9"
    write(metadata, "articles_metadata.csv")

    log = read_clicks(tmp_path / given_path, preset="globo")
    assert [click.session for click in log] == ["1", "2", "2", "1", "1#2", "1#2"]
    np.testing.assert_array_equal(log.dwell_times(), [100] + [math.nan] * 5)
    assert not log.has_dwell_column
    assert log.contexts == [{"device": "3"}]
    assert log.catalog == {"10": Item(None, ("4",), START)}


def test_adressa(write, tmp_path):
    article = {
        "title": "Snø",
        "category1": "nyheter|vær",
        "publishtime": "1970-01-01T00:01:00.000Z",
    }
    events = [
        {"userId": "cx:a", "time": 100, "url": "http://front.example", "author": "one"},
        {"userId": "cx:a", "time": 110, "id": "0e1", "activeTime": 25, "author": ["x"], **article},
        {"userId": "cx:b", "time": 120, "id": "0e1", "profile": [{"item": "snø", "groups": []}]},
    ]
    write("\n".join(map(json.dumps, events)), "one_week/20170101")
    last = {"userId": "cx:a", "time": 200, "id": "f2", "deviceType": "Mobile", "profile": "none"}
    write(json.dumps(last), "one_week/20170102")

    log = read_clicks(tmp_path / "one_week", preset="adressa")
    assert [click[:3] for click in log] == [("cx:a#1", "0e1", 110), ("cx:a#1", "f2", 200)]
    np.testing.assert_array_equal(log.dwell, [25, math.nan])
    assert log.has_dwell_column
    assert log.dropped == {"without an item": 1, "in sessions of one click": 1}
    assert log.contexts == [{}, {"device": "Mobile"}]
    assert log.catalog["0e1"] == Item("Snø", ("nyheter|vær",), 60)
