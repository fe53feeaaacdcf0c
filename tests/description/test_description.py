"""The four frames of a description, against plain loops, networkx and SciPy."""

import io
import json
import statistics
from collections import Counter

import networkx as nx
import numpy as np
import openpyxl
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import coterie
from coterie import InputError, NodeClustering, algorithms
from coterie.description import ties
from coterie.description.hypergeometric import upper_tails
from tests.support import small_graphs

CLIQUES = nx.ring_of_cliques(4, 15)
BLOCKS = [range(first, first + 15) for first in range(0, 60, 15)]


def with_attributes(graph=CLIQUES, communities=BLOCKS, **columns):
    graph = graph.copy()
    for name, values in columns.items():
        nx.set_node_attributes(graph, dict(zip(graph, values, strict=True)), name)
    return NodeClustering(communities, graph)


def weight_between(graph, first, second):
    both = [(first, second), (second, first)] if graph.is_directed() else [(first, second)]
    return sum(
        graph.edges[pair].get("weight", 1) for pair in both if first != second and graph.has_edge(*pair)
    )


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    st.booleans().flatmap(lambda one_way: small_graphs(directed=one_way, weighted=True, loops=True)),
    st.data(),
)
def test_roles_and_links_of_any_cover_equal_plain_loops(graph, data):
    cover = data.draw(st.lists(st.sets(st.sampled_from(list(graph)), min_size=1), min_size=1, max_size=4))
    found = NodeClustering(cover, graph)
    told, cover = found.describe(), found.communities
    share = {
        (node, at): (node in each) / max(sum(node in c for c in cover), 1)
        for node in graph
        for at, each in enumerate(cover)
    }
    assert told.nodes.height == sum(map(len, cover)) + len(set(graph).difference(*cover))
    for row in told.nodes.iter_rows(named=True):
        node = row["node"]
        weights = {other: weight_between(graph, node, other) for other in graph}
        to = [sum(weights[other] * share[other, at] for other in graph) for at in range(len(cover))]
        total = sum(weights.values())
        spread = 1 - sum((part / total) ** 2 for part in [*to, total - sum(to)]) if total else 0
        assert row["participation"] == pytest.approx(spread, abs=1e-9)
        assert row["degree"] == sum(map(bool, weights.values()))
        best = max((part for part, each in zip(to, cover, strict=True) if node not in each), default=0)
        assert row["next_share"] == pytest.approx(best / total if total else 0)
        assert to[row["next_community"]] == pytest.approx(best) if best else row["next_community"] is None
        if row["community"] is not None:
            members = cover[row["community"]]
            inside = {one: sum(weight_between(graph, one, other) for other in members) for one in members}
            deviation = statistics.pstdev(inside.values())
            z_score = (inside[node] - statistics.mean(inside.values())) / deviation if deviation > 1e-9 else 0
            assert row["z_score"] == pytest.approx(z_score, abs=1e-9)
            assert sorted(inside.values(), reverse=True)[row["rank"] - 1] == pytest.approx(inside[node])

    arcs = [(a, b, weight) for a, b, weight in graph.edges(data="weight")]
    arcs += [] if graph.is_directed() else [(b, a, weight) for a, b, weight in arcs]
    expected = {}
    for first, second in np.ndindex(len(cover), len(cover)):
        weight = sum(each * share[a, first] * share[b, second] for a, b, each in arcs if a != b)
        if weight and (first != second if graph.is_directed() else first < second):
            leaving = sum(each * share[a, first] for a, _, each in arcs)
            entering = sum(each * share[b, second] for _, b, each in arcs)
            expected[first, second] = pytest.approx(
                (weight, leaving * entering / sum(arc[2] for arc in arcs))
            )
    assert {row[:2]: row[2:4] for row in told.links.rows()} == expected


def test_roles_follow_the_bounds_of_the_paper():
    graph = nx.barabasi_albert_graph(1500, 3, seed=1)
    rows = algorithms.leiden(graph, seed=1).describe().nodes.select("z_score", "participation", "role").rows()
    for z_score, spread, role in rows:
        bounds = {0.05: "ultra-peripheral", 0.62: "peripheral", 0.8: "connector", 1: "kinless"}
        if z_score >= 2.5:
            bounds = {0.3: "provincial hub", 0.75: "connector hub", 1: "kinless hub"}
        assert role == next(name for bound, name in bounds.items() if round(spread, 10) <= bound)
    assert len({role for *_, role in rows}) >= 6


def test_communities_and_one_definition_of_a_leader():
    graph = nx.les_miserables_graph()
    found = algorithms.leiden(graph, seed=1)
    frame, summary = found.describe().communities, found.summary()
    for row, members in zip(frame.iter_rows(named=True), found.communities, strict=True):
        inside = graph.subgraph(members)
        assert (row["size"], row["density"]) == (len(members), pytest.approx(nx.density(inside)))
        cut, volume = nx.cut_size(graph, members, weight="weight"), nx.volume(graph, members, weight="weight")
        assert row["conductance"] == pytest.approx(cut / volume)
        strengths = sorted((each for _, each in inside.degree(weight="weight")), reverse=True)
        assert [inside.degree(name, weight="weight") for name in row["leaders"]] == strengths[:5]
        assert row["label"] == f"around {row['leaders'][0]}"
        assert ", ".join(row["leaders"]) in summary


