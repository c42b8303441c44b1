"""What the ranker counts and sees. Saved weights depend on the features' order and meaning."""

import numpy as np

# The scales of the activity counters, in trending scales.
SCALES = (0.125, 0.5, 2.0, 8.0, 64.0)
# Counted at each scale: a session's first clicks, and its others. At one scale: clicks after the
# second, and returns to an item.
ENTRIES, FOLLOW_ONS, DEEP, RETURNS = 0, len(SCALES), 2 * len(SCALES), 2 * len(SCALES) + 1
SCALE_OF_COUNTER = (0, 1, 2, 3, 4, 0, 1, 2, 3, 4, 2, 4)
COUNTERS = len(SCALE_OF_COUNTER)
# Counted by the visitor's traits: all clicks at a long scale, and follow-ons at a short one.
SCALE_OF_PROFILE = (3, 2)
PROFILES = len(SCALE_OF_PROFILE)

# A context is packed as up to FIELDS traits of TRAIT_BITS each. Trait 0 is "not known".
FIELDS, TRAIT_BITS = 5, 6
TRAITS = 1 << TRAIT_BITS

# Counts as they stood at `time`.
ACTIVITY = np.dtype([("time", "f8"), ("counts", "f4", COUNTERS)])
# Clicks by the visitor's traits, as at the item's ACTIVITY time. Entry 0 counts all clicks.
PROFILE = np.dtype([("counts", "f4", (PROFILES, TRAITS))])

FROM_NEIGHBORS, FROM_TRENDING, MOST_CANDIDATES = 64, 56, 128

# The ways in which a neighbor is weighted, and where an item can lie in it.
LANES = 8
NEXT, LATER, EARLIER = 0, LANES, 2 * LANES

# Where each group begins among a candidate's features. All are logarithms, or 0 for "does not apply".
VOTES = 0
SCORE = VOTES + 3 * LANES
COUNTS = SCORE + 1
AUDIENCE = COUNTS + COUNTERS
CATEGORY_VOTES = AUDIENCE + PROFILES * FIELDS + 1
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

HIDDEN, SECOND_HIDDEN = 32, 16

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
        ("bias", "f4", HIDDEN),
        ("first", "f4", (MOST_CANDIDATES, HIDDEN)),
        ("second", "f4", (MOST_CANDIDATES, SECOND_HIDDEN)),
        ("logits", "f4", MOST_CANDIDATES),
    ]
)
