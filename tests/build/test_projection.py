import io
import pickle
from collections import defaultdict
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from networkx.algorithms import bipartite

import coterie
from coterie import InputError, algorithms, build, evaluation
from tests.build.edges import edges_of

PAPERS = {"p1": ["ants", "bees"], "p2": ["ants", "bees", "cats"], "p3": ["dogs"]}
EDGES = {("ants", "bees"): 2, ("ants", "cats"): 1, ("bees", "cats"): 1}
FORMULAS = {
    "count": lambda a, b, sizes: len(a & b),
    "cosine": lambda a, b, sizes: len(a & b) / (len(a) * len(b)) ** 0.5,
    "jaccard": lambda a, b, sizes: len(a & b) / len(a | b),
    "association": lambda a, b, sizes: len(a & b) / (len(a) * len(b)),
    "newman": lambda a, b, sizes: sum(1 / (sizes[item] - 1) for item in a & b),
}


def table_of(pairs):
    return pl.DataFrame(list(pairs), ["node", "item"], orient="row")


@given(
    st.lists(st.tuples(st.integers(0, 9), st.integers(0, 6)), max_size=40),
    st.sampled_from(list(FORMULAS)),
    st.sampled_from([0, 0.27, 2]),
)
def test_weights_follow_their_formulas(pairs, weighting, threshold):
    pairs = [*pairs, (0, 0), (1, 0)]
    items = defaultdict(set)
    for node, item in pairs:
        items[node].add(item)
    sizes = {item: sum(item in each for each in items.values()) for item in range(7)}
    weights = {
        (u, v): FORMULAS[weighting](items[u], items[v], sizes) for u, v in combinations(sorted(items), 2)
    }
    graph = build.projection(
        table_of(pairs), nodes="node", via="item", weighting=weighting, threshold=threshold
    )
    expected = {pair: weight for pair, weight in weights.items() if weight and weight >= threshold - 1e-12}
    assert edges_of(graph) == pytest.approx(expected)
    assert graph.nodes == sorted(items)


def test_newmans_weights_are_those_of_networkx_on_any_number_of_threads(shrink):
    shrink(16)
    women = nx.davis_southern_women_graph()
    expected = bipartite.collaboration_weighted_projected_graph(women, women.graph["top"])
    for threads in (1, 3):
        graph = build.projection(table_of(women.edges), nodes=0, via=1, weighting="newman", threads=threads)
        assert edges_of(graph) == pytest.approx(edges_of(expected))


@pytest.mark.parametrize("via", ["paper", None])
@pytest.mark.parametrize(
    "make",
    [
        lambda: pl.DataFrame({"paper": list(PAPERS), "words": list(PAPERS.values())}),
        lambda: pd.DataFrame({"paper": list(PAPERS), "words": list(PAPERS.values())}),
        lambda: pd.DataFrame({"paper": list(PAPERS), "words": list(map(np.array, PAPERS.values()))}),
        lambda: pd.DataFrame({"words": map(set, PAPERS.values())}, pd.Index(PAPERS, name="paper")),
        lambda: pd.DataFrame(
            {"paper": [*PAPERS, "p4"], "words": [*map(" ; ".join, PAPERS.values()), np.nan]}
        ),
        lambda: io.StringIO("paper,words\np1,ants|bees\np2,ants|bees|cats|ants\np3,dogs\np4,\n"),
        lambda: io.StringIO("paper,words\np1,ants; bees;\np2,ants; bees; cats\np3,dogs\n"),
        lambda: io.StringIO('paper;words\np1;"ants; bees"\np2;"ants; bees; cats"\np3;dogs\n'),
    ],
)
def test_lists_in_cells(make, via):
    graph = build.projection(make(), nodes="words", via=via)
    assert edges_of(graph) == EDGES
    assert "dogs" in graph.nodes


@pytest.mark.parametrize("gap", [None, np.nan, np.float32("nan"), pd.NA, pd.NaT, ""])
def test_a_gap_in_a_list_is_no_node(gap):
    graph = build.projection(
        pd.DataFrame({"words": [[*each, gap] for each in PAPERS.values()]}), nodes="words"
    )
    assert (graph.n_nodes, edges_of(graph)) == (4, EDGES)


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, pl.Enum(["a", "b", ""])])
def test_an_empty_text_is_no_node(dtype):
    table = table_of([("a", 1), ("b", 1), ("", 1)]).cast({"node": dtype})
    assert build.projection(table, nodes="node", via="item").nodes == ["a", "b"]


