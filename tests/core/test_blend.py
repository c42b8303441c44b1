import copy
import threading
from dataclasses import replace

import numpy as np
import pytest
from numba import njit

import nptas
from nptas.evaluation.players import play_built_in
from nptas.evaluation.split import by_time
from nptas.index.ranker import layout
from nptas.index.ranker.matrices import add_product
from nptas.models.blend import examples


@pytest.fixture(scope="module")
def log():
    return nptas.simulate(4000, articles=300, days=3)


@pytest.fixture(scope="module")
def model(log):
    return nptas.Blend().fit(log)


def test_matrix_product_equals_numpys():
    random = np.random.default_rng(0)
    left, right, out = (random.random(s, np.float32) for s in [(7, 8), (7, 32), (8, 32)])
    expected = out + left.T @ right
    njit(lambda left, right, out: add_product(left.T, right, out))(left, right, out)
    assert out == pytest.approx(expected, rel=1e-5)


def test_scores_are_the_networks_softmax(model, log):
    top = model.recommend(log.item_ids[-3:], 5)
    with model.store.index.reading() as work:
        (case,) = work.copy_of("case", layout.CASE, 1)
    (net,) = model.store.index.network
    features = case["features"][: case["count"]].astype(float)
    first = features @ net["first"] + case["session"] @ net["session"] + net["first_bias"]
    second = np.maximum(first, 0) @ net["second"] + net["second_bias"]
    odds = np.exp(np.maximum(second, 0) @ net["last"] + features @ net["direct"])
    assert top.scores == pytest.approx(np.sort(odds / odds.sum())[::-1][:5], rel=1e-3)


@pytest.mark.parametrize("bare", [False, True])
def test_it_beats_nptas_with_or_without_catalogue_and_context(log, bare):
    if bare:
        log = replace(log, catalog={}, contexts=[{}], context=np.zeros_like(log.context))
    result = nptas.evaluate([nptas.Blend(), nptas.NPTAS()], log)
    assert result["blend"]["params"]["ranker"]
    assert result.difference("blend", "nptas", "ndcg")["low"] > 0


def test_on_a_small_log_it_is_nptas():
    result = nptas.evaluate([nptas.Blend(), nptas.NPTAS()], nptas.simulate(150, articles=60))
    assert result["blend"]["params"]["ranker"] is False
    assert result.ranks["blend"].tolist() == result.ranks["nptas"].tolist()


def test_a_ranker_that_learns_nothing_is_dropped(log):
    noise = np.random.default_rng(0).integers(len(log.item_ids), size=len(log), dtype=np.int32)
    shuffled = replace(log, item=noise, catalog={}).take(slice(3000))
    assert nptas.Blend(repeats=True).fit(shuffled).params.ranker is False


def test_it_learns_what_a_context_prefers_even_in_a_new_combination():
    random = np.random.default_rng(0)
    region = np.repeat(random.integers(4, size=3000), 2)
    item = np.where(np.arange(6000) % 2, 1 + 5 * region + random.integers(5, size=6000), 0)
    columns = {"session": np.arange(6000) // 2, "item": item, "time": 5.0 * np.arange(6000)}
    model = nptas.Blend().fit(nptas.read_clicks(columns | {"region": region}))
    top = model.recommend([0], 5, context={"region": 2, "device": "watch"})
    assert sorted(top.items) == [11, 12, 13, 14, 15]
    assert "visitors like this one" in str(model.explain([0], 5, context={"region": 2}))


def test_with_repeats_it_learns_when_people_return():
    random = np.random.default_rng(0)
    first, second = random.integers(200, size=(2, 1500))
    items = np.column_stack([first, second, first]).ravel()
    columns = {"session": np.arange(4500) // 3, "item": items, "time": 5.0 * np.arange(4500)}
    model = nptas.Blend(repeats=True).fit(nptas.read_clicks(columns))
    assert model.recommend([17, 99], 1).items == [17]
    assert model.recommend([17, 99], 1).scores[0] > 0.9
    assert model.recommend([17], 1).scores[0] < 0.2


def test_diversity_trades_accuracy_for_spread(log):
    models = {str(value): nptas.Blend(diversity=value) for value in (0, 0.3, 1)}
    results = nptas.evaluate(models, log, k=10).results
    assert results[0]["ild@10"] < results[1]["ild@10"] < results[2]["ild@10"]
    assert results[0]["ndcg@10"] > results[2]["ndcg@10"]


def test_observing_equals_holding_the_clicks(model, log):
    early = log.take(slice(len(log) - 900))
    snapshot = model.snapshot()._replace(holdings=nptas.Trending().fit(early).store.holdings())
    live = nptas.Blend.from_snapshot(snapshot)
    for click in list(log)[len(early) :]:
        live.observe(*click)
    for session in log.session_ids[-30:]:
        expected, got = model.recommend_for(session), live.recommend_for(session)
        assert got.items == expected.items
        assert got.scores == pytest.approx(expected.scores, rel=1e-3)


def test_later_clicks_change_no_example_and_no_answer(model, log):
    cut = len(log) * 9 // 10
    other = replace(log, item=np.concatenate([log.item[:cut], log.item[cut:][::-1]])).take(
        slice(None)
    )
    found = []
    for each in log, other:
        cases = examples.plan_cases(each, 0, 10**6)
        past = cases.target_rows < cut
        cases = replace(cases, ends=cases.ends[past], cutoffs=cases.cutoffs[past])
        split = by_time(each, log.time[cut * 9 // 10], None, "live", "all")
        fitted = nptas.Blend().fit(split.train)
        lists = np.concatenate([codes for _, codes in play_built_in(fitted, split.replay, 10)])
        learned = examples.collect(model._method(), cases)
        found.append((learned.tobytes(), lists[split.replay.cutoffs < log.time[cut]].tolist()))
    assert found[0] == found[1]


@pytest.mark.parametrize(
    ("protocol", "lag", "staleness"), [("hourly", 0, 3600), ("live", 300, 600)]
)
def test_evaluate_sets_staleness_from_the_protocol(log, protocol, lag, staleness):
    result = nptas.evaluate(nptas.Blend(ranker=True, examples=300), log, protocol=protocol, lag=lag)
    assert result["blend"]["params"]["staleness"] == staleness


def test_refit_learns_a_ranker_and_loses_no_click_that_arrives_meanwhile(log):
    model, clicks = nptas.Blend(), list(log)
    for click in clicks[:9000]:
        model.observe(*click)
    refit = threading.Thread(target=model.refit)
    refit.start()
    for click in clicks[9000:]:
        model.observe(*click)
        model.recommend_for(click.session)
    refit.join()
    assert model.params.ranker
    assert model.store.index.state["clicks"] == len(log)
    assert copy.deepcopy(model).recommend(["a1"]).items == model.recommend(["a1"]).items
