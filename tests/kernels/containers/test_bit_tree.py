import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from coterie.kernels.containers.bit_tree import BitTree, sort_distinct


@njit
def sort(tree, numbers):
    sort_distinct(tree, numbers)


@given(st.sampled_from([1, 64, 65, 4097, 2**18, 2**20 + 1]), st.data())
def test_numbers_come_out_sorted_and_leave_the_tree_empty(bound, data):
    tree, numbers = BitTree.empty(bound), data.draw(st.lists(st.integers(0, bound - 1), unique=True))
    array = np.array(numbers, np.uint32)
    sort(tree, array)
    assert array.tolist() == sorted(numbers)
    assert not any(layer.any() for layer in tree)
