"""The details that rebuilds of GRU4Rec get wrong (Hidasi and Czapp, RecSys 2023)."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from neural.parts import (
    CPU,
    ITEMS,
    gated_update,
    prefixes_of,
    sampler_of,
    scrambled,
    session_lists,
    sessions_of,
    sigmoid,
    weights_of,
)

from nptas.models.neural.gru4rec import GRU4RecNetwork
from nptas.models.neural.params import GRU4RecParams
from nptas.models.neural.training import seeded

CLICKS = np.array([50, 20, 9, 4, 2, 1])


def network_with(items=ITEMS, size=4, **params):
    return scrambled(GRU4RecNetwork(items, GRU4RecParams(size=size, **params)))


def plain_hidden(weights, session):
    hidden = np.zeros(4)
    for item in session:
        clicked = weights.get("inputs.weight", weights["vectors.weight"])[item]
        hidden = gated_update(weights, "cell", clicked, hidden)
    return hidden


def test_a_waiting_session_takes_the_lane_of_one_that_ends():
    sessions = sessions_of([[10, 11, 12, 13], [20, 21], [30, 31, 32], [40, 41], [50, 51, 52]])
    steps = [
        sorted(
            zip(
                step.lanes.tolist(),
                step.items.tolist(),
                targets,
                step.continues.tolist(),
                strict=True,
            )
        )
        for step, targets in sessions.side_by_side(2, CPU)
    ]
    assert steps == [
        [(0, 10, 11, 0), (1, 20, 21, 0)],
        [(0, 11, 12, 1), (1, 30, 31, 0)],
        [(0, 12, 13, 1), (1, 31, 32, 1)],
        [(0, 40, 41, 0), (1, 50, 51, 0)],
        [(1, 51, 52, 1)],
    ]


@given(session_lists(shortest=2), st.integers(1, 8))
def test_each_next_click_is_learned_once_from_its_own_session_alone(lists, lanes):
    network = network_with()
    state = torch.ones(lanes, 4, dtype=torch.float64)
    found = [
        (target, *hidden)
        for step, targets in sessions_of(lists).side_by_side(lanes, CPU)
        for target, hidden in zip(targets, network.advance(step, state).tolist(), strict=True)
    ]
    weights = weights_of(network)
    expected = [(s[at], *plain_hidden(weights, s[:at])) for s in lists for at in range(1, len(s))]
    assert sorted(np.round(found, 8).tolist()) == sorted(np.round(expected, 8).tolist())


@given(session_lists(), st.booleans())
def test_scores_are_the_hidden_state_times_the_item_vectors_plus_a_bias(lists, shared):
    network = network_with(shared_embedding=shared)
    w = weights_of(network)
    expected = [w["vectors.weight"] @ plain_hidden(w, s) + w["bias.weight"][:, 0] for s in lists]
    np.testing.assert_allclose(network.scores(prefixes_of(lists)).detach(), expected, atol=1e-9)


def scored_batch(network, negatives):
    """The loss of a batch in which one target occurs twice, and its scores with nothing merged."""
    targets = np.array([0, 3, 0, 5])
    hidden = np.random.default_rng(1).normal(size=(4, 4))
    loss = network.loss(torch.tensor(hidden), targets, sampler_of(CLICKS)).item()
    columns = np.concatenate([targets, sampler_of(CLICKS).draw(negatives)])
    w = weights_of(network)
    return loss, hidden @ w["vectors.weight"][columns].T + w["bias.weight"][columns, 0], columns


@pytest.mark.parametrize("negatives", [0, 9])
@pytest.mark.parametrize("logq", [0.0, 0.5, 1.0])
def test_cross_entropy_is_one_softmax_over_targets_and_draws(negatives, logq):
    loss, scores, columns = scored_batch(network_with(negatives=negatives, logq=logq), negatives)
    scores -= logq * np.log(np.concatenate([CLICKS[columns[:4]], CLICKS[columns[4:]] ** 0.5]))
    expected = sum(np.log(np.exp(row).sum()) - row[own] for own, row in enumerate(scores))
    # Merging an item's copies adds a term that no weight changes.
    correction = np.concatenate([CLICKS[columns[:4]], CLICKS[columns[4:]] ** 0.5]) ** -logq
    merged = sum(np.log(correction[columns == columns[i]].sum() / correction[i]) for i in range(4))
    assert loss + merged == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("negatives", [0, 9])
@pytest.mark.parametrize(("penalty", "elu"), [(0.0, 0.0), (1.5, 0.0), (1.0, 0.5)])
def test_bpr_max_weighs_negatives_by_their_softmax_and_penalises_scores(negatives, penalty, elu):
    network = network_with(loss="bpr-max", negatives=negatives, score_penalty=penalty, elu=elu)
    loss, scores, _ = scored_batch(network, negatives)
    if elu:
        scores = np.where(scores > 0, scores, elu * np.expm1(scores))
    expected = 0
    for own, row in enumerate(scores):
        others = np.delete(row, own)
        share = np.exp(others) / np.exp(others).sum()
        expected += -np.log(share @ sigmoid(row[own] - others)) + penalty * share @ others**2
    assert loss == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("shared", [True, False])
def test_a_step_changes_only_the_vectors_of_its_inputs_targets_and_draws(shared):
    network = network_with(items=1000, negatives=5, shared_embedding=shared, momentum=0.5)
    before = {name: weight.copy() for name, weight in weights_of(network).items()}
    losses = network.losses(sessions_of([[1, 2], [3, 4]]), 2, sampler_of([1] * 1000), None)
    next(losses).backward()
    network.optimizer().step()
    changed = {
        name: set(np.flatnonzero((weight != before[name]).any(axis=1)))
        for name, weight in weights_of(network).items()
        if weight.ndim == 2 and len(weight) == 1000
    }
    scored = {2, 4, *sampler_of([1] * 1000).draw(5)}
    if shared:
        assert changed == {"vectors.weight": scored | {1, 3}, "bias.weight": scored}
    else:
        assert changed == {"vectors.weight": scored, "bias.weight": scored, "inputs.weight": {1, 3}}


@pytest.mark.parametrize(("embedding", "hidden"), [(0.5, 0.0), (0.0, 0.25), (0.2, 0.6)])
def test_the_two_dropouts_are_separate_and_only_for_training(embedding, hidden):
    network = network_with(size=50, embedding_dropout=embedding, hidden_dropout=hidden)
    fed = []
    network.cell.register_forward_pre_hook(lambda _, inputs: fed.append(inputs[0]))
    for training in (True, False):
        with seeded(0):
            state = network.train(training).encode(prefixes_of([[1]] * 200))
        dropped = [(values == 0).double().mean().item() for values in (fed[-1], state)]
        assert dropped == pytest.approx([embedding, hidden] if training else [0, 0], abs=0.02)
