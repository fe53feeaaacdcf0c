import json
import random
from functools import partial

import networkx as nx
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from coterie import InputError, algorithms, as_graph, ensemble, read_graph, readwrite
from tests.ensemble.graphs import check_tree
from tests.support import as_sets, small_graphs


def ids_of(found):
    return dict(found.to_frame().select("node", "community").rows())


def altered(graph, share, rng):
    graph, count = graph.copy(), round(share * graph.number_of_edges() / 2)
    graph.remove_edges_from(rng.sample(list(graph.edges), count))
    nodes = list(graph)
    graph.add_edges_from(rng.sample(nodes, 2) for _ in range(count))
    return graph


def reloaded(found):
    return readwrite.read_community_from_json_string(found.to_json())


@pytest.mark.parametrize("method", ["leiden", "louvain"])
def test_most_nodes_keep_their_id_and_quality_does_not_drift(method):
    graph, rng = nx.powerlaw_cluster_graph(2000, 2, 0.8, seed=1), random.Random(1)
    found, shares = getattr(algorithms, method)(graph, seed=1), []
    for step in range(20):
        graph, old = altered(graph, 0.01, rng), ids_of(found)
        found = ensemble.update(found, graph, seed=step)
        shares.append(len(ids_of(found).items() & old.items()) / len(old))
    assert sum(shares) / len(shares) > 0.97
    assert found.quality == pytest.approx(nx.community.modularity(graph, found.communities))
    assert found.quality > getattr(algorithms, method)(graph, seed=1).quality - 0.002


def test_real_change_is_followed():
    graph = nx.disjoint_union_all(map(nx.complete_graph, [12, 7, 6, 5, 4]))
    old = algorithms.leiden(graph, seed=1)
    graph.remove_edges_from((u, v) for u in range(7) for v in range(7, 12) if (u, v) != (0, 7))
    graph.add_edges_from((u, v) for u in range(12, 19) for v in range(19, 25))
    graph.remove_nodes_from(range(30, 34))
    graph.add_edge(40, 41)
    changes = ensemble.update(old, graph, seed=1).changes
    found = [sorted(getattr(changes, kind)) for kind in changes.counts]
    assert found == [[3], [], [0, 5], [1, 2], [6], [4]]


@pytest.mark.parametrize("directed", [False, True])
@given(data=st.data(), max_size=st.integers(1, 6))
def test_a_cap_holds_and_a_file_changes_nothing(directed, data, max_size):
    first, second = (
        data.draw(small_graphs(directed=directed, weighted=True, loops=True, max_nodes=20)) for _ in "12"
    )
    assume(first.number_of_edges() and second.number_of_edges())
    flat, tree = (
        algorithms.leiden(first, max_size=max_size, seed=1),
        ensemble.hierarchy(first, max_size, seed=1),
    )
    new_flat, new_tree = (ensemble.update(old, second, seed=1) for old in (flat, tree))
    assert new_flat.sizes.max() <= max_size
    assert all(nx.is_connected(second.subgraph(each).to_undirected()) for each in new_flat.communities)
    check_tree(new_tree, second, max_size)
    for old, new in ((flat, new_flat), (tree, new_tree)):
        assert ensemble.update(reloaded(old), second, seed=1).to_json() == new.to_json()
        ended = set(old.to_frame()["community"]) - set(new.to_frame()["community"])
        assert not ended & set(ensemble.update(reloaded(new), first, seed=1).to_frame()["community"])


@pytest.mark.parametrize("suffix", ["json", "csv", "parquet", "graphml"])
def test_an_ended_id_does_not_return_through_any_file(tmp_path, suffix):
    def graph(*names):
        return [(name + u, name + v) for name in names for u, v in ("01", "12", "02")]

    second = ensemble.update(algorithms.leiden(graph("a", "b", "c"), seed=1), graph("a", "b"), seed=1)
    readwrite.write_clustering(second, tmp_path / f"second.{suffix}")
    third = ensemble.update(
        readwrite.read_clustering(tmp_path / f"second.{suffix}"), graph("a", "b", "d"), seed=1
    )
    assert (second.changes.gone, third.changes.kept) == ([2], [0, 1])
    assert third.changes.born[0] > 2


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("cpm", {"resolution": 0.3}),
        ("leiden", {"n_communities": 8, "min_size": 3}),
        ("leiden", {"effort": "best"}),
        ("surprise_communities", {}),
        ("infomap", {}),
        ("kclique", {"k": 4}),
    ],
)
def test_any_method_keeps_its_settings_and_its_ids(method, settings):
    graph = nx.ring_of_cliques(8, 5)
    found = old = getattr(algorithms, method)(graph, seed=1, **settings)
    graph.add_edges_from((40, node) for node in range(35, 40))
    for seed in (1, 2):
        found = ensemble.update(reloaded(found), graph, seed=seed)
    assert ids_of(found) == ids_of(old) | {40: ids_of(old)[39]}
    settings.pop("effort", None)
    assert found.method_parameters.items() >= ({"method": method} | settings).items()


