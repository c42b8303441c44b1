"""What the ranker counts and sees. Saved weights depend on the features' order and meaning."""

import numpy as np

# The scales of the activity counters, in trending scales.
SCALES = (0.125, 0.5, 2.0, 8.0, 64.0)
# Counted at each scale: a session's first clicks, and its others. At one scale: clicks after the
# second, and returns to an item.
ENTRIES, FOLLOW_ONS, DEEP, RETURNS = 0, len(SCALES), 2 * len(SCALES), 2 * len(SCALES) + 1
SCALE_OF_COUNTER = (0, 1, 2, 3, 4, 0, 1, 2, 3, 4, 2, 4)
COUNTERS = len(SCALE_OF_COUNTER)
PROFILE_SCALE = 3

# A context is packed as up to FIELDS traits of TRAIT_BITS each. Trait 0 is "not known".
FIELDS, TRAIT_BITS = 5, 6
TRAITS = 1 << TRAIT_BITS

# Counts as they stood at `time`.
ACTIVITY = np.dtype([("time", "f8"), ("counts", "f4", COUNTERS)])
# Clicks by trait, as at the item's ACTIVITY time; entry 0 counts all. An item has two profiles: its
# audience, by visitors' traits, and its sources, where the trait is a hash of the item before.
PROFILE = np.dtype([("counts", "f4", TRAITS)])
# How many of the session's latest items are looked up among a candidate's sources.
TRAIL = 3

FROM_NEIGHBORS, FROM_TRENDING, MOST_CANDIDATES = 72, 80, 160

# The ways in which a neighbor is weighted, and where an item can lie in it.
LANES = 8
NEXT, LATER, EARLIER = 0, LANES, 2 * LANES

# Where each group begins among a candidate's features. All are logarithms, or 0 for "none".
VOTES = 0
SCORE = VOTES + 3 * LANES
COUNTS = SCORE + 1
AUDIENCE = COUNTS + COUNTERS
SOURCES = AUDIENCE + FIELDS + 1
LEADS_HERE = SOURCES + TRAIL + 1
CATEGORY_VOTES = LEADS_HERE + 1
AGE = CATEGORY_VOTES + 1
SAME_CATEGORY = AGE + 1
IN_SESSION = SAME_CATEGORY + 2
FEATURES = IN_SESSION + 4  # a whole number of matrix tiles

# Where each group begins among the session's features.
LENGTH, TIMED, ELAPSED, LAST_STAY, STALENESS, REPEATED, SUPPORT = range(7)
CURRENT_COUNTS = SUPPORT + LANES
TRAFFIC = CURRENT_COUNTS + COUNTERS
VISITOR = TRAFFIC + 1
SESSION_FEATURES = VISITOR + TRAITS

HIDDEN, SECOND_HIDDEN = 48, 16

NETWORK = np.dtype(
    [
        ("session", "f4", (SESSION_FEATURES, HIDDEN)),
        ("first", "f4", (FEATURES, HIDDEN)),
        ("first_bias", "f4", HIDDEN),
        ("second", "f4", (HIDDEN, SECOND_HIDDEN)),
        ("second_bias", "f4", SECOND_HIDDEN),
        ("last", "f4", SECOND_HIDDEN),
        ("direct", "f4", FEATURES),
    ]
)

# One query as the network sees it.
CASE = np.dtype(
    [
        ("count", "i8"),
        ("items", "i4", MOST_CANDIDATES),
        ("session", "f4", SESSION_FEATURES),
        ("features", "f4", (MOST_CANDIDATES + 1, FEATURES)),  # the last row takes unwanted votes
    ]
)

LAYERS = np.dtype(
    [
        ("first", "f4", (MOST_CANDIDATES, HIDDEN)),
        ("second", "f4", (MOST_CANDIDATES, SECOND_HIDDEN)),
        ("logits", "f4", MOST_CANDIDATES),
    ]
)
