"""Small click logs for tests. A row is (session, item, time) or (session, item, time, dwell)."""

import math

import numpy as np
from hypothesis import strategies as st

from nptas.clicks.log import UNTIL_NEXT_CLICK, Clicks

ITEMS = "abcdefg"


def in_time_order(rows):
    return sorted(rows, key=lambda row: row[2])


def log_of(rows, catalog=None):
    rows = in_time_order(rows)
    sessions = list(dict.fromkeys(str(row[0]) for row in rows))
    items = list(dict.fromkeys(str(row[1]) for row in rows))
    session_codes = {name: code for code, name in enumerate(sessions)}
    item_codes = {name: code for code, name in enumerate(items)}
    return Clicks(
        session=np.array([session_codes[str(row[0])] for row in rows], np.int32),
        item=np.array([item_codes[str(row[1])] for row in rows], np.int32),
        time=np.array([row[2] for row in rows], float),
        dwell=np.array([row[3] if len(row) > 3 else UNTIL_NEXT_CLICK for row in rows], float),
        context=np.zeros(len(rows), np.int32),
        session_ids=sessions,
        item_ids=items,
        has_dwell_column=any(len(row) > 3 for row in rows),
        catalog=catalog or {},
    )


def parse(*sessions):
    """Rows from sessions written as "A@0 B@60", named s0, s1 and so on."""
    return [
        (f"s{number}", click.split("@")[0], float(click.split("@")[1]))
        for number, session in enumerate(sessions)
        for click in session.split()
    ]


# Few items and few times, so that repeats and equal times are common.
times = st.integers(0, 40).map(lambda step: 25.0 * step)
dwells = st.sampled_from([math.nan, 0.0, 5.0, 25.0, 90.0, 400.0])
_click = st.integers(0, 7).map("s{}".format), st.sampled_from(ITEMS), times
click_rows = st.one_of(
    st.lists(st.tuples(*_click), min_size=8, max_size=40),
    st.lists(st.tuples(*_click, dwells), min_size=8, max_size=40),
)
