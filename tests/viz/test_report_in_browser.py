"""The report as a reader uses it. Every test also fails on a console error or a request."""

import csv

import networkx as nx
import pytest
from playwright.sync_api import expect

import coterie
from coterie import algorithms, viz
from tests.viz.browser import EXECUTABLE, chromium
from tests.viz.pictures import ODD_NAMES, odd_graph

pytestmark = pytest.mark.skipif(EXECUTABLE is None, reason="there is no chromium on PATH")
expect.set_options(timeout=30_000)

MAP_TEXTS = "#map .textpoint text"


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def opened(browser, tmp_path):
    path, problems, requests = tmp_path / "report.html", [], []
    page = browser.new_page(viewport={"width": 1200, "height": 1000})
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))

    def open_report(*arguments, assess=False, **options):
        viz.report(*arguments, path=path, assess=assess, **options)
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield open_report
    page.close()
    assert problems == []
    assert [url for url in requests if not url.startswith(("blob:", "data:"))] == [path.as_uri()]


@pytest.fixture(scope="module")
def novel():
    return algorithms.leiden(nx.les_miserables_graph(), seed=1)


def column(page, place):
    return page.locator(f"tbody td:nth-child({place})").all_inner_texts()


def entries(page):
    return page.locator("#entries button > span").all_inner_texts()


def downloaded(page):
    with page.expect_download() as download:
        page.click("#download")
    return download.value.path()


def test_a_search_leads_to_the_nodes_community(opened, novel):
    page = opened(novel)
    page.fill("#search", "THÉNARD")
    assert entries(page) == ["Thenardier", "MmeThenardier"]
    page.press("#search", "Enter")
    (community,) = novel.to_node_community_map()["Thenardier"]
    expect(page.locator("#panel-title")).to_have_text(f"Community {community}")
    assert sorted(entries(page)) == sorted(novel.communities[community])
    expect(page.locator("#entries .chosen")).to_contain_text("Thenardier")
    page.fill("#search", "nobody")
    expect(page.locator("#panel-title")).to_have_text("0 matches")


def test_a_disc_opens_into_its_members_and_the_map_zooms(opened, novel):
    page = opened(novel)
    box = page.locator(MAP_TEXTS, has_text="Myriel").bounding_box()
    page.mouse.click(box["x"] + box["width"] + 8, box["y"] + box["height"] / 2, delay=100)
    (community,) = novel.to_node_community_map()["Myriel"]
    members = novel.communities[community]
    expect(page.locator(MAP_TEXTS, has_text="Napoleon")).to_be_visible()
    assert set(members) <= set(page.locator(MAP_TEXTS).all_text_contents())
    n_edges = page.evaluate("document.getElementById('map').data.at(-4).x.length / 3")
    assert n_edges == novel.graph.subgraph(members).number_of_edges()

    width = "document.getElementById('map').layout.xaxis.range.reduce((low, high) => high - low)"
    before = page.evaluate(width)
    page.locator("#map [data-title='Zoom out']").click()
    assert page.evaluate(width) == pytest.approx(2 * before, rel=0.01)
    page.click("#back")
    expect(page.locator("#panel-title")).to_have_text("6 communities")
    expect(page.locator(MAP_TEXTS)).to_have_count(6)


def test_the_table_sorts_selects_and_downloads(opened, novel):
    page = opened(novel, assess=True)
    densities = [nx.density(novel.graph.subgraph(members)) for members in novel.communities]
    assert column(page, 3) == [f"{density:#.3g}" for density in densities]
    assert column(page, 6)[0].startswith("Valjean, ")
    densest_first = sorted(range(6), key=lambda community: -densities[community])
    for expected in (densest_first, densest_first[::-1]):
        page.get_by_role("button", name="Density").click()
        assert column(page, 1) == list(map(str, expected))
    page.locator("tbody tr").first.click()
    expect(page.locator("#panel-title")).to_have_text(f"Community {densest_first[-1]}")
    with open(downloaded(page), encoding="utf-8-sig") as file:
        assert list(csv.reader(file))[1:] == [[node, str(each)] for node, each in novel.to_frame().rows()]


def test_odd_names_stay_text_everywhere(opened):
    found = algorithms.leiden(odd_graph(), seed=1)
    found.notes.append(ODD_NAMES[0])
    page = opened(found, title=ODD_NAMES[0])
    assert page.title() == page.inner_text("h1") == page.inner_text("#method li") == ODD_NAMES[0]
    for name in ODD_NAMES:
        page.fill("#search", name)
        assert entries(page) == [name]
        page.press("#search", "Enter")
        expect(page.locator(MAP_TEXTS).first).to_have_text(name)
        assert name in " ".join(column(page, 5))
    assert page.locator("b").count() == 0
    table = downloaded(page).read_text("utf-8")
    assert "'=1+1" in table
    assert "李明" in table


def test_what_the_map_leaves_out_is_said_and_can_still_be_reached(opened):
    graph = nx.disjoint_union_all([nx.star_graph(599), *[nx.path_graph(2)] * 520, nx.empty_graph(1)])
    communities = [range(600), *([first, first + 1] for first in range(600, 1640, 2)), [0, 600]]
    page = opened(coterie.NodeClustering(communities, graph))
    expect(page.locator("#map-note")).to_contain_text("the 500 largest of 522 communities")
    page.click("#next")
    assert column(page, 1) == list(map(str, range(25, 50)))
    for name, said in (("599", "500 most central of its 600"), ("1639", "too small for the map")):
        page.fill("#search", name)
        page.press("#search", "Enter")
        expect(page.locator("#map-note")).to_contain_text(said)
    page.fill("#search", "600")
    assert page.locator("#entries small").all_inner_texts()[:2] == ["community 1", "community 521"]
    page.fill("#search", "1640")
    expect(page.locator("#entries")).to_contain_text("in no community")
