"""Why each item is in a list, read from what the query left in its workspace."""

from collections import Counter, defaultdict

import msgspec

from nptas.clicks.ids import Id
from nptas.index.batches import decode_name
from nptas.index.buffers import FLOAT64
from nptas.index.layout import NEIGHBOR, TERM
from nptas.index.workspace import Workspace
from nptas.models.interface import Recommendations
from nptas.models.store import Store


class Neighbor(msgspec.Struct, frozen=True):
    session: str
    similarity: float
    anchor: Id  # the latest item of the current session that it holds
    items: list[Id]


class Vote(msgspec.Struct, frozen=True):
    session: str
    weight: float  # what this neighbor adds to the item's score


class Reason(msgspec.Struct, frozen=True):
    item: Id
    title: str | None
    score: float
    why: str
    votes: list[Vote]  # heaviest first


class Explanation(msgspec.Struct, frozen=True):
    items: list[Id]
    scores: list[float]
    reasons: list[Reason]  # one an item
    weights: dict[Id, float]  # of the current session's known items, latest first
    neighbors: list[Neighbor]  # most similar first

    def __str__(self) -> str:
        return "\n".join(f"{reason.item}: {reason.why}" for reason in self.reasons)


def of_last_query(store: Store, work: Workspace, top: Recommendations) -> Explanation:
    """Call while still reading the index."""
    ids = store.items.ids
    terms = work.copy_of("terms", TERM, work.state["term_count"])
    found = work.copy_of("neighbors", NEIGHBOR, work.state["neighbor_count"])
    vote_weights = work.copy_of("weights", FLOAT64, work.state["vote_count"]).tolist()
    names, bounds, columns, _ = store.index.contents(found["place"])
    clicked = [ids[code] for code in columns.item.tolist()]
    text, name_starts, starts = names.text.tobytes(), names.bounds.tolist(), bounds.tolist()
    neighbors, term_items = [], terms["item"].tolist()
    votes: dict[Id, list[Vote]] = {item: [] for item in top.items}
    pull: dict[Id, dict[Id, float]] = defaultdict(lambda: defaultdict(float))
    for at, (similarity, _, term, *_) in enumerate(found.tolist()):
        session = decode_name(text[name_starts[at] : name_starts[at + 1]])
        anchor, run = ids[term_items[term]], slice(starts[at], starts[at + 1])
        neighbors.append(Neighbor(session, similarity, anchor, clicked[run]))
        for item, weight in zip(clicked[run], vote_weights[run], strict=True):
            if item in votes and weight > 0:
                votes[item].append(Vote(session, weight))
                pull[item][anchor] += weight
    reasons = []
    for item, score in zip(top.items, top.scores, strict=True):
        if votes[item]:
            anchor = Counter(pull[item]).most_common(1)[0][0]
            why = _from_neighbors(len(votes[item]), item, anchor, store)
        elif score > 0 and not store.index.state["method"]["counts_as_scores"]:
            why = "scored by the trained network"
        else:
            why = "trending now"
        heaviest = sorted(votes[item], key=lambda vote: -vote.weight)
        reasons.append(Reason(item, title_of(store, item), score, why, heaviest))
    weights = {ids[item]: weight for item, weight, *_ in terms.tolist() if item >= 0}
    neighbors.sort(key=lambda neighbor: -neighbor.similarity)
    return Explanation(top.items, top.scores, reasons, weights, neighbors)


def title_of(store: Store, item: Id) -> str | None:
    entry = store.catalog.get(str(item))
    return entry.title if entry else None


def _from_neighbors(count: int, item: Id, anchor: Id, store: Store) -> str:
    sessions = "1 similar session" if count == 1 else f"{count} similar sessions"
    if anchor == item:
        return f"already in this session, and in {sessions}"
    return f"in {sessions}, {'mostly ' * (count > 1)}along with {title_of(store, anchor) or anchor}"
