import functools
import sys

import networkx as nx
import pytest

import coterie
from coterie import InputError, algorithms, ensemble
from coterie.cli import main
from coterie.registry import methods as registry


@pytest.fixture(autouse=True)
def _forget_other_packages(own_registrations):
    yield
    registry._plugins.cache_clear()
    sys.modules.pop("their_methods", None)


@pytest.mark.parametrize("decorator", [coterie.algorithm, coterie.algorithm()])
def test_the_decorator_converts_checks_and_records(decorator):
    @decorator
    def stripes(graph, k: int = 2, seed=None):
        return [position % k for position in range(graph.n_nodes)]

    found = stripes(nx.path_graph("abc"), seed=4)
    assert (found.communities, found.method_parameters) == ([["a", "c"], ["b"]], {"k": 2, "seed": 4})
    assert found.method_name == "stripes"
    assert "stripes" in coterie.catalog()["name"]
    with pytest.raises(InputError, match="k='many'"):
        stripes(nx.path_graph(3), k="many")


def test_a_built_in_name_is_refused_and_the_built_in_stays():
    with pytest.raises(InputError, match="my_leiden"):

        @coterie.algorithm
        def leiden(graph):
            return []

    assert registry.find_method("leiden").built_in


def test_bad_options_of_the_decorator_are_refused():
    with pytest.raises(InputError, match="did you mean 'overlapping'"):
        coterie.algorithm(kind="overlaping")
    with pytest.raises(InputError, match="options by name"):
        coterie.algorithm("overlapping")


def test_a_wrapper_of_a_method_is_not_taken_for_the_method():
    wrapper = functools.wraps(algorithms.leiden)(lambda graph: [])
    assert registry.method_behind(wrapper) is None
    assert registry.method_behind(algorithms.leiden).name == "leiden"


@pytest.fixture
def installed_package(tmp_path, monkeypatch):
    (tmp_path / "their_methods.py").write_text(
        "import coterie\n"
        "@coterie.algorithm\n"
        "def stripes(graph, k: int = 1):\n"
        "    return [node % k for node in graph.nodes]\n"
        "def whole(graph):\n"
        "    return [list(graph.nodes)]\n"
    )
    metadata = tmp_path / "their_methods-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: their-methods\nVersion: 1.0\n")
    targets = {
        "stripes": "stripes",
        "whole": "whole",
        "louvain": "whole",
        "broken": "absent",
        "other": "whole",
    }
    lines = [f"{name} = their_methods:{target}" for name, target in targets.items()]
    (metadata / "entry_points.txt").write_text("\n".join(["[coterie.methods]", *lines]))
    monkeypatch.syspath_prepend(tmp_path)
    registry._plugins.cache_clear()


def test_another_package_adds_a_method_to_the_command(installed_package, tmp_path, capsys):
    (tmp_path / "edges.csv").write_text("0,1\n1,2\n")
    assert "stripes" in registry.method_names()
    assert "their_methods" not in sys.modules
    with pytest.raises(SystemExit, match="0"):
        main(["detect", str(tmp_path / "edges.csv"), "-a", "stripes", "--k", "2"])
    assert capsys.readouterr().out.split() == ["node,community", "0,0", "1,1", "2,0"]


def test_entry_points_that_are_plain_clashing_or_broken(installed_package):
    assert registry.find_method("whole")([(0, 1)]).communities == [[0, 1]]
    assert registry.find_method("louvain").built_in
    with pytest.raises(InputError, match="failed to load"):
        registry.find_method("broken")
    with pytest.raises(InputError, match="function of that name"):
        registry.find_method("other")


@pytest.mark.parametrize(
    "answer",
    [
        coterie.NodeClustering([["a", "b", "c"], ["d"]]),
        coterie.NamedClustering({"one": ["d"], "three": ["a", "b", "c"]}),
        coterie.FuzzyNodeClustering([["a", "b", "c"], ["d"]], {}),
    ],
)
def test_a_result_that_was_built_without_the_graph_gets_its_nodes(answer):
    @coterie.algorithm
    def mine(graph):
        return answer

    graph = nx.path_graph("edcba")
    found = mine(graph)
    assert (type(found), found.labels.tolist(), found.node_coverage) == (type(answer), [-1, 1, 0, 0, 0], 0.8)
    assert (found.details, answer.method_name) == (answer.details, "")
    assert ensemble.consensus(graph, mine, runs=2, threads=1).communities == [["c", "b", "a"], ["d"]]


def test_a_method_that_returns_the_result_of_another_records_only_its_own_call():
    @coterie.algorithm
    def finer(graph, seed=None):
        return algorithms.leiden(graph, resolution=2, seed=seed + 1)

    repeated = [(0, 1), (0, 1), (1, 2)]
    found = finer(repeated, seed=1)
    assert found.method_parameters == {"seed": 1}
    assert found.notes == algorithms.leiden(repeated).notes != []
