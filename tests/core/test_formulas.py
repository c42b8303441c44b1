import math

import numpy as np
import pytest
import reference
from hypothesis import assume, given
from hypothesis import strategies as st
from logs import ITEMS, click_rows, dwells, log_of, parse, times

import nptas
from nptas.models.registry import create

EXAMPLE = parse(
    "A@0 B@60 C@65 D@185", "B@1800 E@1890 C@1900", "F@3000 A@3030 E@3230", "F@3300 G@3340"
)
EXAMPLE_PARAMS = {
    "position_scale": 2,
    "dwell_scale": 1,
    "position_mix": 0.5,
    "recency_scale": 3600,
    "distance_scale": 2,
    "dwell_gap_scale": 0.5,
    "distance_mix": 0.7,
    "typical_dwell": 60,
    "fill": False,
}


def six_digits(expected):
    return pytest.approx(expected, abs=5e-7)


def test_worked_example_scores():
    model = nptas.NPTAS(neighbors=2, **EXAMPLE_PARAMS).fit(log_of(EXAMPLE))
    top = model.recommend(["A", "X", "B"], times=[3600, 3720, 3724])
    assert top.items == ["E", "F", "C"]
    assert top.scores == six_digits([0.096064, 0.052526, 0.035862])


def test_worked_example_weights_and_similarities():
    model = nptas.NPTAS(neighbors=4, **EXAMPLE_PARAMS).fit(log_of(EXAMPLE))
    why = model.explain(["A", "X", "B"], times=[3600, 3720, 3724])
    assert {i: w * math.sqrt(3) for i, w in why.weights.items()} == six_digits(
        {"A": 0.537051, "B": 0.754855}
    )
    assert {n.session: n.similarity for n in why.neighbors} == six_digits(
        {"s0": 0.049559, "s1": 0.077339, "s2": 0.101507}
    )
    assert [n.anchor for n in why.neighbors] == ["A", "B", "B"]
    for reason in why.reasons:
        assert sum(vote.weight for vote in reason.votes) == pytest.approx(reason.score)


scale, share = st.sampled_from([0.3, 1.0, 2.5]), st.sampled_from([0.0, 0.4, 1.0])
COMMON = {
    "neighbors": st.sampled_from([1, 2, 3, 100]),
    "sample": st.sampled_from([None, 1, 2, 4]),
    "repeats": st.booleans(),
}
TIMED = {
    "position_scale": scale,
    "distance_scale": scale,
    "recency_scale": st.sampled_from([200, 5000]),
}
PARAMS = {
    "sknn": {"similarity": st.sampled_from(["jaccard", "cosine"])},
    "vsknn": {},
    "stan": TIMED,
    "vstan": TIMED | {"anchor_scale": scale, "idf_weight": st.sampled_from([0, 5])},
    "nptas": TIMED
    | {"dwell_scale": scale, "dwell_gap_scale": scale, "position_mix": share, "distance_mix": share}
    | {"typical_dwell": st.sampled_from([0, 60]), "weight_neighbors": st.booleans()},
}
PARAMS |= {f"nptas-w{number}": PARAMS["nptas"] for number in (1, 2, 3)}
_click = st.sampled_from(ITEMS + "xy"), times
current_sessions = st.one_of(
    st.lists(st.tuples(*_click), min_size=1, max_size=6),
    st.lists(st.tuples(*_click, dwells), min_size=1, max_size=6),
)


@pytest.mark.parametrize("name", PARAMS)
@given(rows=click_rows, current=current_sessions, own=st.sampled_from([None, "s1"]), data=st.data())
def test_kernel_follows_the_formulas(name, rows, current, own, data):
    params = data.draw(st.fixed_dictionaries(COMMON | PARAMS[name]))
    model = create(name, fill=False, **params).fit(log_of(rows))
    in_order = sorted(current, key=lambda click: click[1])
    expected = reference.scores(model.name, model.params, rows, in_order, own)
    assume(expected is not None)
    items, stamps, *dwell = zip(*current, strict=True)
    top = model.recommend(items, 50, times=stamps, dwell=dwell[0] if dwell else None, session=own)
    assert dict(zip(top.items, top.scores, strict=True)) == pytest.approx(expected, rel=1e-5)
    assert top.scores == sorted(top.scores, reverse=True)


@pytest.mark.parametrize("name", ["nptas", "sknn", "vstan"])
def test_kernel_follows_the_formulas_across_pages_and_long_postings(name):
    log = nptas.simulate(1500, articles=40, days=1)
    rows = [click[:3] for click in log]
    model = create(name, neighbors=40, sample=150, fill=False).fit(log)
    checked = 0
    for session in log.session_ids[::100]:
        current = [row[1:] for row in rows if row[0] == session]
        expected = reference.scores(name, model.params, rows, current, session)
        if expected:
            items, stamps = zip(*current, strict=True)
            top = model.recommend(items, 5, times=stamps, session=session)
            best = np.sort(list(expected.values()))[::-1][:5]
            assert np.divide(top.scores, top.scores[0]) == pytest.approx(best / best[0], rel=1e-5)
            checked += 1
    assert checked >= 10


@given(rows=click_rows)
def test_trending_is_a_decayed_count_with_three_clicks_an_item_from_a_session(rows):
    model = nptas.Trending(trending_scale=300).fit(log_of(rows))
    now, expected, seen = max(row[2] for row in rows), {}, []
    for session, item, time, *_ in sorted(rows, key=lambda row: row[2]):
        if seen.count((session, item)) < 3:
            expected[item] = expected.get(item, 0) + math.exp((time - now) / 300)
        seen.append((session, item))
    top = model.recommend([], 50)
    assert dict(zip(top.items, top.scores, strict=True)) == pytest.approx(expected)
    assert model.recommend([], 3).items == top.items[:3]
    assert top.scores == pytest.approx(sorted(top.scores, reverse=True), rel=1e-4)


def test_an_old_model_ranks_today_as_it_did_then():
    model = nptas.NPTAS(recency_scale=600).fit(log_of(EXAMPLE))
    then, today = (model.recommend(["A", "B"], times=[t, t + 9]) for t in (4000, 1.8e9))
    assert today.items == then.items
    assert np.divide(today.scores, today.scores[0]) == pytest.approx(
        np.divide(then.scores, then.scores[0])
    )
