"""Step two of a query: find the past sessions most like the current one."""

import math

import numpy as np

from nptas.index.buffers import FLOAT64, at_least, row, rows, view
from nptas.index.jit import Record, Rows, inlined, kernel
from nptas.index.layout import BY_LENGTHS, ITEM, JACCARD, MATCH, NEIGHBOR, POSTING
from nptas.index.pages import first_place_since, place_of, session_at
from nptas.index.postings import locate
from nptas.index.selection import highest
from nptas.index.weights import decay

# When even the newest match is more recency scales old than this, all are brought forward alike.
OLDEST_UNSHIFTED = 20.0


@kernel
def find_neighbors(index: Record, work: Record, terms: Rows, own_place: int) -> Rows:
    """NEIGHBOR rows, newest first. Of equally similar sessions, the newer is taken."""
    matches = _recent_matches(index, work, terms, own_place)
    similarities = _similarities(index, work, matches, len(terms))
    chosen = highest(work, similarities, min(index.method.neighbors, len(matches)))  # eq. 6
    neighbors = at_least(work.neighbors, NEIGHBOR, len(chosen))
    for at in range(len(chosen)):
        neighbor, match = neighbors[at], matches[np.uint64(chosen[at])]
        neighbor.similarity = similarities[np.uint64(chosen[at])]
        neighbor.place, neighbor.anchor, neighbor.shared = match.place, match.anchor, match.shared
    work.neighbor_count = len(neighbors)
    return neighbors


@kernel
def _recent_matches(index: Record, work: Record, terms: Rows, own_place: int) -> Rows:
    """The `sample` newest other sessions that share an item, with eq. 4's sum for each."""
    sample, horizon = index.method.sample, _horizon(index, work, terms)
    source, target, count = work.matches, work.merged, 0
    for anchor in range(len(terms)):
        postings = _postings(index, terms[anchor].item)
        postings = postings[locate(index, postings, horizon)[0] :]
        if len(postings) > 0:
            merged = at_least(target, MATCH, min(sample + 1, count + len(postings)))
            earlier = at_least(source, MATCH, count)
            count = _merge(index, earlier, postings, terms[anchor].weight, anchor, merged)
            source, target = target, source
            if count > sample:
                horizon = merged[count - 1].place
    matches = at_least(source, MATCH, count)
    if own_place >= 0:
        for match in matches:
            if match.place <= own_place:
                if match.place == own_place:
                    match.overlap = 0.0
                    return matches
                break
    return matches[:sample]


@inlined
def _postings(index: Record, item: int) -> Rows:
    if item < 0:
        return view(0, POSTING, 0)
    return rows(row(index.items, ITEM, item).postings, POSTING)


@kernel
def _horizon(index: Record, work: Record, terms: Rows) -> int:
    """A place before which no session can be a neighbor, since eq. 5 outweighs any overlap."""
    enough, scale = index.method.neighbors + 1, index.method.recency_scale  # one may be its own
    if scale == np.inf:
        return 0
    most_overlap, place, witness = 0.0, -1, -1
    for at in range(len(terms)):
        postings = _postings(index, terms[at].item)
        most_overlap += terms[at].weight * (len(postings) > 0)
        if len(postings) > enough and place_of(index, postings[-enough].serial) > place:
            place, witness = place_of(index, postings[-enough].serial), at
    if witness < 0:
        return 0
    # The newest sessions of one item are enough neighbors, and each is at least this similar.
    lightest, earliest = np.float32(np.inf), work.start
    for posting in _postings(index, terms[witness].item)[-enough:]:
        lightest = min(lightest, posting.weight)
        earliest = min(earliest, session_at(index, place_of(index, posting.serial)).start)
    most_overlap *= math.sqrt(0.5) if index.method.normalisation == BY_LENGTHS else 1.0
    margin = math.log(most_overlap / (terms[witness].weight * lightest)) + 1e-3
    return min(place, first_place_since(index, earliest - scale * margin))


@kernel
def _merge(
    index: Record, matches: Rows, postings: Rows, weight: float, anchor: int, merged: Rows
) -> int:
    """Merge one more item's postings into the matches, newest first, until `merged` is full."""
    one = np.uint64(1)
    old, new, count = np.uint64(0), np.uint64(len(postings)), np.uint64(0)
    size, room = np.uint64(len(matches)), np.uint64(len(merged))
    while old < size and new > 0 and count < room:
        match, posting, result = matches[old], postings[new - one], merged[count]
        place = place_of(index, posting.serial)
        from_old, from_new = match.place >= place, match.place <= place
        result.overlap = from_old * match.overlap + from_new * (weight * posting.weight)
        result.place = max(match.place, place)
        result.anchor = anchor + from_old * (match.anchor - anchor)
        result.shared = from_old * match.shared + from_new
        old, new, count = old + np.uint64(from_old), new - np.uint64(from_new), count + one
    while old < size and count < room:
        merged[count] = matches[old]
        old, count = old + one, count + one
    while new > 0 and count < room:
        posting, result = postings[new - one], merged[count]
        result.overlap, result.place = weight * posting.weight, place_of(index, posting.serial)
        result.anchor, result.shared = anchor, 1
        new, count = new - one, count + one
    return np.int64(count)


@inlined
def _similarities(index: Record, work: Record, matches: Rows, distinct: int) -> Rows:
    similarities = at_least(work.similarities, FLOAT64, len(matches))
    if index.method.normalisation == JACCARD:
        for at in range(len(matches)):
            match = matches[at]
            union = distinct + match.overlap / match.shared - match.shared
            similarities[at] = match.shared / union if match.overlap > 0 else 0.0
        return similarities
    start, rate = work.start, 1.0 / index.method.recency_scale
    least = np.inf
    for at in range(len(matches)):
        age = max(0.0, start - session_at(index, matches[at].place).start) * rate
        similarities[at] = age
        if age < least and matches[at].overlap > 0:
            least = age
    shift = least if least > OLDEST_UNSHIFTED else 0.0
    for at in range(len(matches)):
        recency = decay(min(0.0, shift - similarities[at]))  # eq. 5
        similarities[at] = matches[at].overlap * recency
    return similarities
