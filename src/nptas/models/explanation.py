"""Why each item is in a list, read from what the query left in its workspace."""

from itertools import pairwise
from operator import attrgetter

import msgspec
import numpy as np

from nptas.clicks.ids import Id
from nptas.index.batches import unpack_names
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
    weight = work.copy_of("weights", FLOAT64, work.state["vote_count"])
    names, bounds, columns = store.index.sessions_at(found["place"])
    sessions, anchor = unpack_names(names), terms["item"][found["anchor"]]
    voter = np.repeat(np.arange(len(found)), found["length"])
    heaviest = np.argsort(-weight, kind="stable")[: np.count_nonzero(weight)]
    voted, reasons = columns.item[heaviest], []
    for item, score, code in zip(top.items, top.scores, work.items, strict=False):
        own = heaviest[voted == code]
        voters, weights = voter[own], weight[own]
        if len(own) > 0:
            term = np.bincount(found["anchor"][voters], weights).argmax()
            why = _from_neighbors(len(own), item, ids[terms["item"][term]], store)
        elif score > 0 and not store.index.state["method"]["counts_as_scores"]:
            why = "scored by the trained network"
        else:
            why = "trending now"
        votes = list(map(Vote, map(sessions.__getitem__, voters.tolist()), weights.tolist()))
        reasons.append(Reason(item, title_of(store, item), score, why, votes))
    clicked = list(map(ids.__getitem__, columns.item.tolist()))
    neighbors = map(
        Neighbor,
        sessions,
        found["similarity"].tolist(),
        map(ids.__getitem__, anchor.tolist()),
        [clicked[begin:end] for begin, end in pairwise(bounds.tolist())],
    )
    by_item = {ids[item]: weight for item, weight, *_ in terms.tolist() if item >= 0}
    nearest = sorted(neighbors, key=attrgetter("similarity"), reverse=True)
    return Explanation(top.items, top.scores, reasons, by_item, nearest)


def title_of(store: Store, item: Id) -> str | None:
    entry = store.catalog.get(str(item))
    return entry.title if entry else None


def _from_neighbors(count: int, item: Id, anchor: Id, store: Store) -> str:
    sessions = "1 similar session" if count == 1 else f"{count} similar sessions"
    if anchor == item:
        return f"already in this session, and in {sessions}"
    return f"in {sessions}, {'mostly ' * (count > 1)}along with {title_of(store, anchor) or anchor}"
