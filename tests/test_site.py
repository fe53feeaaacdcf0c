"""The built manual works when it is opened as a file."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.viz.browser import EXECUTABLE, chromium

SITE = Path(__file__).parents[1] / "site"
_BROKEN_NAMES = """() => [...document.querySelectorAll("td code, th code")]
    .filter((code) => /^\\w+$/.test(code.textContent) && code.getClientRects().length > 1)
    .map((code) => code.textContent)"""

pytestmark = pytest.mark.skipif(
    not (EXECUTABLE and SITE.exists()), reason="It needs Chromium and `make docs`."
)


@pytest.fixture(scope="module")
def page():
    with chromium() as browser:
        page = browser.new_page()
        page.route("http*://**", lambda route: route.abort())
        yield page


def test_the_search_finds_how_to_set_the_number_of_communities(page):
    page.goto((SITE / "index.html").as_uri())
    page.locator(".md-search__button").click()
    page.get_by_placeholder("Search").fill("number of communities")
    expect(page.locator("ol a").first).to_contain_text("n_communities", timeout=30_000)


def test_no_table_breaks_a_name(page):
    with_tables = [path for path in SITE.glob("**/*.html") if b"<table" in path.read_bytes()]
    assert len(with_tables) > 30
    with page.route("**/search.js", lambda route: route.abort()):  # Each page would index the whole manual.
        for path in with_tables:
            page.goto(path.as_uri())
            assert page.evaluate(_BROKEN_NAMES) == [], path.name
