"""A whole experiment from /docs, as a person clicks through it."""

import json

import pytest
from playwright.sync_api import expect

from tests.viz.browser import EXECUTABLE, chromium

pytestmark = pytest.mark.skipif(EXECUTABLE is None, reason="there is no chromium on PATH")

_PATIENCE = 120_000


def execute(page, operation, body=None, file=None, **values):
    """Fill in an operation's form and send it. Return the part of the page that shows the answer."""
    form = page.locator(f'.opblock[id$="-{operation}"]')
    if not form.locator(".execute").count():
        form.locator(".opblock-summary-control").click()
    for name, value in values.items():
        field = form.locator(f'tr[data-param-name="{name}"]').locator("input, select")
        field.select_option(value) if name == "format" else field.fill(str(value))
    if body is not None:
        form.locator("textarea").fill(json.dumps(body))
    if file is not None:
        form.locator("input[type=file]").set_input_files(file)
    with page.expect_response("**/v1/**") as answer:
        form.locator(".execute").click()
    shown = form.locator(".live-responses-table tbody")
    expect(shown.locator(".response-col_status")).to_contain_text(str(answer.value.status), timeout=_PATIENCE)
    return shown


def body_of(shown):
    return json.loads(shown.locator(".highlight-code pre").inner_text())


def finished(page, *arguments, **values):
    job = body_of(execute(page, *arguments, **values))
    for _ in range(10):
        if job["status"] in ("queued", "running"):
            job = body_of(execute(page, "show_job", id=job["id"], wait=60))
    assert job["status"] == "done"
    return job


def test_a_whole_experiment_needs_only_the_page_and_the_server(server, tmp_path):
    (tmp_path / "edges.csv").write_text("a,b\nb,c\nc,a\nd,e\ne,f\nf,d\nc,d\n")
    problems, elsewhere = [], []
    with chromium() as browser:
        page = browser.new_page()
        page.set_default_timeout(_PATIENCE)
        page.on("pageerror", problems.append)
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.route(
            lambda url: not url.startswith((f"{server.url}/", f"blob:{server.url}/")),
            lambda route: (elsewhere.append(route.request.url), route.abort()),
        )
        page.goto(f"{server.url}/docs")

        token = body_of(execute(page, "create_experiment"))["token"]
        page.locator(".auth-wrapper button.authorize").click()
        page.locator(".modal-ux input").fill(token)
        page.locator(".modal-ux button.authorize").click()
        page.locator(".modal-ux button.btn-done").click()

        assert finished(page, "select_network", name="karate_club")["summary"]["n_nodes"] == 34
        assert finished(page, "upload_network", file=tmp_path / "edges.csv")["summary"]["n_nodes"] == 6
        first = finished(page, "run_leiden")["id"]  # With the example as it stands.
        second = finished(page, "run_louvain", {"resolution": 0.5})["id"]
        scores = finished(page, "evaluate", clustering=first)["summary"]["scores"]
        assert scores["conductance"]["score"] == pytest.approx(1 / 7)
        scores = finished(page, "compare", clustering=first, other=second)["summary"]["scores"]
        assert scores["adjusted_rand_index"]["score"] == 1

        shown = execute(page, "get_result", id=first, format="csv")
        with page.expect_download() as download:
            shown.get_by_text("Download file").click()
        assert download.value.path().read_text() == "node,community\na,0\nb,0\nc,0\nd,1\ne,1\nf,1\n"
        assert execute(page, "reset_experiment").inner_text().startswith("204")
        assert execute(page, "destroy_experiment").inner_text().startswith("204")
    assert (problems, elsewhere) == ([], [])
