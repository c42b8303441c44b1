"""The vector kernels, on sizes around their vectors' widths."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from nptas.index.selection import best_first, highest
from nptas.index.workspace import Workspace


@njit
def best(work, values, wanted):
    return best_first(work, values, highest(work, values, wanted)).copy()


@given(size=st.integers(0, 200), wanted=st.integers(1, 130), seed=st.integers(0, 99))
def test_the_best_are_those_of_a_stable_sort(size, wanted, seed):
    random, work = np.random.default_rng(seed), Workspace([])
    values = random.integers(0, 9, size) * 2.0 ** random.choice([-600, -3, 0, 40], size)
    expected = [at for at in np.argsort(-values, kind="stable") if values[at] > 0]
    assert best(work.state, values, wanted).tolist() == expected[:wanted]
