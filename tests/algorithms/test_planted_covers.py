"""Methods that start from neighborhoods and cliques recover a planted cover."""

import pytest

from coterie import algorithms, benchmark, evaluation


@pytest.fixture(scope="module")
def planted():
    return benchmark.LFR(2000, 2, 1, 0.1, seed=1, overlapping_nodes=200)


@pytest.mark.parametrize(
    ("name", "options", "least_nmi"),
    [
        ("angel", {}, 0.85),
        ("demon", {}, 0.85),
        ("frc_fgsn", {}, 0.5),
        ("kclique", {"k": 4}, 0.85),
        ("node_perception", {}, 0.85),
        ("slpa", {}, 0.85),
    ],
)
def test_planted_cover_is_recovered_with_its_shared_nodes(planted, name, options, least_nmi):
    graph, truth = planted
    found = getattr(algorithms, name)(graph, seed=1, **options)
    assert evaluation.overlapping_normalized_mutual_information_MGH(found, truth).score > least_nmi
    if name == "frc_fgsn":
        is_shared = [max(shares.values(), default=1) < 0.7 for shares in found.allocation_matrix.values()]
    else:
        is_shared = found.membership_counts > 1
    n_homes = truth.membership_counts
    assert n_homes[is_shared].mean() > n_homes.mean() + 0.1
