import pytest

import nptas
from nptas.models.registry import create

SESSION_REC = {"neighbors": 100, "sample": 500, "repeats": True, "fill": False}
STAN = {"position_scale": 1.02, "recency_scale": "5d", "distance_scale": 2.05}


@pytest.mark.parametrize(
    ("name", "params", "hit_rate", "mrr"),
    [
        ("sknn", {}, 0.641, 0.321),
        ("vsknn", {}, 0.680, 0.361),
        ("stan", STAN, 0.680, 0.367),
        ("vstan", STAN | {"anchor_scale": 1.02, "idf_weight": 5}, 0.676, 0.374),
    ],
)
def test_rsc15_agrees_with_session_rec(real_data, name, params, hit_rate, mrr):
    train, test = real_data / "rsc15/train.tsv", real_data / "rsc15/test.tsv"
    result = nptas.evaluate(create(name, **SESSION_REC, **params), train, test=test)[name]
    assert result["cases"] == 10_152
    assert (result["hr@20"], result["mrr@20"]) == pytest.approx((hit_rate, mrr), abs=0.01)


@pytest.fixture(scope="module")
def globo(real_data):
    return nptas.read_clicks(real_data / "globo/clicks.parquet", preset="globo")


def test_nptas_on_its_defaults_live_on_globo(globo):
    period = {"test_from": "2017-10-05T03:00Z", "test_until": "2017-10-17T03:00Z"}
    result = nptas.evaluate(nptas.NPTAS(), globo, targets="last", **period)["nptas"]
    assert result["cases"] == 761_369
    assert result["hr@20"] >= 0.66
    assert result["ndcg@20"] >= 0.35


def test_globos_stray_dates_do_not_move_the_clock_or_trend(globo):
    end = 1_508_209_200  # 2017-10-17T03:00Z
    whole, cut = (nptas.Trending().fit(log) for log in (globo, globo.before(end)))
    assert abs(whole.store.index.clock - end) < 2 * 3600
    assert len(set(whole.recommend([]).items) & set(cut.recommend([]).items)) >= 6
