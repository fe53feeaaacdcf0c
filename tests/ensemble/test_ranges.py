from decimal import Decimal
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coterie import InputError
from coterie.ensemble import BoolParameter, CategoricalParameter, Parameter
from coterie.ensemble.parameters import Combinations


@pytest.mark.parametrize(
    ("parameter", "values"),
    [
        (Parameter("x", 1, 1.3, 0.1), [1.0, 1.1, 1.2]),  # NumPy's arange adds 1.3000000000000003.
        (Parameter("x", 2, 7, 2), [2, 4, 6]),
        (Parameter("x", np.int64(3), 0, -1), [3, 2, 1]),
        (Parameter("x", np.float32(0.1), 0.3, np.float64(0.1)), [0.1, 0.2]),
        (Parameter("x", 0.5), [0.5]),
        (Parameter("x", 0.5, 9), [0.5]),
        (Parameter("x", "text"), ["text"]),
        (Parameter("x", np.array([1, 5])), [1, 5]),
        (BoolParameter("x"), [True, False]),
        (BoolParameter("x", False), [False]),
        (CategoricalParameter("x", ["a", None]), ["a", None]),
    ],
)
def test_values_and_their_types(parameter, values):
    assert repr([each["x"] for each in Combinations(parameter).all()]) == repr(values)


@given(st.integers(-500, 500), st.integers(1, 99), st.integers(1, 60))
def test_decimal_steps_do_not_drift(start, step, count):
    expected = [float(Decimal(start + index * step) / 100) for index in range(count + 1)]
    assert Parameter("x", expected[0], expected[-1], step / 100).values == expected[:-1]


@given(st.dictionaries(st.sampled_from("abcd"), st.lists(st.integers(), min_size=1, max_size=3)))
def test_combinations_come_in_the_order_of_a_product(ranges):
    assert Combinations(ranges).all() == [
        dict(zip(ranges, row, strict=True)) for row in product(*ranges.values())
    ]


@pytest.mark.parametrize(
    ("ranges", "words"),
    [
        ([Parameter("x", 0, 1, 0)], "other than 0"),
        ([Parameter("x", 0, None, 1)], "finite numbers"),
        ([Parameter("x", 0, float("inf"), 1)], "finite numbers"),
        ([Parameter("x", 1, 1, 1)], "leaves out its end"),
        ([Parameter("x", 0, 1, 1e-12)], "limit"),
        ({"x": range(2000), "y": range(2000)}, "limit"),
        ([Parameter("x", 1), BoolParameter("x")], "two ranges"),
        ([0.5, 1], "not a range"),
    ],
)
def test_bad_ranges_are_refused(ranges, words):
    with pytest.raises(InputError, match=words):
        Combinations(ranges).all()
