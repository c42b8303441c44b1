"""Small sessions and networks for the neural tests."""

import numpy as np
import torch
from hypothesis import strategies as st

from nptas.models.neural.batches import Prefixes, Sessions
from nptas.models.neural.losses import Sampler
from nptas.models.neural.training import seeded

CPU = torch.device("cpu")
ITEMS = 6


def session_lists(shortest=1):
    clicks = st.lists(st.integers(0, ITEMS - 1), min_size=shortest, max_size=7)
    return st.lists(clicks, min_size=1, max_size=6)


def sessions_of(lists):
    return Sessions(np.concatenate(lists), np.cumsum([0, *map(len, lists)]))


def prefixes_of(lists):
    sessions = sessions_of(lists)
    return Prefixes.cut(sessions.items, sessions.bounds[:-1], sessions.bounds[1:], CPU)


def sampler_of(clicks, alpha=0.5):
    return Sampler(np.array(clicks), alpha, np.random.default_rng(0), CPU)


def scrambled(network):
    """With every weight far from zero, so that each term of a formula shows."""
    with seeded(0):
        for weight in network.parameters():
            torch.nn.init.normal_(weight, std=0.7)
    return network.double().eval()


def weights_of(network):
    return {name: weight.numpy() for name, weight in network.state_dict().items()}


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def gated_update(weights, cell, given, state):
    """A GRU step, with the reset gate after the product as PyTorch and cuDNN have it."""
    x = np.split(weights[f"{cell}.weight_ih"] @ given + weights[f"{cell}.bias_ih"], 3)
    h = np.split(weights[f"{cell}.weight_hh"] @ state + weights[f"{cell}.bias_hh"], 3)
    reset, keep = sigmoid(x[0] + h[0]), sigmoid(x[1] + h[1])
    return keep * state + (1 - keep) * np.tanh(x[2] + reset * h[2])
