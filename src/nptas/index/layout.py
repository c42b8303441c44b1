"""The records that the kernels share. None of this is stored in users' files."""

import numpy as np

from nptas.index.buffers import BUFFER

# A session that outgrows LONGEST_SESSION loses its oldest TRIM clicks, which bounds a click's cost.
LONGEST_SESSION = 500
TRIM = 100
LONGEST_LIST = 10_000
PAGE_BITS = 8
PAGE_SESSIONS = 1 << PAGE_BITS
BLOCK = 8  # clicks that are read at once; a page has as many spare rows at its end
NAME_SHARDS = 1024
NO_SESSION = -1

# How the similarity of two sessions is normalised.
BY_LENGTHS, BY_NEIGHBOR_ITEMS, COSINE, JACCARD, LINEAR = range(5)

# A click on its way in or out. A negative dwell lasts until the next click; NaN is unknown.
EVENT = np.dtype([("item", "i4"), ("context", "i4"), ("time", "f8"), ("dwell", "f8")])

CLICK = np.dtype(
    [
        ("item", "i4"),
        ("share", "f4"),  # d(i,s) on the item's last click in the session, -1 on earlier ones
        ("offset", "f4"),  # seconds since the session's start
        ("dwell", "f4"),
        ("context", "i4"),
    ]
)

SESSION = np.dtype([("start", "f8"), ("begin", "i4")])

# Consecutive sessions with their clicks end to end. `sessions` and `name_begins` have one row
# more than there are sessions, so that the next row says where each one ends.
PAGE = np.dtype(
    [
        *((name, BUFFER) for name in ("sessions", "clicks", "name_begins", "names")),
        # How much earlier each click counts, as it was far ahead of the clock. Empty if all are 0.
        ("leads", BUFFER),
        ("latest_start", "f8"),  # no session on this page or an earlier one began later
        ("owed", "i8"),  # to the copy that is under way, in which it begins at these rows
        *((name, "i8") for name in ("copy_place", "copy_click", "copy_letter")),
    ]
)

# One session that holds an item. Serials count sessions as they arrive, and may wrap around.
POSTING = np.dtype([("serial", "u4"), ("weight", "f4")])

ITEM = np.dtype(
    [
        ("postings", BUFFER),  # oldest session first
        ("heat", "f8"),  # log of the sum of exp(time / trending_scale) over its counted clicks
        ("counted", "i4"),
        ("sessions", "i4"),
        ("heap_position", "i4"),
        ("ranked", "i4"),  # whether it is in the heap
    ]
)

FACTS = np.dtype([("categories", BUFFER), ("published", "f8"), ("expires", "f8")])

TREND = np.dtype([("heat", "i8"), ("item", "i8")])

NAME_SLOT = np.dtype([("hash", "u4"), ("serial", "u4")])
NAME_SHARD = np.dtype([("slots", BUFFER), ("used", "i8")])

CLOCK = np.dtype(
    [
        ("now", "f8"),
        ("pace", "f8"),  # the usual seconds from one new session to the next
        ("opened", "f8"),  # sessions seen
        ("last_opening", "f8"),
        ("rival", "f8"),  # the latest of the current run of clicks that are far ahead
        ("votes", "f8"),  # sessions in that run
        ("waiting", "f8"),  # clicks since the last one that was not far ahead
    ]
)

# The settings that make the one kernel SKNN, VSKNN, STAN, VSTAN or NPTAS. These values turn
# each part off.
PLAIN_METHOD = {
    "position_scale": np.inf,
    "dwell_scale": np.inf,
    "position_mix": 1.0,
    "recency_scale": np.inf,
    "distance_scale": np.inf,
    "dwell_gap_scale": np.inf,
    "distance_mix": 1.0,
    "anchor_scale": np.inf,
    "idf_weight": 0.0,
    "typical_dwell": 1.0,
    "trending_scale": np.inf,
    "retention": np.inf,
    "max_clicks": 2**62,
    "neighbors": 0,
    "sample": 2**31,
    "normalisation": BY_LENGTHS,
    "weight_neighbors": False,
    "repeats": False,
    "fill": False,
    "counts_as_scores": False,  # otherwise a filled item scores 0
    "counts_activity": False,  # keep the counters that a ranker needs
    "has_traits": False,
    "staleness": 0.0,
    "diversity": 0.0,
}
METHOD = np.dtype([(name, type(value)) for name, value in PLAIN_METHOD.items()], align=True)

# The addresses of the arrays that a copy of the index goes into.
_COPIED = "item", "context", "time", "dwell", "lead", "text", "name_lengths", "lengths"
TARGET = np.dtype([(name, "i8") for name in _COPIED])

# Kernels name a session by its place, counted from the start of the first page still held.
# Buffers come first here and in WORKSPACE, so that they can be freed as one array.
INDEX = np.dtype(
    [
        ("pages", BUFFER),
        ("name_shards", BUFFER),
        ("items", BUFFER),
        ("facts", BUFFER),
        ("trends", BUFFER),  # a max-heap of the items with counted clicks
        ("positions", BUFFER),  # scratch for the one writer, by item
        ("distance_weights", BUFFER),  # eq. 7, with the anchor at row LONGEST_SESSION
        ("activity", BUFFER),
        ("audiences", BUFFER),
        ("sources", BUFFER),
        ("traits", BUFFER),  # by context
        ("network", BUFFER),  # the ranker, if there is one
        ("method", METHOD),
        ("clock", CLOCK),
        ("target", TARGET),
        ("base_serial", "i8"),  # the serial at place 0
        ("oldest", "i8"),  # places before this one have expired
        ("end", "i8"),  # the next new session's place
        ("sessions", "i8"),
        ("clicks", "i8"),
        ("loading", "i8"),  # the trending heap is built afterwards
        ("hash_seed", "u8"),
        ("category_count", "i8"),
        ("any_expiry", "i8"),  # whether some item is hidden or has an expiry time
    ]
)

# A distinct item of the current session, latest first.
TERM = np.dtype([("item", "i8"), ("weight", "f8"), ("anchor_weight", "f8")])

NEIGHBOR = np.dtype(
    [
        ("similarity", "f8"),
        ("place", "i4"),
        ("anchor", "i2"),  # the latest term that it holds
        ("shared", "i2"),
        ("address", "i8"),  # of its clicks
        ("length", "i4"),
        ("anchor_position", "i4"),
    ]
)

WORKSPACE_BUFFERS = (
    *("clicks", "terms", "matches", "similarities", "neighbors"),
    *("votes", "weights", "nearness", "share_gaps", "owners", "sides"),  # by vote
    *("positions", "totals", "marks"),  # by item
    *("candidates", "scores", "keys", "chosen", "ranked", "queue", "best"),
    *("exclude", "only", "categories", "events"),
    *("case", "layers", "slots", "by_category", "lanes"),  # the ranker's
)

# One thread's scratch, and its current filter.
WORKSPACE = np.dtype(
    [
        *((name, BUFFER) for name in WORKSPACE_BUFFERS),
        ("items", "i4", LONGEST_LIST),  # the answer to a single query
        ("item_scores", "f8", LONGEST_LIST),
        ("interrupted", "i8"),  # set by a writer that waits for a batch
        ("start", "f8"),
        ("term_count", "i8"),
        ("neighbor_count", "i8"),
        ("vote_count", "i8"),
        ("has_only", "i8"),
        ("has_categories", "i8"),
        ("known_items", "i8"),
        ("max_age", "f8"),
        ("now", "f8"),  # for ages and expiry; NaN is the index's clock
    ]
)
