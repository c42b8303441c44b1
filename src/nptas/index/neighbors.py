"""Step two of a query: find the past sessions most like the current one."""

import numpy as np

from nptas.index.buffers import FLOAT64, at_least, row, rows
from nptas.index.jit import Record, Rows, inlined, kernel
from nptas.index.layout import ITEM, JACCARD, MATCH, NEIGHBOR, POSTING
from nptas.index.pages import place_of, session_at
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
        neighbor.place, neighbor.anchor = match.place, match.anchor
    work.neighbor_count = len(neighbors)
    return neighbors


@kernel
def _recent_matches(index: Record, work: Record, terms: Rows, own_place: int) -> Rows:
    """The `sample` newest other sessions that share an item, with eq. 4's sum for each."""
    sample = index.method.sample
    source, target, count = work.matches, work.merged, 0
    for anchor in range(len(terms)):
        if terms[anchor].item < 0:
            continue
        postings = rows(row(index.items, ITEM, terms[anchor].item).postings, POSTING)
        if len(postings) > 0:
            merged = at_least(target, MATCH, min(sample + 1, count + len(postings)))
            earlier = at_least(source, MATCH, count)
            count = _merge(index, earlier, postings, terms[anchor].weight, anchor, merged)
            source, target = target, source
    matches = at_least(source, MATCH, count)
    if own_place >= 0:
        for match in matches:
            if match.place <= own_place:
                if match.place == own_place:
                    match.overlap = 0.0
                    return matches
                break
    return matches[:sample]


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