def test_the_shared_items_may_be_the_lists_and_a_title_is_not_split():
    table = pl.DataFrame({"title": ["War; and peace", "Emma", "Kim"], "words": ["a; b", "a; b; c", "d"]})
    assert edges_of(build.projection(table, nodes="title", via="words")) == {("Emma", "War; and peace"): 2}
    assert edges_of(build.projection(table, nodes="words", via="title"))["a", "b"] == 2


def test_a_doubtful_semicolon_is_refused_until_it_is_settled():
    titles = ["Nets; part I", "Nets; part II", "Other", "More", "Last"]
    table = table_of(zip("aabbcdeab", [*titles[:2], *titles[:2], *titles[2:], "Last", "More"], strict=True))
    with pytest.raises(InputError, match=r"'Nets; part I'.*lists='via'"):
        build.projection(table, nodes="node", via="item")
    assert edges_of(build.projection(table, nodes="node", via="item", lists="neither"))["a", "b"] == 2
    assert edges_of(build.projection(table, nodes="node", via="item", lists="via"))["a", "b"] == 3


def test_another_delimiter_is_asked_for():
    table = pl.DataFrame({"words": list(map(", ".join, PAPERS.values()))})
    with pytest.raises(InputError, match="delimiter="):
        build.projection(table, nodes="words")
    assert edges_of(build.projection(table, nodes="words", delimiter=",")) == EDGES


def test_a_hub_is_refused_by_name_and_the_remedy_works():
    table = table_of([*((node, "all") for node in range(50_000)), (0, "pair"), (1, "pair")])
    with pytest.raises(InputError, match=r"1,249,975,001 pairs.*'all', has 50,000 nodes.*max_size=49999"):
        build.projection(table, nodes="node", via="item")
    graph = build.projection(table, nodes="node", via="item", max_size=49999)
    assert (graph.n_nodes, edges_of(graph)) == (50_000, {(0, 1): 1})


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ([("a", 1)], {}, "not a table"),
        (table_of([("a", 1)]), {"via": "paper"}, "no column 'paper'"),
        (table_of([("a", 1)]), {"via": "node"}, "same column"),
        (table_of([("a", 1)]), {"weighting": "dice"}, "'jaccard'"),
        (table_of([("a", 1)]), {"sheet": "x"}, "Only a file"),
        (table_of([("a", 1)]), {"weight": "x"}, "no option 'weight'"),
        (table_of([("a; b", 1), ("a; N/A", 2)]), {}, "Row 1: the node 'N/A' stands for a missing value"),
    ],
)
def test_bad_input(table, options, message):
    with pytest.raises(InputError, match=message):
        build.projection(table, nodes="node", **options)


def papers(topics, seed):
    """Return 150 papers with four of 120 keywords each, nearly all from one of the topics."""
    rng, size = np.random.default_rng(seed), 120 // topics
    words = [[*(rng.integers(topics) * size + rng.choice(size, 4, replace=False))] for _ in range(150)]
    for listed in words[::5]:
        listed[0] = rng.integers(120)
    return pl.DataFrame({"words": words})


@pytest.mark.parametrize("thin", [lambda graph: graph, lambda graph: build.backbone(graph, k=4)])
def test_assess_compares_a_projection_with_random_tables(thin):
    def verdict(graph):
        return evaluation.assess(graph, algorithms.leiden(graph, seed=0), runs=19, seed=0, threads=1).verdict

    noise = pickle.loads(pickle.dumps(thin(build.projection(papers(1, 1), nodes="words"))))
    assert verdict(noise) == "chance"
    assert verdict(noise.to_scipy()) != "chance"  # Without its table, the cliques pass for structure.
    assert verdict(thin(build.projection(papers(4, 1), nodes="words"))) == "stable"


def test_the_table_outlasts_added_nodes_and_its_loss_is_refused(tmp_path):
    graph = build.projection(papers(1, 1), nodes="words")
    more = coterie.as_graph(graph, nodes=pl.DataFrame({"id": range(125), "color": "red"}))
    assert more.n_nodes == 125
    assert evaluation.assess(more, algorithms.leiden(more, seed=0), runs=19, seed=0).verdict == "chance"
    graph.save(tmp_path / "words.coterie")
    with pytest.raises(InputError, match="no longer has its table"):
        evaluation.assess(tmp_path / "words.coterie", algorithms.leiden(graph, seed=0))


def test_an_error_names_the_line_of_the_file(tmp_path):
    (path := tmp_path / "papers.csv").write_text("Report\n\npaper,word\n1,a\n1,b\n2,b\n2,NULL\n")
    with pytest.raises(InputError, match="line 7: the node 'NULL'"):
        build.projection(path, nodes="word", via="paper")
