"""Step two of a query: find the past sessions most like the current one."""

import math

import numpy as np

from nptas.index.buffers import FLOAT64, at_least
from nptas.index.jit import Record, Rows, inlined, kernel
from nptas.index.layout import BY_LENGTHS, JACCARD, NEIGHBOR
from nptas.index.matches import ANCHOR, SHARED_SHIFT, Matches, newest_matches, postings_of
from nptas.index.pages import first_place_since, place_of, session_at
from nptas.index.selection import highest
from nptas.index.weights import decay

# When even the newest match is more recency scales old than this, all are brought forward alike.
OLDEST_UNSHIFTED = 20.0


@kernel
def find_neighbors(index: Record, work: Record, terms: Rows, own_place: int) -> Rows:
    """NEIGHBOR rows, newest first. Of equally similar sessions, the newer is taken."""
    sample, horizon = index.method.sample, _horizon(index, work, terms)
    matches, count = newest_matches(index, work, terms, horizon, sample + 1)
    if not _rule_out(matches, count, own_place):
        count = min(count, sample)
    similarities = at_least(work.similarities, FLOAT64, count)
    if index.method.normalisation == JACCARD:
        _jaccard(matches, len(terms), similarities)
    else:
        _with_recency(index, work.start, matches, similarities)
    chosen = highest(work, similarities, min(index.method.neighbors, count))  # eq. 6
    neighbors = at_least(work.neighbors, NEIGHBOR, len(chosen))
    for at in range(len(chosen)):
        neighbor, match = neighbors[at], np.uint32(chosen[at])
        neighbor.similarity, neighbor.place = similarities[match], matches.places[match]
        tag = matches.tags[match]
        neighbor.shared, neighbor.anchor = tag >> SHARED_SHIFT, tag & ANCHOR
    work.neighbor_count = len(neighbors)
    return neighbors


@inlined
def _rule_out(matches: Matches, count: int, own_place: int) -> bool:
    """A session is not its own neighbor. Returns whether it was among the matches."""
    for at in range(count if own_place >= 0 else 0):
        if matches.places[at] <= own_place:
            if matches.places[at] < own_place:
                break
            matches.overlaps[at] = 0.0
            return True
    return False


@kernel
def _horizon(index: Record, work: Record, terms: Rows) -> int:
    """A place before which no session can be a neighbor, since eq. 5 outweighs any overlap."""
    enough, scale = index.method.neighbors + 1, index.method.recency_scale  # one may be its own
    if scale == np.inf:
        return 0
    most_overlap, place, witness = 0.0, -1, -1
    for at in range(len(terms)):
        postings = postings_of(index, terms[at].item)
        most_overlap += terms[at].weight * (len(postings) > 0)
        if len(postings) > enough and place_of(index, postings[-enough].serial) > place:
            place, witness = place_of(index, postings[-enough].serial), at
    if witness < 0:
        return 0
    # The newest sessions of one item are enough neighbors, and each is at least this similar.
    lightest, earliest = np.float32(np.inf), work.start
    for posting in postings_of(index, terms[witness].item)[-enough:]:
        lightest = min(lightest, posting.weight)
        earliest = min(earliest, session_at(index, place_of(index, posting.serial)).start)
    most_overlap *= math.sqrt(0.5) if index.method.normalisation == BY_LENGTHS else 1.0
    margin = math.log(most_overlap / (terms[witness].weight * lightest)) + 1e-3
    return min(place, first_place_since(index, earliest - scale * margin))


@inlined
def _jaccard(matches: Matches, distinct: int, similarities: Rows) -> None:
    for at in range(len(similarities)):
        overlap, shared = matches.overlaps[at], matches.tags[at] >> SHARED_SHIFT
        similarities[at] = shared / (distinct + overlap / shared - shared) if overlap > 0 else 0.0


@inlined
def _with_recency(index: Record, start: float, matches: Matches, similarities: Rows) -> None:
    rate, least = 1.0 / index.method.recency_scale, np.inf
    for at in range(len(similarities)):
        similarities[at] = session_at(index, matches.places[at]).start
    for at in range(len(similarities)):
        if matches.overlaps[at] > 0:
            least = min(least, max(0.0, start - similarities[at]) * rate)
            if least <= OLDEST_UNSHIFTED:
                break
    shift = least if least > OLDEST_UNSHIFTED else 0.0
    for at in range(len(similarities)):
        age = max(0.0, start - similarities[at]) * rate
        similarities[at] = matches.overlaps[at] * decay(min(0.0, shift - age))  # eq. 5
