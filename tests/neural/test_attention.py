"""STAMP and SR-GNN against their papers' equations, one session at a time."""

from itertools import pairwise

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from neural.parts import (
    ITEMS,
    gated_update,
    prefixes_of,
    scrambled,
    session_lists,
    sigmoid,
    weights_of,
)

from nptas.models.neural.params import SRGNNParams, STAMPParams
from nptas.models.neural.srgnn import Graph, SRGNNNetwork
from nptas.models.neural.stamp import STAMPNetwork


def layer(weights, name, vector):
    return weights[f"{name}.weight"] @ vector + weights.get(f"{name}.bias", 0)


def plain_stamp(w, session):
    clicks = w["vectors.weight"][session]
    mean, last = clicks.mean(axis=0), clicks[-1]
    query = layer(w, "from_last", last) + layer(w, "from_mean", mean)
    attended = sum(
        layer(w, "attention", sigmoid(layer(w, "from_click", x) + query)) * x for x in clicks
    )
    general = np.tanh(layer(w, "general", attended + mean))
    current = np.tanh(layer(w, "current", last))
    return [sum(general * current * item) for item in w["vectors.weight"]]


def plain_srgnn(w, session, steps):
    moves = np.zeros((ITEMS, ITEMS))
    for source, destination in pairwise(session):
        moves[source, destination] += 1
    a_in, a_out = (m / np.maximum(m.sum(axis=1, keepdims=True), 1) for m in (moves.T, moves))
    nodes = w["vectors.weight"]
    for _ in range(steps):
        incoming = a_in @ nodes @ w["along_incoming.weight"].T
        outgoing = a_out @ nodes @ w["along_outgoing.weight"].T
        heard = np.hstack([incoming, outgoing])
        nodes = np.array([gated_update(w, "gates", heard[i], nodes[i]) for i in range(ITEMS)])
    local = nodes[session[-1]]
    query = layer(w, "from_last", local)
    whole = sum(
        layer(w, "attention", sigmoid(query + layer(w, "from_click", v))) * v
        for v in nodes[session]
    )
    return w["vectors.weight"] @ layer(w, "hybrid", np.concatenate([local, whole]))


@given(session_lists())
def test_stamp_attends_by_mean_and_last_click_and_scores_trilinearly(lists):
    network = scrambled(STAMPNetwork(ITEMS, STAMPParams(size=4)))
    expected = [plain_stamp(weights_of(network), session) for session in lists]
    np.testing.assert_allclose(network.scores(prefixes_of(lists)).detach(), expected, atol=1e-9)


@given(session_lists(), st.integers(1, 3))
def test_srgnn_propagates_and_reads_out_local_and_attended_global(lists, steps):
    network = scrambled(SRGNNNetwork(ITEMS, SRGNNParams(size=4, steps=steps)))
    expected = [plain_srgnn(weights_of(network), session, steps) for session in lists]
    np.testing.assert_allclose(network.scores(prefixes_of(lists)).detach(), expected, atol=1e-9)


def test_adjacency_of_a_session_that_returns_to_an_item():
    graph = Graph.of(prefixes_of([[1, 2, 3, 2, 4]]), ITEMS)
    assert graph.items.tolist() == [1, 2, 3, 4]
    outgoing, incoming = graph.outgoing(torch.eye(4)), graph.incoming(torch.eye(4))
    assert outgoing.tolist() == [[0, 1, 0, 0], [0, 0, 0.5, 0.5], [0, 1, 0, 0], [0, 0, 0, 0]]
    assert incoming.tolist() == [[0, 0, 0, 0], [0.5, 0, 0.5, 0], [0, 1, 0, 0], [0, 1, 0, 0]]
