"""Says in words why the ranker put an item where it is.

A group of features counts for as much as the item's logit falls when they are set to the
candidates' average.
"""

import msgspec
import numpy as np

from nptas.clicks.ids import Id
from nptas.index.jit import Rows, entry
from nptas.index.ranker import layout as at
from nptas.index.ranker.network import forward
from nptas.index.workspace import Workspace
from nptas.models.explanation import Explanation, Reason, of_last_query
from nptas.models.interface import Recommendations
from nptas.models.store import Store

_GROUPS = {
    "neighbors": range(at.VOTES, at.COUNTS),
    "much read just now": range(at.COUNTS, at.AUDIENCE),
    "read by visitors like this one": range(at.AUDIENCE, at.SOURCES),
    "often reached from the same items": range(at.SOURCES, at.CATEGORY_VOTES),
    "its category suits this session": [at.CATEGORY_VOTES, at.SAME_CATEGORY, at.SAME_CATEGORY + 1],
    "its age counts for it": [at.AGE],
    "visitors come back to what they have seen": range(at.IN_SESSION, at.FEATURES),
}
_WORTH_SAYING = 0.25
_MOST_REASONS = 3


def explain(store: Store, work: Workspace, top: Recommendations, network: Rows) -> Explanation:
    """Call while still reading the index."""
    plain = of_last_query(store, work, top)
    case = work.copy_of("case", at.CASE, 1)
    count = int(case["count"][0])
    if count == 0:
        return plain
    cases = np.repeat(case, 1 + len(_GROUPS))
    average = case["features"][0, :count].mean(axis=0)
    for without, columns in zip(cases["features"][1:], _GROUPS.values(), strict=True):
        without[:count, columns] = average[columns]
    logits = _logits(network, cases)
    ids = store.items.ids
    worth: dict[Id, list[float]] = {
        ids[code]: (logits[0, slot] - logits[1:, slot]).tolist()
        for slot, code in enumerate(case["items"][0, :count].tolist())
    }
    reasons = [_reworded(r, worth[r.item]) if r.item in worth else r for r in plain.reasons]
    return msgspec.structs.replace(plain, reasons=reasons)


def _reworded(reason: Reason, worth: list[float]) -> Reason:
    texts = [reason.why if reason.votes else "", *list(_GROUPS)[1:]]
    ranked = sorted(zip(worth, texts, strict=True), reverse=True)
    said = [text for gain, text in ranked if text and gain >= _WORTH_SAYING]
    return msgspec.structs.replace(
        reason, why="; ".join(said[:_MOST_REASONS]) or texts[0] or "trending now"
    )


@entry
def _logits(network: Rows, cases: Rows) -> Rows:
    layers, logits = np.empty(1, at.LAYERS), np.zeros((len(cases), at.MOST_CANDIDATES))
    for number in range(len(cases)):
        case = cases[number]
        forward(network[0], case.session, case.features, case.count, layers[0])
        for slot in range(case.count):
            logits[number, slot] = layers[0].logits[slot]
    return logits