def test_the_exact_test_is_that_of_scipy():
    rng = np.random.default_rng(1)
    for population in (2, 7, 60, 5000, 400_000):
        marked, drawn = rng.integers(0, population + 1, (2, 60)) // rng.choice([1, 50], (2, 60))
        counts = rng.hypergeometric(marked, population - marked, drawn) + rng.choice([0, 0, 2, 30], 60)
        counts = np.minimum(counts, np.minimum(marked, drawn))
        expected = stats.hypergeom.sf(counts - 1, population, marked, drawn)
        np.testing.assert_allclose(upper_tails(counts, population, marked, drawn), expected, rtol=1e-7)


def test_findings_equal_scipys_tests_and_false_discovery_rate():
    rng = np.random.default_rng(2)
    team = [
        "red" if rng.random() < 0.3 + 0.6 * (node < 15) else rng.choice(["a", "b", None])
        for node in range(60)
    ]
    age = [None if node % 7 == 0 else int(rng.integers(20, 40)) + 15 * (node >= 45) for node in range(60)]
    cover = [*BLOCKS[:3], range(40, 59)]
    found = with_attributes(communities=cover, team=team, age=age)
    p_values, effects = {}, {}
    for at, members in enumerate(found.communities):
        for value in ("red", "a", "b"):
            cells = Counter((node in members, each == value) for node, each in enumerate(team) if each)
            table = [[cells[True, True], cells[True, False]], [cells[False, True], cells[False, False]]]
            p_values[at, value] = stats.fisher_exact(table, alternative="greater").pvalue
        inside, rest = (
            [each for node, each in enumerate(age) if each and (node in members) == side] for side in (1, 0)
        )
        test = stats.mannwhitneyu(inside, rest, method="asymptotic")
        effect = 2 * test.statistic / len(inside) / len(rest) - 1
        p_values[at, "high" if effect > 0 else "low"], effects[at] = test.pvalue, (effect, np.median(inside))
    rates = dict(zip(p_values, stats.false_discovery_control(list(p_values.values())), strict=True))
    for row in found.describe(fdr=1).attributes.iter_rows(named=True):
        key = row["community"], row["value"]
        assert (row["p_value"], row["fdr"]) == pytest.approx((p_values[key], rates[key]))
        if row["attribute"] == "age":
            assert (row["effect"], row["median"]) == pytest.approx(effects[row["community"]])
    told = found.describe()
    assert set(told.attributes.select("community", "value").rows()) == {
        key for key in rates if rates[key] <= 0.05
    }
    assert told.communities["label"][0] == "high age"
    assert told.communities["label"][1].startswith("team: red")


def test_shuffled_attributes_seldom_give_a_finding():
    rng = np.random.default_rng(0)
    found = NodeClustering(
        np.split(np.arange(600), np.cumsum([200, 100, *[10] * 15, *[3] * 49])), nx.path_graph(600)
    )
    columns = {
        "team": rng.zipf(2, 600).astype(str),
        "income": rng.lognormal(size=600),
        "prizes": rng.integers(1, 99, 600) * (rng.random(600) < 0.02) / 2,  # The rank test fails on these.
    }
    tables = (pl.DataFrame(columns).with_columns(node=rng.permutation(600)) for _ in range(100))
    assert (
        sum(found.describe(attributes=each.select("node", *columns)).attributes.height > 0 for each in tables)
        <= 5
    )


