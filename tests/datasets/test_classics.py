import pytest

from coterie import InputError, datasets


def test_networks_have_their_published_sizes():
    graphs = map(datasets.fetch_network_data, datasets.available_networks())
    assert [(graph.n_nodes, graph.n_edges) for graph in graphs] == [(34, 78), (77, 254), (15, 20), (32, 89)]


@pytest.mark.parametrize("net_type", ["coterie", "networkx", "igraph"])
def test_the_karate_club_split_in_halves(net_type):
    graph, truth = datasets.fetch_network_ground_truth("karate_club", net_type)
    assert type(graph).__module__.startswith(net_type)
    assert truth.graph is graph
    assert truth.communities[0] == [0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 11, 12, 13, 16, 17, 19, 21]
    assert (truth.n_communities, truth.node_coverage) == (2, 1)


def test_what_is_not_there_is_refused():
    with pytest.raises(InputError, match="did you mean 'karate_club'"):
        datasets.fetch_network_data("karate_clb")
    with pytest.raises(InputError, match="no ground truth; karate_club has"):
        datasets.fetch_ground_truth_data("les_miserables")
    with pytest.raises(InputError, match="net_type"):
        datasets.fetch_network_data(net_type="nx")
