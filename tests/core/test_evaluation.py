import csv
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from logs import ITEMS, click_rows, dwells, in_time_order, log_of, parse

import nptas
from nptas.evaluation.players import play_built_in
from nptas.evaluation.significance import Bootstrap
from nptas.evaluation.split import by_time

PROTOCOLS = st.sampled_from([("static", 0), ("hourly", 0), ("live", 0), ("live", 1000)])
TEST_FROM = 3000


def stretched(rows):
    """Sessions that begin one after another over a few hours, and overlap."""
    return in_time_order(
        (s, item, 4 * time + 1000 * int(s[1:]), *(8 * d for d in dwell))
        for s, item, time, *dwell in rows
    )


def split_of(rows, protocol, lag):
    try:
        return by_time(log_of(rows), TEST_FROM, None, protocol, "all", lag)
    except nptas.NptasError:
        return assume(False)


def answers(split):
    """For each case, by (session, clicks so far): its cutoff, read time, list and scores."""
    model, replay = nptas.NPTAS(neighbors=3).fit(split.train), split.replay
    log, found = replay.log, {}
    names = nptas.index.batches.pack_names(log.session_ids)
    for cases, updates, queries in replay.steps(*model.store.adopt(log)):
        items, scores = model.play(queries, 7, names, updates)
        for at, end in enumerate(replay.ends[cases]):
            read = log.by_session[end]
            key = log.session_ids[log.session[read]], end + 1 - log.bounds[log.session[read]]
            listed = [log.item_ids[code] for code in items[at] if code >= 0]
            found[key] = replay.cutoffs[cases][at], log.time[read], listed, scores[at].tolist()
    return found


@given(rows=click_rows, setup=PROTOCOLS, data=st.data())
def test_the_future_never_changes_an_answer(rows, setup, data):
    rows = stretched(rows)
    before = answers(split_of(rows, *setup))
    session, length = key = data.draw(st.sampled_from(sorted(before)))
    cutoff, read_time, *expected = before[key]
    changed, own_clicks = [], 0
    for name, item, time, *dwell in rows:
        own_clicks += name == session
        in_prefix = name == session and own_clicks <= length
        horizon = read_time if in_prefix else cutoff
        if not in_prefix and time >= cutoff:
            item, time = data.draw(st.sampled_from(ITEMS + "xyz")), time + 700
        if dwell and not time + dwell[0] <= horizon - (not in_prefix):
            dwell = [max(0, horizon - time) + 1 + data.draw(dwells)]
        changed.append((name, item, time, *dwell))
    assert list(answers(split_of(changed, *setup))[key][2:]) == expected


class Wrapped:
    """A model of one's own that hands each call to a built-in one."""

    def __init__(self, **params):
        self.inner = nptas.NPTAS(**params)
        self.fit, self.recommend = self.inner.fit, self.inner.recommend
        self.observe, self.report_dwell = self.inner.observe, self.inner.report_dwell


@given(rows=click_rows, setup=PROTOCOLS)
def test_compiled_replay_equals_calling_the_model(rows, setup):
    rows = stretched(rows)
    split_of(rows, *setup)
    models = {"compiled": nptas.NPTAS(neighbors=3), "called": Wrapped(neighbors=3)}
    result = nptas.evaluate(
        models, log_of(rows), test_from=TEST_FROM, protocol=setup[0], lag=setup[1]
    )
    assert result.ranks["compiled"].tolist() == result.ranks["called"].tolist()


class Spy:
    def fit(self, clicks):
        self.known, self.asked = [click.item for click in clicks], {}

    def observe(self, session, item, time):
        self.known.append(item)

    def recommend(self, items, k, dwell):
        self.asked[items[-1]] = "".join(self.known), dwell
        return []


@pytest.mark.parametrize(
    ("protocol", "lag", "known"),
    [("static", 0, "ab"), ("hourly", 0, "abcd"), ("live", 0, "abcdeg"), ("live", "1m", "abcde")],
)
def test_what_each_protocol_knows(protocol, lag, known):
    log = log_of(parse("a@0 b@10", "c@3600 d@3700 e@7200 f@7300", "g@7290 h@7300 i@7310"))
    spy = Spy()
    nptas.evaluate(spy, log, test_from=3600, protocol=protocol, lag=lag)
    assert spy.asked["h"] == (known, [10, None])


