"""The ranker: two small hidden layers beside a linear term, and a softmax over the candidates."""

import numpy as np

from nptas.index.jit import Record, Rows, inlined, kernel
from nptas.index.ranker.layout import FEATURES, HIDDEN, SECOND_HIDDEN, SESSION_FEATURES
from nptas.index.ranker.matrices import TILE_ROWS, add_product, add_scaled, clear, dot, flat
from nptas.index.weights import decay


@kernel
def forward(network: Record, session: Rows, features: Rows, count: int, layers: Record) -> None:
    """Set `layers.logits` for the first `count` rows. Rows up to a whole tile must exist."""
    padded = -(-count // TILE_ROWS) * TILE_ROWS
    bias, first, second = layers.bias, layers.first[:padded], layers.second[:padded]
    for unit in range(HIDDEN):
        bias[unit] = network.first_bias[unit]
    for feature in range(SESSION_FEATURES):
        add_scaled(bias, network.session[feature], session[feature], HIDDEN)
    clear(first)
    clear(second)
    for at in range(padded):
        add_scaled(first[at], bias, 1, HIDDEN)
        add_scaled(second[at], network.second_bias, 1, SECOND_HIDDEN)
    _layer(features, network.first, first)
    _layer(first, network.second, second)
    for at in range(count):
        hidden = dot(second[at], network.last, SECOND_HIDDEN)
        layers.logits[at] = hidden + dot(features[at], network.direct, FEATURES)


@inlined
def _layer(inputs: Rows, weights: Rows, out: Rows) -> None:
    add_product(inputs, weights, out)
    values = flat(out)
    for at in range(len(values)):
        values[at] = values[at] if values[at] > 0 else np.float32(0)


@kernel
def softmax(logits: Rows, chances: Rows) -> None:
    top, total = -np.inf, 0.0
    for at in range(len(chances)):
        top = max(top, logits[at])
    for at in range(len(chances)):
        chances[at] = decay(logits[at] - top)
    for chance in chances:
        total += chance
    for at in range(len(chances)):
        chances[at] /= total
