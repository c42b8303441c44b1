import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from neural.parts import CPU, prefixes_of, sampler_of, session_lists, sessions_of

from nptas.models.neural.optimizers import Adagrad, Adam
from nptas.models.neural.params import STAMPParams
from nptas.models.neural.stamp import STAMPNetwork
from nptas.models.neural.training import has_stalled, train, validation_score


@given(session_lists(shortest=2), st.integers(1, 4), st.integers(1, 4))
def test_each_click_is_a_target_of_the_latest_clicks_before_it(lists, batch_size, history):
    sessions = sessions_of(lists)
    found = [
        (batch.items[batch.owner == row].tolist(), target)
        for batch, targets in sessions.prefixes(sessions.target_rows, batch_size, history, CPU)
        for row, target in enumerate(targets)
    ]
    assert found == [(s[:at][-history:], s[at]) for s in lists for at in range(1, len(s))]


@pytest.mark.parametrize(
    ("alpha", "odds"), [(0, [1, 0, 1, 1]), (0.5, [4, 0, 2, 1]), (1, [16, 0, 4, 1])]
)
def test_negatives_are_drawn_by_popularity(alpha, odds):
    drawn = np.bincount(sampler_of([16, 0, 4, 1], alpha).draw(50_000))
    assert drawn[1] == 0
    np.testing.assert_allclose(drawn / 50_000, np.divide(odds, sum(odds)), atol=0.01)


def test_on_average_the_sampled_softmax_counts_each_clicked_item_once():
    sampler = sampler_of([30, 0, 9, 4, 1, 1])
    counted = np.zeros(6)
    for _ in range(3000):
        candidates = sampler.standing_for_all(np.array([4, 0, 4]), 3)
        counted[candidates.items.numpy()] += candidates.weights.numpy()
    assert candidates.items[candidates.target].tolist() == [4, 0, 4]
    np.testing.assert_allclose(counted / 3000, [1, 0, 1, 1, 1, 1], atol=0.08)
    assert sampler.standing_for_all(np.array([4]), None).items.tolist() == [0, 2, 3, 4, 5]


@pytest.mark.parametrize("sparse", [True, False])
@pytest.mark.parametrize(
    ("ours", "reference"),
    [
        (lambda w: Adam(w, 0.1, 0.01), lambda w: torch.optim.Adam(w, 0.1, weight_decay=0.01)),
        (
            lambda w: Adagrad(w, 0.1, 0),
            lambda w: torch.optim.Adagrad(w, 0.1, initial_accumulator_value=1e-6),
        ),
    ],
)
def test_optimisers_agree_with_pytorch_where_every_row_is_used(ours, reference, sparse):
    def descend(make_optimizer, sparse):
        start = torch.arange(6.0).reshape(3, 2)
        table = torch.nn.Embedding.from_pretrained(start, freeze=False, sparse=sparse)
        optimizer = make_optimizer(table.parameters())
        for _ in range(5):
            table.zero_grad()
            table(torch.tensor([2, 0, 1, 2])).sin().sum().backward()
            optimizer.step()
        return table.weight

    torch.testing.assert_close(descend(ours, sparse), descend(reference, sparse=False))


def test_momentum_carries_part_of_the_last_step():
    weight = torch.zeros(1, requires_grad=True)
    optimizer = Adagrad([weight], learning_rate=0.1, momentum=0.5)
    for _ in range(2):
        weight.sum().backward()
        optimizer.step()
    assert weight.item() == pytest.approx(-0.1 - (0.05 + 0.1 / np.sqrt(2)), rel=1e-5)


@pytest.mark.parametrize(
    ("scores", "stalled"),
    [
        ([0.3, 0.2], False),
        ([0.3, 0.2, 0.1], True),
        ([0.3, 0.301, 0.302], True),
        ([0.3, 0.2, 0.4], False),
        ([0.0, 0.0, 0.0], False),
    ],
)
def test_patience(scores, stalled):
    assert has_stalled(scores, patience=2) == stalled


def trained_stamp(lists, **params):
    params = STAMPParams(size=16, learning_rate=0.03, **params)
    return params, *train(lambda: STAMPNetwork(30, params), sessions_of(lists), params)


def test_training_stops_early_and_returns_to_its_best_epoch():
    noise = np.random.default_rng(0).integers(30, size=(200, 3))
    params, network, scores = trained_stamp(noise, epochs=50, catch_up=False)
    assert len(scores) < 50
    assert scores[-1] < max(scores)
    assert validation_score(network, sessions_of(noise[180:]), params) == max(scores)


@pytest.mark.parametrize(
    ("params", "knows_the_news"),
    [({}, True), ({"validation": 0}, True), ({"catch_up": False}, False)],
)
def test_the_newest_sessions_are_held_out_and_then_learned(params, knows_the_news):
    old = [[item % 10, (item + 1) % 10] for item in range(1350)]
    _, network, scores = trained_stamp(old + [[15, 20]] * 150, epochs=2, **params)
    assert not any(scores)
    assert (network.scores(prefixes_of([[15]])).argmax() == 20) == knows_the_news
