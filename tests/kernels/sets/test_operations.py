import random
from fractions import Fraction
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coterie.kernels.sets.operations import (
    drop_repeats,
    drop_subsets,
    flag_dissimilar,
    merge_similar,
    sort_members,
)
from tests.support import groups_of, listed

families = st.lists(st.lists(st.integers(0, 11), min_size=1, max_size=8, unique=True), max_size=14)
shares = st.sampled_from(["0", "0.1", "0.25", "0.5", "0.7", "1"]).map(Fraction)


def close(first, second, share):
    return len(set(first) & set(second)) >= max(1, share * min(len(first), len(second)))


def naive_dissimilar(family, share):
    kept, flags = [], []
    for group in family:
        flags.append(not any(close(group, other, share) for other in kept))
        kept += [group] * flags[-1]
    return flags


@given(families)
def test_only_the_first_of_equal_sets_is_kept(family):
    expected = list(dict.fromkeys(tuple(sorted(group)) for group in family))
    assert listed(sort_members(drop_repeats(groups_of(family)))) == list(map(list, expected))


@given(families)
def test_maximal_sets_lie_in_no_other(family):
    sets = set(map(frozenset, family))
    expected = sorted(sorted(group) for group in sets if not any(group < other for other in sets))
    assert sorted(map(sorted, listed(drop_subsets(groups_of(family))))) == expected


@given(families, shares)
def test_flagging_equals_a_naive_version(family, share):
    assert flag_dissimilar(groups_of(family), float(share)).tolist() == naive_dissimilar(family, share)


@pytest.mark.parametrize("share", [0.5, 0.75, 1])
def test_flagging_is_exact_where_hubs_are_in_most_sets(share):
    rng = random.Random(1)
    family = [rng.sample(range(4), 2) + rng.sample(range(4, 150), 4) for _ in range(500)]
    family += [rng.sample(group, 4) for group in family[:200]]
    assert flag_dissimilar(groups_of(family), share).tolist() == naive_dissimilar(family, share)


@given(families, shares, st.booleans())
def test_merging_loses_nothing_and_leaves_no_close_pair(family, share, into_every):
    result = list(map(set, listed(merge_similar(groups_of(family), float(share), into_every=into_every))))
    assert not any(close(first, second, share) for first, second in combinations(result, 2))
    assert all(any(union >= set(group) for union in result) for group in family)
    for union in result:
        assert union == {member for group in family if union >= set(group) for member in group}


def test_a_set_joins_its_closest_host_or_every_host():
    first, second, between = {*range(12)}, {*range(20, 32)}, {0, 1, 2, 3, 20, 21, 22, 40, 41}
    family = groups_of([first, second, between])
    assert list(map(set, listed(merge_similar(family, 0.3)))) == [first | between, second]
    assert list(map(set, listed(merge_similar(family, 0.3, into_every=True)))) == [first | second | between]


def test_plain_matches_are_made_before_loose_ones():
    # Merged with `first` at once, `loose` would bring the halves in too.
    first, loose = {*range(20)}, {0, 1, 2, *range(20, 27)}
    half, other_half = {*range(20, 24), *range(30, 34)}, {*range(22, 26), *range(30, 34)}
    assert len(listed(merge_similar(groups_of([first, loose, half, other_half]), 0.3))) == 2
