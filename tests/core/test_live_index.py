import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from logs import ITEMS, click_rows, in_time_order, log_of, parse

import nptas
from nptas.index.layout import LONGEST_SESSION
from nptas.models.registry import create

FIXED = {"recency_scale": 500, "trending_scale": 300, "neighbors": 3, "sample": 5}
DAY, YEAR = 86_400, 365 * 86_400


def observed(model, rows):
    for row in rows:
        model.observe(*row)
    return model


def assert_same_lists(one, other, queries):
    for query in queries:
        first, second = one.recommend(query, 20), other.recommend(query, 20)
        assert first.items == second.items
        assert first.scores == pytest.approx(second.scores, rel=1e-5)


QUERIES = [[], *map(list, ITEMS), ["a", "b"], ["c", "a", "c", "d"]]


@pytest.mark.parametrize("name", ["nptas", "vstan"])
@given(rows=click_rows)
def test_observing_equals_fitting(name, rows):
    fitted = create(name, **FIXED).fit(log_of(rows))
    live = observed(create(name, **fitted.params.as_dict()), in_time_order(rows))
    assert_same_lists(fitted, live, QUERIES)


@given(rows=click_rows, random=st.randoms())
def test_late_clicks_take_their_place_in_the_session(rows, random):
    rows = [(session, item, time + at / 64) for at, (session, item, time, *_) in enumerate(rows)]
    fitted = nptas.NPTAS(sample=None, fill=False).fit(log_of(rows))
    live = observed(nptas.NPTAS(**fitted.params.as_dict()), random.sample(rows, len(rows)))
    for query in QUERIES:
        first, second = fitted.recommend(query, 20), live.recommend(query, 20)
        assert dict(zip(first.items, first.scores, strict=True)) == pytest.approx(
            dict(zip(second.items, second.scores, strict=True)), rel=1e-5
        )


@given(rows=click_rows)
def test_forgetting_a_session_equals_never_having_seen_it(rows):
    rows = [*rows, ("last", "a", 2000, *rows[0][3:])]
    model = nptas.VSTAN(**FIXED).fit(log_of(rows))
    assert model.forget("s1") == any(row[0] == "s1" for row in rows)
    assert not model.forget("s1")
    without = nptas.VSTAN(**FIXED).fit(log_of([row for row in rows if row[0] != "s1"]))
    for query in QUERIES:
        first, second = model.recommend(query, 20), without.recommend(query, 20)
        assert sorted(first.items) == sorted(second.items)
        assert first.scores == pytest.approx(second.scores, rel=1e-5)


def test_a_forgotten_session_is_not_in_the_saved_file(tmp_path):
    model = observed(nptas.NPTAS(), parse("a@1 b@2"))
    model.observe("private-visitor", "a", 3, context={"referrer": "private-page"})
    model.forget("private-visitor")
    model.save(tmp_path / "model.nptas")
    assert b"private" not in (tmp_path / "model.nptas").read_bytes()


def test_a_session_in_progress_and_its_new_item_are_seen_at_once():
    model = nptas.NPTAS(fill=False).fit(log_of(parse("a@0 b@10")))
    model.observe("now", "a", 20)
    assert model.recommend(["a"]).items == ["b"]
    model.observe("now", "new", 30)
    assert model.recommend(["a"]).items == ["new", "b"]
    assert model.recommend(["a"], session="now").items == ["b"]


def test_a_reported_dwell_time_equals_one_that_was_in_the_log():
    rows = [("s", "a", 0, 50.0), ("s", "b", 10, 2.0), ("s", "a", 20, 7.0), ("s", "c", 30, 9.0)]
    fitted = nptas.NPTAS().fit(log_of(rows))
    live = observed(nptas.NPTAS(**fitted.params.as_dict()), [row[:3] for row in rows])
    assert live.report_dwell("s", "a", 50, time=0)
    assert all(live.report_dwell("s", item, dwell) for _, item, _, dwell in rows[1:])
    assert not live.report_dwell("other", "a", 1)
    assert_same_lists(fitted, live, QUERIES)


def steady(count, item, start=0.0, name="s"):
    """Two-click sessions, ten seconds apart."""
    return [
        (f"{name}{at}", clicked, start + 10 * at + step)
        for at in range(count)
        for step, clicked in enumerate([item, f"other{at % 50}"])
    ]


@pytest.mark.parametrize("limit", [{"retention": 3000}, {"max_clicks": 600}])
def test_retention_bounds_the_index(limit):
    rows = steady(1000, "old") + steady(1000, "new", 10_000, "t")
    live, fitted = observed(nptas.NPTAS(**limit), rows), nptas.NPTAS(**limit).fit(log_of(rows))
    for model in live, fitted:
        assert model.store.index.state["clicks"] == 600
        assert model.store.index.state["pages"]["size"] <= 3
        assert "old" not in model.recommend(["other1"], 100).items
        assert not model.forget("s0")
        assert model.forget("t999")