def test_weights_fixed_groups_and_an_exact_count_last():
    graph = nx.cycle_graph(4)
    nx.set_edge_attributes(
        graph, dict(zip([(0, 1), (1, 2), (2, 3), (3, 0)], [9, 1, 9, 1], strict=True)), "mail"
    )
    old = algorithms.leiden(graph, weight="mail", seed=1)
    nx.set_edge_attributes(graph, {(1, 2): 90, (3, 0): 90}, "mail")
    assert as_sets(ensemble.update(ensemble.update(old, graph), graph)) == as_sets([[1, 2], [0, 3]])
    ring = nx.ring_of_cliques(6, 5)
    fixed = algorithms.leiden(ring, fixed={2: "a", 17: "a", 29: "b"}, n_communities=9, seed=1)
    ring.remove_node(29)
    found = ensemble.update(ensemble.update(fixed, ring, seed=1), ring, seed=1)
    assert (found.n_communities, ids_of(found)[2]) == (9, ids_of(found)[17])
    with pytest.raises(InputError, match="give fixed again"):
        ensemble.update(algorithms.leiden(ring, found, fixed=[2, 17]), ring)


def test_integer_labels_are_found_once_a_file_has_turned_them_into_text():
    old = algorithms.leiden([(1, 2), (3, 4)], seed=1)
    assert ids_of(ensemble.update(old, [("1", "2"), ("3", "4"), ("4", "x")]))["x"] == ids_of(old)[4]


def test_refusals():
    old, tree = algorithms.leiden([(1, 2)]), ensemble.hierarchy([(1, 2)])
    for arguments, options, message in [
        ((old, [("a", "b")]), {}, "shares no node"),
        ((old, nx.empty_graph([1, 2])), {}, "no edges"),
        ((tree, []), {}, "no edges"),
        ((old, [(1, 3)]), {"max_vanished": 0.4}, "lacks 1 of the 2 earlier nodes, such as 2"),
        ((old.snapshot, old), {}, "earlier result first"),
        ((old, [(1, 2)]), {"resolutoin": 1}, "did you mean"),
        ((tree, [(1, 2)]), {"min_size": 1}, "no parameter"),
        ((tree, [(1, 2)]), {"max_size": 0}, "max_size=0"),
    ]:
        with pytest.raises(InputError, match=message):
            ensemble.update(*arguments, **options)


@pytest.mark.parametrize(
    "find",
    [
        algorithms.leiden,
        algorithms.louvain,
        algorithms.infomap,
        partial(algorithms.leiden, max_size=40, resolution=2, weight=None),
        partial(ensemble.consensus, runs=2),
        ensemble.hierarchy,
    ],
)
def test_no_node_moves_on_an_unchanged_graph(find):
    graph = nx.powerlaw_cluster_graph(2000, 3, 0.3, seed=1)
    old = find(graph, seed=1)
    for earlier in (old, reloaded(old), ensemble.update(reloaded(old), graph)):
        new = ensemble.update(earlier, graph, seed=2)
        assert new.to_frame().equals(old.to_frame())
        assert sum(new.changes.counts.values()) == len(new.changes.kept) > 1
        assert new.graph is graph
    assert old.method_name != "update"


def test_other_settings_and_other_edges_are_a_change_even_for_a_result_read_onto_the_new_graph():
    ring = nx.ring_of_cliques(4, 5)
    old = algorithms.leiden(ring, seed=1)
    assert ensemble.update(old, ring, resolution=0).n_communities == 1
    assert ensemble.update(ensemble.hierarchy(ring), ring, max_size=3).leaves.sizes.max() == 3
    heavier = ring.copy()
    heavier.edges[1, 5]["weight"] = 50
    without_checksum = json.loads(old.to_json())
    del without_checksum["graph_checksum"]
    for text in (old.to_json(), json.dumps(without_checksum)):
        attached = readwrite.read_community_from_json_string(text, graph=heavier)
        for earlier in (attached, attached.to_node_clustering()):
            ids = ids_of(ensemble.update(earlier, heavier))
            assert ids[1] == ids[5]


@pytest.mark.parametrize("find", [algorithms.leiden, algorithms.infomap, algorithms.slpa, ensemble.hierarchy])
def test_no_node_moves_if_only_the_order_of_the_nodes_has_changed(find, tmp_path):
    graph = nx.powerlaw_cluster_graph(2000, 3, 0.3, seed=1)
    graph = nx.relabel_nodes(graph, dict(zip(graph, random.Random(1).sample(range(2000), 2000), strict=True)))
    as_graph(graph).to_frame().write_csv(tmp_path / "edges.csv")
    old = find(graph, seed=1)
    new = ensemble.update(reloaded(old), tmp_path / "edges.csv", seed=2)
    assert list(new.nodes) == sorted(graph) != list(graph)
    for later in (new, ensemble.update(reloaded(new), tmp_path / "edges.csv"), ensemble.update(new, graph)):
        assert set(later.to_frame().rows()) == set(old.to_frame().rows())


