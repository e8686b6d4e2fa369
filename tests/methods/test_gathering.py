import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chemosense.methods.gathering import extremes, take_block, take_rows


@given(st.integers(0, 10**6).map(np.random.default_rng))
def test_gathering_is_numpys_indexing(rng):
    X = np.where(rng.random((7, 9)) < 0.05, np.nan, rng.normal(size=(7, 9)))
    rows, columns = rng.integers(7, size=rng.integers(5)), rng.integers(9, size=4)
    for (taken, has_gaps), expected in [
        (take_rows(X, rows), X[rows]),
        (take_block(X, rows, columns), X[rows][:, columns]),
    ]:
        np.testing.assert_array_equal(taken, expected)
        assert has_gaps == np.isnan(expected).any()


@given(st.integers(0, 10**6).map(np.random.default_rng))
def test_extremes_pass_over_gaps_as_numpys_fmin_and_fmax_do(rng):
    X = np.where(rng.random((7, 21)) < 0.4, np.nan, rng.normal(size=(7, 21)))
    rows, stop = rng.integers(7, size=rng.integers(8)), rng.integers(22)
    low, high = extremes(X, rows, stop)
    np.testing.assert_array_equal(low, np.fmin.reduce(X[rows, :stop], initial=np.inf))
    np.testing.assert_array_equal(high, np.fmax.reduce(X[rows, :stop], initial=-np.inf))


@pytest.mark.parametrize(("row", "column"), [(2, 0), (0, 3), (-1, 0)])
def test_a_position_out_of_range_is_refused(row, column):
    with pytest.raises(IndexError):
        take_block(np.zeros((2, 3)), np.array([row]), np.array([column]))