def test_session_serials_may_wrap_around():
    wrapped = nptas.NPTAS(max_clicks=900)
    wrapped.store.index.state["base_serial"] = 2**32 - 512
    rows = steady(700, "a")
    plain = observed(nptas.NPTAS(max_clicks=900), rows)
    assert_same_lists(observed(wrapped, rows), plain, [["a"], ["other3", "a"]])


@pytest.mark.parametrize("learn", [observed, lambda model, rows: model.fit(log_of(rows))])
def test_stray_dates_neither_take_over_trending_nor_expire_the_index(learn):
    strays = [(f"x{at}", "stray", (1 + at % 3) * YEAR + at) for at in range(10)]
    rows = [*steady(200, "usual", DAY), *strays, ("y", "ancient", 0)]
    model = learn(nptas.NPTAS(retention="1d"), rows)
    assert model.recommend([], 1).items == ["usual"]
    assert model.store.index.clock == DAY + 1991
    assert len(model.explain(["usual"]).neighbors) == 200


def test_the_clock_follows_traffic_that_resumes_after_a_quiet_spell():
    model = observed(nptas.NPTAS().fit(log_of(steady(500, "old"))), steady(40, "new", YEAR, "t"))
    assert model.store.index.clock == YEAR + 391
    assert model.recommend([], 1).items == ["new"]
    assert len(model.explain(["old"]).neighbors) == 500


def test_one_flooding_session_cannot_trend_or_grow_without_end():
    flood = [("crawler", "spam", 1000 + at / 100) for at in range(3000)]
    rows = in_time_order(steady(100, "usual") + flood)
    fitted = nptas.NPTAS().fit(log_of(rows))
    for model in fitted, observed(nptas.NPTAS(**fitted.params.as_dict()), rows):
        assert model.recommend([], 1).items == ["usual"]
        assert model.store.index.state["clicks"] <= 200 + LONGEST_SESSION


@pytest.mark.parametrize("length", [500, 501, 600, 601])
def test_fitting_trims_a_long_session_as_observing_does(length):
    rows = [("long", at, float(at)) for at in range(length)]
    models = nptas.NPTAS().fit(log_of(rows)), observed(nptas.NPTAS(), rows)
    fitted, live = (list(model.store.holdings().as_log()) for model in models)
    assert fitted == live


def test_a_batch_that_clicks_interrupt_answers_every_session():
    log = nptas.simulate(3000)
    model, sessions = nptas.NPTAS(fill=False).fit(log), [[item] for item in log.item_ids] * 20
    expected = list(model.recommend_batch(sessions))
    with ThreadPoolExecutor(1) as pool:
        batch = pool.submit(model.recommend_batch, sessions)
        while not batch.done():
            model.observe("other", "unrelated", log.time[-1])
    assert list(batch.result()) == expected


@pytest.mark.parametrize("another_copy_begins", [False, True])
def test_a_copy_is_of_the_moment_when_it_began(another_copy_begins):
    model = observed(nptas.NPTAS(max_clicks=3000), steady(2000, "old"))
    model.forget("s700")
    expected = list(model.store.holdings().as_log())
    finish = model.store.begin_copy()
    model.forget("s1900")
    model.report_dwell("s1600", "old", 5)
    model.observe("s1300", "late", 0, context={"device": "phone"})
    observed(model, steady(600, "new", 20_000, "t"))  # whole pages expire
    if another_copy_begins:
        assert len(model.store.holdings().as_log()) == model.store.index.state["clicks"]
    assert list(finish().as_log()) == expected
    assert len(expected) == 2998


def test_a_very_long_query_is_cut_to_its_latest_clicks():
    model = nptas.NPTAS(fill=False).fit(log_of(parse("a@0 b@1", "c@2 d@3")))
    assert model.recommend(["a", *range(5000), "c"]).items == ["d"]


def test_queries_are_sound_while_clicks_arrive_and_expire():
    log, done, faults, answered = nptas.simulate(3000), threading.Event(), [], []
    model = nptas.NPTAS(max_clicks=2000)

    def ask(seed):
        random = np.random.default_rng(seed)
        try:
            while not done.is_set():
                items = random.choice(log.item_ids, 3).tolist()
                for top in model.recommend(items), *model.recommend_batch([items] * 3, threads=1):
                    assert len(set(top.items) - set(items)) == len(top.items)
                    assert top.scores == sorted(top.scores, reverse=True)
                answered.append(items)
        except Exception as fault:
            faults.append(fault)

    model.recommend_batch([["warm"]])
    readers = [threading.Thread(target=ask, args=[seed]) for seed in range(3)]
    for reader in readers:
        reader.start()
    observed(model, log)
    done.set()
    for reader in readers:
        reader.join()
    assert not faults
    assert answered
    alone = observed(nptas.NPTAS(max_clicks=2000), log)
    assert_same_lists(model, alone, [[item] for item in log.item_ids[-20:]])
