import networkx as nx
import pytest

import coterie
from coterie import algorithms, ensemble, readwrite
from coterie.description.references import references_of
from coterie.registry.methods import all_methods


def reference(text):
    def function(): ...

    function.__doc__ = f"Do it.\n\nReferences\n----------\n.. [1] {text}\n\nExamples\n--------\n>>> 1\n1"
    (only,) = references_of(function)
    return only


def test_an_article_as_bibtex():
    parsed = reference(
        "Palla, Derényi and van Eck (2005). Finding 50% of Potts & R_1\n"
        "   models. Nature 435(7), 814-818. doi:10.1/a_b"
    )
    assert parsed.in_text == "Palla et al., 2005"
    assert parsed.bibtex.splitlines() == [
        "@article{palla2005finding,",
        "  author = {Palla and Derényi and {van Eck}},",
        r"  title = {Finding 50\% of {Potts} \& {R}\_1 models},",
        "  journal = {Nature},",
        "  volume = {435},",
        "  number = {7},",
        "  pages = {814--818},",
        "  year = {2005},",
        "  doi = {10.1/a_b},",
        "}",
    ]


@pytest.mark.parametrize(
    ("text", "kind", "fields"),
    [
        (
            "Xu (2007). A. B. title. Web Conference (WWW), 8-9.",
            "inproceedings",
            {"title": "A. B. title", "pages": "8--9"},
        ),
        (
            "Li (2000). Flow. PhD thesis, University of Utrecht.",
            "phdthesis",
            {"school": "University of Utrecht"},
        ),
        (
            "Li (2020). Are they real? Physical Review E 7, 036104.",
            "article",
            {"title": "Are they real?", "volume": "7"},
        ),
        ("Li and others (2020). Flow. arXiv:2001.00001.", "misc", {"title": "Flow", "eprint": "2001.00001"}),
        ("Li (2006). doi:10.1103/PhysRevE.74.016110", "misc", {"doi": "10.1103/PhysRevE.74.016110"}),
    ],
)
def test_other_kinds_of_reference(text, kind, fields):
    parsed = reference(text)
    assert parsed.kind == kind
    assert fields.items() <= parsed.fields.items()


def test_every_reference_of_a_method_can_be_cited():
    for method in all_methods():
        assert len(references_of(method.function)) == method.function.__doc__.count(".. ["), method.name


def test_the_paragraph_has_what_is_needed_to_run_the_method_again():
    found = algorithms.leiden(nx.karate_club_graph(), resolution=0.123456789, seed=41)
    cited = found.cite()
    for fact in (
        "leiden (Traag et al., 2019",
        f"coterie {coterie.__version__}",
        "resolution = 0.123456789",
        "seed was 41",
        "34 nodes and 78 edges",
        "with the weights in 'weight'",
    ):
        assert fact in cited.text
    assert "{traag2019from," in cited.bibtex
    assert cited.bibtex.count("{") == cited.bibtex.count("}")
    assert all(part in str(cited) for part in (cited.text, cited.references[0], cited.bibtex))
    restored = readwrite.read_community_from_json_string(found.to_json()).cite()
    assert restored.text.partition("seed was")[0] == cited.text.partition("seed was")[0]


def test_what_a_method_ignored_is_stated():
    text = algorithms.kclique(nx.DiGraph(nx.karate_club_graph())).cite().text
    assert "taken as undirected" in text
    assert "without weights" in text


def test_a_combination_cites_the_method_that_it_runs():
    assert (
        "based on louvain (Blondel"
        in ensemble.consensus(nx.karate_club_graph(), method="louvain", seed=1).cite().text
    )


@pytest.mark.usefixtures("own_registrations")
def test_a_users_own_method_is_cited_from_its_docstring():
    @coterie.algorithm()
    def together(graph):
        """Put all nodes together.

        .. [1] Euler (1741). Solutio problematis. Commentarii 8, 128-140.
        """
        return [list(graph.nodes)]

    assert "@article{euler1741solutio," in together([(0, 1)]).cite().bibtex
    assert "not recorded" in coterie.NodeClustering([[0]]).cite().text


def test_auto_is_not_credited_to_the_work_that_it_builds_on():
    assert "auto (which builds on " in algorithms.auto(nx.ring_of_cliques(3, 5), seed=1).cite().text


def test_a_variant_of_a_method_is_a_setting_and_no_other_method():
    graph = nx.DiGraph(nx.karate_club_graph())
    text = algorithms.r_spectral_clustering(graph, method="regularized").cite().text
    assert "based on" not in text
    assert "method = 'regularized'" in text
    assert "taken as undirected" in text
    assert "based on leiden" in algorithms.well_connected(graph, seed=1).cite().text