def through_a_table(found, folder):
    readwrite.write_clustering(found, folder / "groups.csv")
    return readwrite.read_clustering(folder / "groups.csv")


@pytest.mark.parametrize(("first_seed", "seed"), [(0, None), (5, 5)])
def test_no_node_of_a_table_moves_on_an_unchanged_graph(tmp_path, first_seed, seed):
    graph = nx.powerlaw_cluster_graph(2000, 3, 0.3, seed=1)
    old = algorithms.leiden(graph, seed=first_seed)
    assert ensemble.update(through_a_table(old, tmp_path), graph, seed=seed).to_frame().equals(old.to_frame())


def test_a_stand_in_may_not_undo_the_work_of_other_settings(tmp_path):
    graph = nx.powerlaw_cluster_graph(2000, 3, 0.3, seed=1)
    table = through_a_table(algorithms.leiden(graph, resolution=4, seed=1), tmp_path)
    with pytest.raises(InputError, match="Name the method and its settings"):
        ensemble.update(table, graph, seed=1)
    assert len(ensemble.update(table, graph, resolution=4, seed=1).changes.kept) == table.n_communities
    assert ensemble.update(table, graph, method="leiden", seed=1).n_communities < table.n_communities / 2


@pytest.mark.parametrize("find", [algorithms.leiden, ensemble.hierarchy])
def test_a_graph_that_is_cut_short_is_refused(find):
    graph = nx.ring_of_cliques(20, 5)
    old = find(graph, seed=1)
    assert len(ensemble.update(old, graph.subgraph(range(50))).changes.gone) == 10
    with pytest.raises(InputError, match="lacks 55 of the 100 earlier nodes"):
        ensemble.update(old, graph.subgraph(range(45)))
    assert len(ensemble.update(old, graph.subgraph(range(45)), max_vanished=0.55).changes.gone) == 11


def test_the_map_has_the_ids_of_the_table_and_names_last():
    old = {"a": "north", "b": "north", "x": "south", "y": "south"}
    new = ensemble.update(old, [("x", "y"), ("y", "z"), ("a", "b")], seed=1)
    assert new.to_node_community_map() == {"a": [0], "b": [0], "x": [1], "y": [1], "z": [1]}
    assert dict(zip(new.community_ids.tolist(), new.community_names, strict=True)) == {1: "south", 0: "north"}


@pytest.mark.parametrize("find", [algorithms.leiden, ensemble.hierarchy])
def test_a_new_file_is_read_as_the_old_one_was(find, tmp_path):
    for name, heavy, light in (("old", 9, 1), ("new", 1, 9)):
        rows = f"a,b,{heavy}\nb,c,{light}\nc,d,{heavy}\nd,a,{light}\n"
        (tmp_path / f"{name}.csv").write_text(f"source,target,amount\n{rows}")
    found = find(read_graph(tmp_path / "old.csv", weight="amount", directed=True), seed=1)
    for name, expected in (("old", ["ab", "cd"]), ("new", ["ad", "bc"]), ("old", ["ab", "cd"])):
        found = ensemble.update(reloaded(found), tmp_path / f"{name}.csv", seed=1)
        assert (found.graph.directed, as_sets(found.communities)) == (True, as_sets(expected))


def test_a_method_with_its_own_parameter_method_is_kept_from_update_to_update():
    graph = nx.ring_of_cliques(3, 5)
    found = algorithms.r_spectral_clustering(graph, n_clusters=3, method="regularized", seed=1)
    for added in ((), [(0, 15), (1, 15)], [(5, 16), (6, 16)]):
        graph.add_edges_from(added)
        found = ensemble.update(found, graph, seed=1)
        recorded = found.method_parameters
        assert (recorded["method"], recorded["method_variant"]) == ("r_spectral_clustering", "regularized")
    agreed = ensemble.consensus(graph, partial(algorithms.r_spectral_clustering, n_clusters=3), 2, seed=1)
    assert "based on r_spectral_clustering" in agreed.cite().text


def test_new_ids_count_on_after_a_method_without_parameters():
    graph = nx.ring_of_cliques(3, 5)
    before = algorithms.label_propagation_cordasco_gargano(graph)
    after = ensemble.update(before, nx.disjoint_union(graph, nx.complete_graph(5)))
    assert sorted(after.community_ids.tolist()) == list(range(before.n_communities + 1))


def test_remembered_columns_do_not_apply_to_a_file_without_columns(tmp_path):
    before = algorithms.leiden(nx.ring_of_cliques(3, 5), seed=1)
    before.origin = before.origin.with_reading_options({"source": "from", "target": "to"})
    nx.write_gml(nx.ring_of_cliques(3, 5), path := tmp_path / "later.gml")
    assert ensemble.update(before, path, seed=1).changes.counts["kept"] == 3