@pytest.mark.parametrize(
    ("name", "values", "options", "label"),
    [
        ("floor", [node // 15 for node in range(60)], {}, "floor: 0"),
        ("floor", [float(node // 15) if node else np.nan for node in range(60)], {}, "floor: 0"),
        ("floor", [node // 15 for node in range(60)], {"numeric": "floor"}, "low floor"),
        ("pay", [100 + node // 5 for node in range(60)], {}, "low pay"),
        ("pay", [100 + node // 5 for node in range(60)], {"categorical": ["pay"]}, "pay: 100, 101"),
        ("team_id", [100 + node // 5 for node in range(60)], {}, "team_id: 100, 101"),
        ("prizes", [(node + 0.5) * (node < 12) for node in range(60)], {}, "prizes: above 0"),
        ("paid", [node < 15 for node in range(60)], {}, "paid: true"),
        ("tags", [["x", "all"] if node < 15 else ["all"] for node in range(60)], {}, "tags: x"),
        ("mixed", [(1, 2) if node < 15 else "a" for node in range(60)], {}, "mixed: (1, 2)"),
        ("born", list(np.arange("1900", "1960", dtype="M8[Y]").astype("M8[D]")), {}, "low born"),
        ("x", np.arange(60) / 7, {}, "around 0"),
        ("mail", [f"{node}@" for node in range(60)], {}, "around 0"),
        ("none", [None] * 60, {}, "around 0"),
    ],
)
def test_kinds_of_attribute(name, values, options, label):
    told = with_attributes(**{name: values}).describe(**options)
    assert told.communities["label"][0].replace("around 1", "around 0") == label
    assert json.dumps(told.to_dict(), allow_nan=False)


def test_names_ids_and_odd_text_reach_every_form(tmp_path):
    names = ["=1+1", "<b>", *["Ann"] * 2, *map("\x1b{}".format, range(56))]
    graph = with_attributes(name=names, degree=["<i>"] * 15 + ["b"] * 45).graph
    found = coterie.as_clustering({node: "abcd"[node // 15] for node in graph}, graph)
    told = found.describe()
    assert {"=1+1", "Ann (2)", "Ann (3)"} <= set(told.communities["leaders"][0])
    assert told.nodes.columns[-1] == "degree (2)"
    assert "Community a, degree: <i>" in repr(told)
    assert "\x1b" not in repr(told) + found.summary()
    assert "Ann (2)" in found.summary()
    assert "<i>" not in told._repr_html_()
    assert told.write(tmp_path / "all.xlsx") == []
    book = openpyxl.load_workbook(tmp_path / "all.xlsx")
    assert book.sheetnames == ["communities", "attributes", "nodes", "links", "about"]
    assert [row[:4] for row in book["nodes"].values][1:5] == told.nodes[:4, :4].rows()
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)
    told.write(text := io.BytesIO(), table="links")
    assert pl.read_csv(text.getvalue()).equals(told.links)


def test_the_ids_are_those_of_the_result():
    told = coterie.as_clustering(
        [7] * 20 + [3] * 40, with_attributes(team=["a"] * 20 + ["b"] * 40).graph
    ).describe()
    assert told.attributes.select("community", "value").rows() == [(3, "b"), (7, "a")]
    assert told.links.row(0)[:2] == (3, 7)
    assert set(told.nodes.drop_nulls().select("community", "next_community").rows()) == {(3, 7), (7, 3)}


@pytest.mark.parametrize(
    "result",
    [
        lambda: algorithms.hierarchical_link_community(nx.karate_club_graph()),
        lambda: algorithms.frc_fgsn(nx.karate_club_graph()),
        lambda: algorithms.bipartite_leiden([(1, 1), (2, 1), (3, 2)], seed=1),
        lambda: algorithms.temporal_leiden([nx.path_graph(4), nx.cycle_graph(5)], seed=1),
        lambda: algorithms.signed_leiden([(0, 1, 1), (1, 2, -1), (2, 3, 2)], seed=1),
        lambda: algorithms.leiden(nx.empty_graph(2)),
        lambda: coterie.ensemble.hierarchy(CLIQUES, 20, seed=1),
    ],
)
def test_every_kind_of_result_is_described(result):
    found = result()
    told = found.describe()
    assert told.communities["size"].sum() == told.nodes["community"].count()
    assert told.nodes["participation"].is_between(0, 1).all()
    assert found.method_name in repr(told)
    told.write(book := io.BytesIO(), format="xlsx")
    assert openpyxl.load_workbook(book)["nodes"].max_row == 1 + told.nodes.height


def test_links_past_the_limit_are_refused_and_the_rest_holds(monkeypatch):
    monkeypatch.setattr(ties, "MOST_LINK_STEPS", 10)
    told = with_attributes().describe()
    with pytest.raises(InputError, match="overlap so much"):
        _ = told.links
    assert "Leaders" in repr(told)
    assert "'links' was left out" in told.write(io.BytesIO(), format="xlsx")[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"attributes": ["taem"]}, "did you mean 'team'"),
        ({"attributes": 3}, "attributes cannot be read"),
        ({"numeric": ["team"]}, "does not hold numbers"),
        ({"categorical": ["age"]}, "no attribute 'age'"),
        ({"categorical": True}, "names of attributes"),
        ({"fdr": 0}, "fdr"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        with_attributes(team=["a"] * 60).describe(**options)


def test_a_result_without_a_graph_needs_one():
    found = NodeClustering(BLOCKS)
    with pytest.raises(InputError, match="no graph"):
        found.describe()
    assert found.describe(CLIQUES).communities["density"].to_list() == [1] * 4


def test_a_slice_keeps_the_names_and_attributes_of_its_nodes():
    ties = pl.DataFrame({"source": [1, 2, 3], "target": [2, 3, 4], "time": [1, 1, 2]})
    graph = coterie.as_graph(ties, nodes=pl.DataFrame({"id": [1, 2, 3, 4], "name": list("abcd")}))
    later = algorithms.temporal_leiden(graph, seed=1).get_clustering_at(2)
    assert dict(later.describe().nodes.select("node", "name").rows()) == {3: "c", 4: "d"}


def test_a_link_in_one_direction_is_held_against_what_both_would_give():
    graph = nx.DiGraph([(0, 1), (1, 0), (2, 3), (3, 2), (1, 2)])
    text = coterie.as_clustering([7, 7, 3, 3], graph).describe().summary()
    for other in (3, 7):
        assert f"Closest to: {other} (weight 1, {1 / (3 * 3 / 5 + 2 * 2 / 5):.2g} times the expected)" in text
