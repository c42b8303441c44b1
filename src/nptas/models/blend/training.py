"""Learns the ranker's weights: Adam on a softmax loss over each example's candidates."""

import math

import numpy as np

from nptas.index.jit import Record, Rows, entry, inlined, kernel
from nptas.index.ranker.layout import (
    FEATURES,
    HIDDEN,
    LAYERS,
    NETWORK,
    SECOND_HIDDEN,
    SESSION_FEATURES,
    VISITOR,
)
from nptas.index.ranker.matrices import add_product, clear, flat
from nptas.index.ranker.network import forward, softmax
from nptas.index.vectors import load, repeat, store
from nptas.models.blend.examples import ROWS, STEPS

BATCH = 64
LEARNING_RATE = 0.005
WEIGHT_DECAY = 0.08
EPOCHS = 8


def train(examples: Rows) -> Rows:
    """One NETWORK row. The same examples always give the same weights."""
    random = np.random.default_rng(0)
    some = examples[:: max(1, len(examples) // 5000)]
    centre, scale = _standardiser(some["features"].reshape(-1, FEATURES) / STEPS)
    session_centre, session_scale = _standardiser(some["session"])
    session_centre[VISITOR:], session_scale[VISITOR:] = 0, 1  # these are 0 or 1, and mostly 0
    network = np.zeros(1, NETWORK)
    for name, inputs in ("first", FEATURES), ("second", HIDDEN), ("last", 16 * SECOND_HIDDEN):
        network[name] = random.normal(0, inputs**-0.5, network[name].shape)
    gradient = np.zeros(1, NETWORK)
    moments = np.zeros((2, NETWORK.itemsize // 4), np.float32)
    order = np.concatenate([random.permutation(len(examples)) for _ in range(EPOCHS)])
    flat = network.view(np.float32), gradient.view(np.float32)
    scaling = centre, scale, session_centre, session_scale
    _descend(network, gradient, *flat, moments, examples, order, scaling)
    # Fold the standardising into the weights, so that a query need not do it.
    weights = network[0]
    weights["first"] *= scale[:, None]
    weights["direct"] *= scale
    weights["session"] *= session_scale[:, None]
    weights["first_bias"] -= centre @ weights["first"] + session_centre @ weights["session"]
    return network


def _standardiser(values: Rows) -> tuple[Rows, Rows]:
    """A feature that never varied gets no weight, so it does no harm if it varies later."""
    spread = values.std(axis=0, dtype=np.float64)
    scale = np.where(spread > 1e-3, 1 / np.maximum(spread, 0.3), 0)
    return values.mean(axis=0).astype(np.float32), scale.astype(np.float32)


@entry
def _descend(
    network: Rows,
    gradient: Rows,
    weights: Rows,
    slopes: Rows,
    moments: Rows,
    examples: Rows,
    order: Rows,
    scaling: tuple[Rows, Rows, Rows, Rows],
) -> None:
    """`weights` and `slopes` are flat views of `network` and `gradient`."""
    centre, scale, session_centre, session_scale = scaling
    session = np.empty(SESSION_FEATURES, np.float32)
    features = np.empty((ROWS, FEATURES), np.float32)
    layers, chances = np.empty(2, LAYERS), np.empty(ROWS)
    transposed = np.empty((SECOND_HIDDEN, HIDDEN), np.float32)
    steps = -(-len(order) // BATCH)
    for step in range(steps):
        for unit in range(HIDDEN):
            for other in range(SECOND_HIDDEN):
                transposed[other, unit] = network[0].second[unit, other]
        for number in order[step * BATCH : (step + 1) * BATCH]:
            example = examples[number]
            for at in range(SESSION_FEATURES):
                session[at] = (example.session[at] - session_centre[at]) * session_scale[at]
            for row in range(ROWS):
                for at in range(FEATURES):
                    value = np.float32(example.features[row, at]) * np.float32(1 / STEPS)
                    features[row, at] = (value - centre[at]) * scale[at]
            forward(network[0], session, features, len(features), layers[0])
            for row in range(ROWS):
                layers[0].logits[row] += example.offsets[row]
            softmax(layers[0].logits, chances)
            chances[0] -= 1.0
            _backward(network[0], transposed, session, features, chances, layers, gradient[0])
        rate = LEARNING_RATE * min((step + 1) / 50, 1 - step / steps)
        _adam(weights, slopes, moments[0], moments[1], step + 1, rate)


@kernel
def _backward(
    network: Record,
    transposed: Rows,
    session: Rows,
    features: Rows,
    errors: Rows,
    layers: Rows,
    gradient: Record,
) -> None:
    """Add one example's gradient. `layers` holds the activations, then room for their slopes."""
    first, second = layers[0].first[:ROWS], layers[0].second[:ROWS]
    first_slope, second_slope = layers[1].first[:ROWS], layers[1].second[:ROWS]
    direct, last = load(gradient.direct, 0, FEATURES), load(gradient.last, 0, SECOND_HIDDEN)
    for row in range(ROWS):
        error = errors[row] if abs(errors[row]) > 1e-8 else 0.0  # denormals are slow
        direct = direct + load(features[row], 0, FEATURES) * error
        last = last + load(second[row], 0, SECOND_HIDDEN) * error
        store(second_slope[row], 0, load(network.last, 0, SECOND_HIDDEN) * error)
    store(gradient.direct, 0, direct)
    store(gradient.last, 0, last)
    _only_where_active(second_slope, second)
    add_product(first.T, second_slope, gradient.second)
    clear(first_slope)
    add_product(second_slope, transposed, first_slope)
    _only_where_active(first_slope, first)
    add_product(features.T, first_slope, gradient.first)
    bias, second_bias = repeat(np.float32(0), HIDDEN), load(gradient.second_bias, 0, SECOND_HIDDEN)
    for row in range(ROWS):
        bias = bias + load(first_slope[row], 0, HIDDEN)
        second_bias = second_bias + load(second_slope[row], 0, SECOND_HIDDEN)
    store(gradient.second_bias, 0, second_bias)
    store(gradient.first_bias, 0, load(gradient.first_bias, 0, HIDDEN) + bias)
    for at in range(SESSION_FEATURES):
        store(gradient.session[at], 0, load(gradient.session[at], 0, HIDDEN) + bias * session[at])


@inlined
def _only_where_active(slopes: Rows, activations: Rows) -> None:
    values, active = flat(slopes), flat(activations)
    for at in range(len(values)):
        values[at] = values[at] if active[at] > 0 else np.float32(0)


@inlined
def _adam(weights: Rows, slopes: Rows, mean: Rows, square: Rows, step: int, rate: float) -> None:
    corrected = rate * math.sqrt(1 - 0.999**step) / (1 - 0.9**step)
    for at in range(len(weights)):
        slope = slopes[at] / BATCH + 1e-12  # keeps an unused weight's moments from going denormal
        mean[at] = 0.9 * mean[at] + 0.1 * slope
        square[at] = 0.999 * square[at] + 0.001 * slope * slope
        change = corrected * mean[at] / (math.sqrt(square[at]) + 1e-6)
        weights[at] -= change + rate * WEIGHT_DECAY * weights[at]
        slopes[at] = 0
