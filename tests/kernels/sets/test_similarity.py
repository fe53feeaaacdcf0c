from fractions import Fraction
from itertools import combinations

import networkx as nx
from hypothesis import given
from hypothesis import strategies as st

from coterie.kernels.sets.similarity import drop_near_repeats, unite_by_affinity
from tests.support import as_sets, groups_of, listed

SETS = st.lists(st.frozensets(st.integers(0, 9), min_size=1), max_size=12)
TENTHS = st.integers(0, 10).map(lambda tenths: Fraction(tenths, 10))


@given(SETS, TENTHS)
def test_near_repeats_of_larger_sets_are_dropped(sets, least):
    kept = []
    for each in sorted(sets, key=len, reverse=True):
        if not any(each & other and len(each & other) >= least * len(each | other) for other in kept):
            kept.append(each)
    assert list(map(set, listed(drop_near_repeats(groups_of(sets), float(least))))) == kept


@given(SETS, TENTHS)
def test_chains_of_high_affinity_are_united(sets, threshold):
    links = nx.empty_graph(sets)
    links.add_edges_from(
        (a, b) for a, b in combinations(sets, 2) if len(a & b) ** 2 > threshold * len(a) * len(b)
    )
    expected = {frozenset().union(*chain) for chain in nx.connected_components(links)}
    united = listed(unite_by_affinity(groups_of(sets), float(threshold)))
    assert (as_sets(united), len(united)) == (expected, len(expected))
