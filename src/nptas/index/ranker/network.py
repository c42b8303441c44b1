"""The ranker: two small hidden layers beside a linear term, and a softmax over the candidates."""

import numpy as np

from nptas.index.jit import Record, Rows, inlined, summing
from nptas.index.ranker.layout import FEATURES, HIDDEN, SECOND_HIDDEN, SESSION_FEATURES
from nptas.index.ranker.matrices import TILE_ROWS, add_product
from nptas.index.weights import decay


@summing
def forward(network: Record, session: Rows, features: Rows, count: int, layers: Record) -> None:
    """Set `layers.logits` for the first `count` rows. Rows up to a whole tile must exist."""
    padded = -(-count // TILE_ROWS) * TILE_ROWS
    bias, first, second = layers.bias, layers.first[:padded], layers.second[:padded]
    for unit in range(HIDDEN):
        bias[unit] = network.first_bias[unit]
    for feature in range(SESSION_FEATURES):
        if session[feature] != 0:
            for unit in range(HIDDEN):
                bias[unit] += session[feature] * network.session[feature, unit]
    _layer(features, network.first, bias, first)
    _layer(first, network.second, network.second_bias, second)
    for at in range(count):
        logit = np.float32(0)
        for unit in range(SECOND_HIDDEN):
            logit += second[at, unit] * network.last[unit]
        for feature in range(FEATURES):
            logit += features[at, feature] * network.direct[feature]
        layers.logits[at] = logit


@inlined
def _layer(inputs: Rows, weights: Rows, bias: Rows, out: Rows) -> None:
    for at in range(out.shape[0]):
        for unit in range(out.shape[1]):
            out[at, unit] = bias[unit]
    add_product(inputs, weights, out)
    flat = out.reshape(-1)
    for at in range(len(flat)):
        flat[at] = flat[at] if flat[at] > 0 else np.float32(0)


@summing
def softmax(logits: Rows, chances: Rows) -> None:
    top, total = -np.inf, 0.0
    for at in range(len(chances)):
        top = max(top, logits[at])
    for at in range(len(chances)):
        chances[at] = decay(logits[at] - top)
        total += chances[at]
    for at in range(len(chances)):
        chances[at] /= total