def test_a_made_up_gap_is_unknown_and_does_not_show_early():
    log = log_of(parse("a@0 b@30", "c@100 d@110 e@140"))
    log = replace(log, dwell=np.array([np.nan, -1, -1, np.nan, -1]))
    assert log.before(30).dwell.tolist() == [-1]
    assert np.isnan(log.before(31).dwell_times()).all()
    replay = by_time(log, 100, None, "live", "last").replay
    ((_, updates, queries),) = replay.steps(np.arange(5), np.arange(1))
    assert [*updates.events["dwell"], *queries.events["dwell"]] == [-1, -1, -1]


class Fixed:
    def __init__(self, *items):
        self.items = list(items)

    def fit(self, clicks):
        pass

    def recommend(self, items, k):
        return self.items[:k]


def test_metrics_by_hand(tmp_path):
    catalog = {
        "a": nptas.Item(categories=("x",)),
        "b": nptas.Item(categories=("x", "y")),
        "c": nptas.Item(categories=("z",)),
    }
    rows = parse("a@0 b@1 c@2 d@3 e@4", "e@10 a@11", "e@12 c@13", "e@14 =new@15")
    result = nptas.evaluate(Fixed(*"adbc"), log_of(rows, catalog), test_from=10, k=[2, 4])
    expected = {
        "cases": 3,
        "hr@2": 1 / 3,
        "hr@4": 2 / 3,
        "mrr@4": (1 + 1 / 4) / 3,
        "ndcg@4": (1 + 1 / math.log2(5)) / 3,
        "ild@4": 2 / 3,
        "ild_skipped@2": 3,
        "ild_skipped_as_0@2": 0,
        "coverage@4": 4 / 5,
        "unseen": 1 / 3,
    }
    assert {name: result["Fixed"][name] for name in expected} == pytest.approx(expected)
    assert result["Fixed"]["ild@2"] is None
    assert "Fixed (frozen)" in str(result)
    result.write_ranks(tmp_path / "ranks.csv")
    with (tmp_path / "ranks.csv").open() as file:
        written = [(r["session"], r["target"], r["rank_Fixed"]) for r in csv.DictReader(file)]
    assert written == [("s1", "a", "1"), ("s2", "c", "4"), ("s3", "'=new", "0")]


def test_one_policy_holds_for_all_models():
    log = nptas.simulate(300)
    result = nptas.evaluate([nptas.Trending(), Fixed()], log)
    assert result.ranks["Fixed"].tolist() == result.ranks["trending"].tolist()
    with pytest.raises(nptas.NptasError, match="one `fill`"):
        nptas.evaluate([nptas.STAN(), nptas.NPTAS(fill=False)], log)


def test_a_fitted_model_lends_only_its_given_parameters():
    log = nptas.simulate(600)
    fitted = nptas.NPTAS().fit(log)
    before = fitted.recommend([])
    result = nptas.evaluate([fitted, nptas.NPTAS()], log)
    assert result.ranks["nptas"].tolist() == result.ranks["nptas#2"].tolist()
    assert fitted.recommend([]) == before
    assert "last tenth" in result.notes[0]


def test_a_separate_test_log_keeps_its_sessions_apart_and_notes_overlap():
    train, test = log_of(parse("a@0 b@100")), log_of(parse("a@50 b@60"))
    result = nptas.evaluate(nptas.NPTAS(fill=False), train, test=test)
    assert result["nptas"]["hr@20"] == 1
    assert any("overlap" in note for note in result.notes)


def test_replay_goes_on_across_runs_of_cases():
    split = by_time(nptas.simulate(4000), nptas.clicks.simulator.START, None, "live", "all")
    model = nptas.Trending().fit(split.train)
    assert len(list(play_built_in(model, split.replay, 5))) > 1
    assert model.store.index.state["clicks"] == len(
        split.replay.log.before(split.replay.cutoffs[-1])
    )


def test_intervals_resample_sessions_not_cases():
    outcomes = np.random.default_rng(1).random(5000) < 0.5
    sessions = np.repeat(np.arange(5000), 9)
    low, high = Bootstrap(sessions).interval(outcomes[sessions].astype(float))
    assert high - low == pytest.approx(2 * 1.96 * 0.5 / math.sqrt(5000), rel=0.12)
