import os
import pickle
import re
import subprocess
import sys
import warnings
from itertools import islice

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from networkx import community

from _coterie_networkx import describe_backend
from coterie.integrations import networkx as backend
from coterie.integrations.networkx.expected_failures import EXPECTED_FAILURES

CLASSES = [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]
OURS = {"backend": "coterie"}


@st.composite
def graphs(draw, classes=CLASSES):
    """Graphs with loops, repeats, an isolated node, and a weight on most edges."""
    graph, rng = draw(st.sampled_from(classes))(), draw(st.randoms(use_true_random=True))
    graph.add_nodes_from("abcdefghijkl")
    for _ in range(draw(st.integers(1, 30))):
        graph.add_edge(*rng.choices("abcdefghijk", k=2), w=rng.uniform(0.1, 5))
    graph.add_edge("a", "b")
    return graph


def test_the_community_tests_of_networkx_pass(tmp_path):
    files = "asyn_fluid centrality kclique label_propagation leiden louvain modularity_max quality".split()  # noqa: SIM905
    folder = os.path.join(os.path.dirname(community.__file__), "tests")
    paths = [path for name in files if os.path.exists(path := os.path.join(folder, f"test_{name}.py"))]
    ran = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-k", "not naive", *paths],
        env=os.environ | {"NETWORKX_TEST_BACKEND": "coterie", "NETWORKX_FALLBACK_TO_NX": "True"},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stdout
    counts = {word: int(count) for count, word in re.findall(r"(\d+) (\w+)", ran.stdout.splitlines()[-1])}
    assert counts["passed"] > 50
    assert 0 < counts["xfailed"] <= 2 * len(EXPECTED_FAILURES)


def test_importing_networkx_loads_nothing_of_coterie():
    code = "import sys, networkx as nx; print(nx.community.modularity.backends, {'coterie'} & {*sys.modules})"
    assert re.search(
        r"'coterie'.*\} set\(\)", subprocess.check_output([sys.executable, "-c", code], text=True)
    )


def test_the_declared_functions_are_those_of_the_back_end():
    assert set(describe_backend()["functions"]) == {
        name for name in backend.__all__ if hasattr(community, name)
    }


@given(graphs(), st.sampled_from([None, "w", "absent"]), st.sampled_from([0.5, 1, 2]))
def test_modularity_is_that_of_networkx_and_no_level_loses(graph, weight, resolution):
    levels = list(community.louvain_partitions(graph, weight, resolution, seed=1, **OURS))
    scores = [community.modularity(graph, level, weight, resolution) for level in levels]
    assert [
        community.modularity(graph, level, weight, resolution, **OURS) for level in levels
    ] == pytest.approx(scores)
    assert scores == sorted(scores)
    assert levels[-1] == community.louvain_communities(graph, weight, resolution, seed=1, **OURS)


@given(graphs(), st.sampled_from([0.5, 1, 2]), st.sampled_from([{}, {"cutoff": 7}, {"best_n": 4}]))
def test_greedy_merging_is_that_of_networkx_where_no_gains_tie(graph, resolution, options):
    options = {"weight": "w", "resolution": resolution, **options}
    ours, theirs = (community.greedy_modularity_communities(graph, **options, **each) for each in (OURS, {}))
    assert list(map(len, ours)) == sorted(map(len, theirs), reverse=True)
    if "best_n" not in options:  # Components of one size may be joined in any order.
        assert set(ours) == set(theirs)


@pytest.mark.parametrize("graph", [nx.karate_club_graph(), nx.florentine_families_graph()])
def test_the_methods_without_a_seed_agree_with_networkx(graph):
    assert list(islice(community.girvan_newman(graph, **OURS), 4)) == list(
        islice(community.girvan_newman(graph), 4)
    )
    assert [len(level) for level in community.girvan_newman(graph, **OURS)] == list(range(2, len(graph) + 1))
    assert set(community.k_clique_communities(graph, 3, **OURS)) == set(
        community.k_clique_communities(graph, 3)
    )


def test_a_threshold_stops_at_the_level_that_gains_too_little():
    graph = nx.path_graph(200)
    levels = list(community.louvain_partitions(graph, seed=1, **OURS))
    assert len(levels) > 2
    assert list(community.louvain_partitions(graph, threshold=0.4, seed=1, **OURS)) == levels[:2]
    assert community.louvain_communities(graph, threshold=0.99, seed=1, **OURS) == levels[0]


def test_leiden_has_the_default_objective_of_each_version():
    graph = nx.karate_club_graph()
    assert len(backend.leiden_communities(graph, None)) == 4
    assert len(backend.leiden_communities(graph, None, metric="cpm")) > 10
    with pytest.raises(NotImplementedError, match="theta"):
        backend.leiden_communities(graph, theta=0.5)


def test_an_edited_weight_is_seen_without_a_warning_and_pickles_stay_free_of_coterie():
    graph = nx.cycle_graph(4)
    with warnings.catch_warnings(action="error"):
        for heavy, light in (((0, 1), (1, 2)), ((1, 2), (0, 1))):
            graph.edges[heavy]["weight"], graph.edges[light]["weight"] = 3, 1
            assert set(heavy) in community.louvain_communities(graph, seed=1, **OURS)
    assert b"coterie." not in pickle.dumps(graph)


@pytest.mark.parametrize(
    "call",
    [
        lambda **how: next(community.girvan_newman(nx.path_graph(4), lambda graph: min(graph.edges), **how)),
        lambda **how: list(community.k_clique_communities(nx.path_graph(4), 2, [[0, 1]], **how)),
        lambda **how: list(community.asyn_lpa_communities(nx.DiGraph([(0, 1)]), seed=1, **how)),
        lambda **how: community.modularity(
            nx.Graph([(0, 1, {"weight": -1}), (1, 2, {"weight": 3})]), [{0, 1, 2}], **how
        ),
    ],
)
def test_what_cannot_be_honored_is_refused_or_left_to_networkx(call):
    with pytest.raises(NotImplementedError):
        call(**OURS)
    expected = call()
    with nx.config(backend_priority=["coterie"], warnings_to_ignore={"cache"}):
        assert call() == expected
