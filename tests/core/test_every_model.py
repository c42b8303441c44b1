"""What holds for every model."""

import numpy as np
import pytest
from logs import log_of, parse

import nptas
from nptas.errors import MissingExtraError
from nptas.models.registry import CLASSES, create

# Settings that keep a slow model's training short.
QUICK = {
    name: {"size": 16, "epochs": 1, "batch_size": 64} for name in ("gru4rec", "stamp", "srgnn")
}


@pytest.fixture(scope="module")
def log():
    return nptas.simulate(1500, articles=120, days=2)


@pytest.fixture(scope="module", params=[name.lower() for name in CLASSES])
def unfitted(request):
    try:
        return create(request.param, **QUICK.get(request.param, {}))
    except MissingExtraError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def model(unfitted, log):
    return unfitted.fresh().fit(log)


@pytest.fixture(scope="module")
def sessions(log):
    return [[], ["unknown"], *(log.item_ids[at : at + 1 + at % 4] for at in range(0, 100, 7))]


def test_lists_are_full_distinct_sorted_and_new(model, sessions):
    for items in sessions:
        top = model.recommend(items, 15)
        assert len(set(top.items) - set(items)) == len(top.scores) == 15
        assert top.scores == pytest.approx(sorted(top.scores, reverse=True), rel=1e-4)


def test_filters_hold_for_filled_items_too(model, log, sessions):
    some = set(log.item_ids[::9])
    science = {item for item in log.item_ids if log.catalog[item].categories == ("Science",)}
    now = model.store.index.clock
    recent = {item for item in log.item_ids if now - log.catalog[item].published <= 36_000}
    for items in sessions:
        unfiltered = model.recommend(items)
        for filters, allowed in [
            ({"only": some}, some),
            ({"only": []}, set()),
            ({"exclude": some}, set(log.item_ids) - some),
            ({"categories": "Science", "exclude": some}, science - some),
            ({"categories": ["no such category"]}, set()),
            ({"max_age": "10h"}, recent),
        ]:
            assert set(model.recommend(items, 500, **filters).items) == allowed - set(items)
        assert model.recommend(items) == unfiltered


def test_hidden_and_expired_items_are_in_no_list(unfitted, log):
    model = unfitted.fresh().fit(log)
    first, second, third = model.recommend([log.item_ids[-1]], 3).items
    now = model.store.index.clock
    entries = nptas.Item(hidden=True), nptas.Item(expires=now), nptas.Item(expires=now + 60)
    model.update_catalog(dict(zip([first, second, third], entries, strict=True)))
    assert model.recommend([log.item_ids[-1]], only=[first, second, third]).items == [third]
    assert third not in model.recommend([log.item_ids[-1]], 500, now=now + 60).items


def test_batch_and_explain_give_the_same_lists(model, log, sessions):
    exclude = log.item_ids[:30]
    batch = model.recommend_batch(sessions * 20, 8, exclude=exclude)
    for items, listed in zip(sessions * 20, batch, strict=True):
        top = model.recommend(items, 8, exclude=exclude)
        assert listed.items == top.items
        assert listed.scores == pytest.approx(top.scores, rel=1e-4)
    for items in sessions:
        why = model.explain(items)
        assert [reason.item for reason in why.reasons] == model.recommend(items).items
        assert all(reason.why and reason.title for reason in why.reasons)


def test_a_batch_of_a_log_uses_its_times_and_names(model):
    other = nptas.simulate(40, articles=200, days=2, seed=1)
    for session, listed in zip(other.session_ids, model.recommend_batch(other), strict=True):
        _, items, times, _, contexts = zip(*(c for c in other if c.session == session), strict=True)
        top = model.recommend(items, times=times, session=session, context=contexts[-1])
        assert listed.items == top.items


def test_reloading_changes_nothing_and_learning_goes_on(unfitted, log, sessions, tmp_path):
    model = unfitted.fresh().fit(log)
    model.observe("stray", "new", 4e9)
    model.save(tmp_path / "model.nptas")
    loaded = nptas.load(tmp_path / "model.nptas")
    assert (type(loaded), loaded.params, loaded.given) == (type(model), model.params, model.given)
    for each in model, loaded:
        each.observe(log.session_ids[-1], "newer", log.time[-1] + 5, context={"device": "phone"})
    for items in sessions:
        first, second = model.recommend(items, 200), loaded.recommend(items, 200)
        assert first.items == second.items
        assert first.scores == pytest.approx(second.scores, rel=1e-4)
    assert "newer" in loaded.recommend([], 500).items


def test_an_empty_model_and_a_tiny_log_work(unfitted, tmp_path):
    model = unfitted.fresh()
    assert model.recommend(["a"]).items == model.explain(["a"]).items == []
    model.save(tmp_path / "empty.nptas")
    assert nptas.load(tmp_path / "empty.nptas").recommend([]).items == []
    assert model.fit(log_of(parse("a@0 b@5", "a@9"))).recommend(["a"]).items == ["b"]
    assert np.shape(model.recommend_batch([]).codes)[0] == 0


def test_an_observed_session_can_be_asked_for_by_name(model, log):
    for session in log.session_ids[-5:]:
        _, items, times, _, contexts = zip(*(c for c in log if c.session == session), strict=True)
        top = model.recommend(items, times=times, session=session, context=contexts[-1])
        assert model.recommend_for(session).items == top.items
    assert model.recommend_for("never seen") == model.recommend([])
