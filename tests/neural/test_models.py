"""The neural models through the public interface."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from logs import log_of

import nptas
from nptas.models.registry import create

NAMES = ["gru4rec", "stamp", "srgnn"]
QUICK = {"size": 16, "epochs": 2, "negatives": 32, "batch_size": 32}


def log_from(sessions):
    rows = [
        (f"s{number}", item, 1_700_000_000 + 100 * number + at)
        for number, items in enumerate(sessions)
        for at, item in enumerate(items)
    ]
    return log_of(rows)


@pytest.fixture(scope="module")
def forks():
    """After "hub", the next click depends on the one before it. "lone" is only ever alone."""
    paths = [[f"from{n}", "hub", f"to{n}"] for n in range(4)]
    paths += [[f"to{n}", f"from{n}", f"aside{n}"] for n in range(4)]
    return log_from([["lone"]] + [paths[n] for n in np.random.default_rng(0).integers(8, size=500)])


@pytest.fixture(scope="module", params=NAMES)
def model(request, forks):
    return create(request.param, epochs=3).fit(forks)


def test_it_looks_further_back_than_the_last_click(model):
    for n in range(4):
        assert model.recommend([f"from{n}", "hub"], k=1).items == [f"to{n}"]


def test_gru4rec_learns_with_bpr_max_too(forks):
    model = nptas.GRU4Rec(epochs=3, loss="bpr-max", momentum=0.3).fit(forks)
    assert model.recommend(["from2", "hub"], k=1).items == ["to2"]


def test_clicks_on_items_that_it_never_learned_are_skipped(model):
    assert model.recommend(["new", "from1", "lone", "hub"], k=3) == model.recommend(
        ["from1", "hub"], k=3
    )


def test_what_it_has_not_learned_is_left_to_trending(model):
    assert model.recommend(["new", "lone"], k=3).scores == [0, 0, 0]
    top = model.recommend(["hub"], k=20)
    assert (top.items[-1], top.scores[-1]) == ("lone", 0)
    assert min(top.scores[:-1]) > 0


def test_a_batch_answers_as_single_calls_do(model):
    sessions = [[], ["from0"], ["new"], ["from3", "new", "hub"], ["hub", "from1"] * 40] * 30
    for session, top in zip(sessions, model.recommend_batch(sessions, k=3), strict=True):
        alone = model.recommend(session, k=3)
        assert top.items == alone.items
        assert top.scores == pytest.approx(alone.scores, rel=1e-3)


def test_only_the_latest_clicks_are_read(forks):
    model = nptas.STAMP(**QUICK, history=2, repeats=True).fit(forks)
    assert model.recommend(["to3", "from1", "hub"]) == model.recommend(["from1", "hub"])
    assert model.recommend(["from1", "hub"]) != model.recommend(["hub"])


@pytest.mark.parametrize("name", NAMES)
def test_the_seed_settles_the_result_and_the_callers_random_state_is_kept(name, forks):
    before = torch.get_rng_state()
    one, again, other = (
        create(name, **QUICK, seed=s).fit(forks).recommend(["hub"]) for s in (1, 1, 2)
    )
    assert one == again != other
    assert torch.equal(before, torch.get_rng_state())


def test_saved_weights_give_the_same_lists_after_new_items_came(model, tmp_path):
    model.save(tmp_path / "first")
    grown = nptas.load(tmp_path / "first")
    grown.observe("visit", "fresh", time=1_700_060_000)
    grown.save(tmp_path / "second")
    loaded = nptas.load(tmp_path / "second")
    assert loaded.recommend(["from2", "fresh"], k=5) == model.recommend(["from2"], k=5)
    assert loaded.recommend(["from2"], only=["fresh"]).items == ["fresh"]


@pytest.mark.parametrize("spoil", [lambda w: w[:-1], lambda w: w * np.nan, lambda w: w.astype(str)])
def test_damaged_weights_are_refused(model, spoil, tmp_path):
    model.save(tmp_path / "model.npz")
    with np.load(tmp_path / "model.npz") as file:
        arrays = dict(file)
    arrays["weights/vectors.weight"] = spoil(arrays["weights/vectors.weight"])
    np.savez(tmp_path / "model.npz", **arrays)
    with pytest.raises(nptas.ModelFileError, match="damaged"):
        nptas.load(tmp_path / "model.npz")


@pytest.mark.parametrize("protocol", ["hourly", "live"])
def test_it_is_labelled_as_frozen(protocol, forks):
    evaluation = nptas.evaluate(nptas.STAMP(**QUICK), forks, protocol=protocol)
    assert "stamp (frozen)" in str(evaluation)


@pytest.mark.parametrize("loss", ["cross-entropy", "bpr-max"])
def test_one_session_is_enough(loss):
    model = nptas.GRU4Rec(loss=loss, negatives=0).fit(log_from([["a", "b"]]))
    assert model.recommend(["a"]).items == ["b"]


def test_a_log_without_next_clicks_is_refused():
    with pytest.raises(nptas.LogError, match="no session has a second"):
        nptas.SRGNN().fit(log_from([["a"], ["b"]]))


@pytest.mark.parametrize(
    "params", [{"loss": "top1"}, {"hidden_dropout": 1}, {"seed": -1}, {"steps": 2}]
)
def test_wrong_parameters_are_named(params):
    with pytest.raises(nptas.NptasError, match=next(iter(params))):
        nptas.GRU4Rec(**params)


def test_without_torch_the_install_command_is_named(model, tmp_path, monkeypatch):
    model.save(tmp_path / "model")
    monkeypatch.setitem(sys.modules, "torch", None)
    for ask in (type(model), lambda: nptas.load(tmp_path / "model")):
        with pytest.raises(
            nptas.NptasError, match=r'^\w+ needs PyTorch.*pip install "nptas\[neural\]"'
        ):
            ask()


def test_the_core_does_not_import_torch():
    code = "import nptas, sys; nptas.evaluate, nptas.GRU4Rec(); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.mark.parametrize("name", NAMES)
def test_hit_rate_on_rsc15(name, real_data):
    train, test = (real_data / "rsc15" / f"{part}.tsv" for part in ("train", "test"))
    model = create(name, repeats=True, fill=False, epochs={"stamp": 4}.get(name, 2))
    (result,) = nptas.evaluate(model, train, test=test, k=20).results
    assert result["hr@20"] >= 0.55
