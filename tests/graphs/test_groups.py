from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from coterie.graphs.csr import Csr
from coterie.graphs.groups import Groups, numbers_and_sizes, overlay_labels
from tests.support import groups_of, listed


@given(st.lists(st.integers(-2, 6) | st.integers(-(2**62), 2**62)))
def test_groups_are_numbered_by_size_and_then_by_first_member(labels):
    counted = Counter(label for label in labels if label >= 0).most_common()
    number_of = {label: number for number, (label, _) in enumerate(counted)}

    numbered, sizes = numbers_and_sizes(np.array(labels, np.int64))
    assert numbered.tolist() == [number_of.get(label, -1) for label in labels]
    assert sizes.tolist() == [size for _, size in counted]


@given(st.lists(st.lists(st.integers(0, 9))))
def test_a_mask_keeps_entries_in_their_groups(lists):
    groups = groups_of(lists)

    kept = listed(groups.where(groups.members % 2 == 1))
    assert kept == [[item for item in each if item % 2] for each in lists]


def test_normalized_weights_keep_their_signs_and_never_reach_zero():
    def normalized(*weights):
        return Csr.of([0, len(weights)], [0] * len(weights), weights).normalized().weights.tolist()

    least = float(np.float32(1e-30))
    assert normalized(-8, 2, 1e-90, -1e-90) == [-1, 0.25, least, -least]
    assert normalized(0.1 + 0.2, 0.3) == []


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 3) | st.just(2**32 - 2))))
def test_groups_from_pairs_list_each_member_once_and_in_order(pairs):
    groups = Groups.from_pairs(*np.array(pairs, np.uint32).reshape(-1, 2).T, n_groups=6)
    assert groups.n_groups == 6
    assert list(zip(groups.owners().tolist(), groups.members.tolist(), strict=True)) == sorted(set(pairs))


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(-1, 5))))
def test_an_overlay_numbers_the_distinct_pairs_of_labels_in_order(pairs):
    pieces, first, second = overlay_labels(*np.array(pairs, np.int64).reshape(-1, 2).T)
    distinct = sorted(set(pairs))
    assert list(zip(first.tolist(), second.tolist(), strict=True)) == distinct
    assert pieces.tolist() == [distinct.index(pair) for pair in pairs]
