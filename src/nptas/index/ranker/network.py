"""The ranker: two small hidden layers beside a linear term, and a softmax over the candidates."""

import numpy as np

from nptas.index.jit import Record, Rows, inlined, kernel
from nptas.index.ranker.layout import FEATURES, HIDDEN, SECOND_HIDDEN, SESSION_FEATURES
from nptas.index.ranker.matrices import TILE_ROWS, add_product, flat
from nptas.index.vectors import load, store, total
from nptas.index.weights import decay


@kernel
def forward(network: Record, session: Rows, features: Rows, count: int, layers: Record) -> None:
    """Set `layers.logits` for the first `count` rows. Rows up to a whole tile must exist."""
    padded = -(-count // TILE_ROWS) * TILE_ROWS
    first, second = layers.first[:padded], layers.second[:padded]
    bias = load(network.first_bias, 0, HIDDEN)
    for feature in range(SESSION_FEATURES):
        bias = bias + load(network.session, feature * HIDDEN, HIDDEN) * session[feature]
    for at in range(padded):
        store(first, at * HIDDEN, bias)
        store(second, at * SECOND_HIDDEN, load(network.second_bias, 0, SECOND_HIDDEN))
    _layer(features, network.first, first)
    _layer(first, network.second, second)
    last, direct = load(network.last, 0, SECOND_HIDDEN), load(network.direct, 0, FEATURES)
    for at in range(count):
        hidden = total(load(second, at * SECOND_HIDDEN, SECOND_HIDDEN) * last)
        layers.logits[at] = hidden + total(load(features, at * FEATURES, FEATURES) * direct)


@inlined
def _layer(inputs: Rows, weights: Rows, out: Rows) -> None:
    add_product(inputs, weights, out)
    values = flat(out)
    for at in range(len(values)):
        values[at] = values[at] if values[at] > 0 else np.float32(0)


@kernel
def softmax(logits: Rows, chances: Rows) -> None:
    top, whole = -np.inf, 0.0
    for at in range(len(chances)):
        top = max(top, logits[at])
    for at in range(len(chances)):
        chances[at] = decay(logits[at] - top)
    for chance in chances:
        whole += chance
    for at in range(len(chances)):
        chances[at] /= whole
