"""The workbench at /, in a browser and against a real server."""

import csv
import io
import os
import re
from contextlib import ExitStack
from itertools import combinations

import networkx as nx
import openpyxl
import pytest
from playwright.sync_api import expect

from tests.processes import eventually
from tests.server.running import serving
from tests.viz.browser import EXECUTABLE, chromium

pytestmark = pytest.mark.skipif(EXECUTABLE is None, reason="there is no chromium on PATH")

PATIENCE = 120_000  # A first run may compile.
KEY = "the-key-of-this-test-server"
MARKUP = "<img src=x onerror=alert(1)>"
GROUPS = [list(range(first, first + 6)) for first in range(0, 24, 6)]
PAIRS = [pair for group in GROUPS for pair in [*combinations(group, 2), (group[0], (group[0] + 7) % 24)]]
EDGES = "from,to\n" + "".join(f"{one},{other}\n" for one, other in PAIRS)
PEOPLE = "id,name,team\n" + "".join(
    f"{node},{f'Person {node}' if node else MARKUP},team {'abcd'[node // 6]}\n" for node in range(24)
)


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE)
    with chromium() as started:
        yield started
    expect.set_options(timeout=None)


@pytest.fixture
def visit(browser):
    """Open an address as a new person. Afterwards, check what no page may ever do."""
    faults, addresses, tokens = [], [], set()

    def note_request(request):
        addresses.append(request.url)
        tokens.update(request.headers.get("authorization", "").split()[1:])

    def open_page(server, **options):
        page = contexts.enter_context(browser.new_context(**options)).new_page()
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("dialog", lambda box: faults.append(box.message))
        page.on("request", note_request)
        page.goto(server.url)
        servers.append(server)
        return page

    servers = []
    with ExitStack() as contexts:
        yield open_page
    assert faults == []
    assert all(re.match(r"(blob:|data:|http://(127\.0\.0\.1|localhost):)", each) for each in addresses)
    written = "".join([*addresses, *(server.log.read_text() for server in servers)])
    assert not any(secret in written for secret in [*tokens, KEY])


def choose(page, name, text, role="edges"):
    page.locator(f"#{role}-drop").wait_for()
    page.set_input_files(f"#{role}-file", {"name": name, "mimeType": "text/plain", "buffer": text.encode()})


def expect_network(page, n_nodes, n_edges):
    expect(page.locator(".facts")).to_contain_text(
        re.compile(f"^nodes{n_nodes}connections{n_edges}direction")
    )


def click(page, name):
    page.get_by_role("button", name=name).click()


def download(page, name):
    with page.expect_download() as started:
        page.locator("#results").get_by_role("button", name=re.compile(f"^{name}")).click()
    return started.value.suggested_filename, started.value.path().read_bytes()


def token_of(page):
    click(page, "Your experiment")
    click(page, "Show the token")
    token = page.input_value("#own-token")
    click(page, "Close")
    return token


def test_from_two_files_to_the_verdict_the_report_a_comparison_and_downloads(server, visit):
    page = visit(server)
    dropped = page.evaluate_handle(
        "text => { const d = new DataTransfer(); d.items.add(new File([text], 'ties.csv')); return d; }",
        EDGES,
    )
    page.locator("#edges-drop").wait_for()
    page.dispatch_event("#edges-drop", "drop", {"dataTransfer": dropped})
    expect_network(page, 24, 64)
    choose(page, "people.csv", PEOPLE, "nodes")
    expect(page.locator(".facts")).to_contain_text("name, team")
    page.click("#reading-summary")
    expect(page.get_by_role("cell", name=MARKUP)).to_be_visible()

    assert page.input_value("#method-name") == "auto"
    click(page, "Find communities")
    expect(page.locator("#outcome h3")).to_have_text("4 communities")
    expect(page.locator("#verdict h3")).to_contain_text("Stable")
    report = page.frame_locator("iframe")
    expect(report.locator("#communities tbody tr")).to_have_count(4)
    expect(report.locator("#communities")).to_contain_text(MARKUP)
    with pytest.raises(Exception, match="SecurityError"):
        page.frames[1].evaluate("localStorage.length")

    click(page, "Add each community's stability")
    expect(report.locator("#communities thead")).to_contain_text("Stability")

    name, members = download(page, "Members")
    rows = list(csv.DictReader(io.StringIO(members.decode())))
    found = {row["community"]: [] for row in rows}
    for row in rows:
        found[row["community"]].append(int(row["node"]))
    assert (name, sorted(map(sorted, found.values()))) == ("ties-auto.csv", GROUPS)
    assert MARKUP in [row["name"] for row in rows]
    profiles = openpyxl.load_workbook(io.BytesIO(download(page, "Profiles")[1]))["communities"]
    assert sorted(cell.value for cell in profiles["B"][1:]) == [f"team: team {each}" for each in "abcd"]
    assert download(page, "Stability")[1].count(b",true\n") == 4
    assert download(page, "Report")[1].startswith(b"<!doctype html>")

    page.select_option("#method-name", "leiden")
    page.get_by_text("Settings", exact=True).click()
    page.fill("[name=n_communities]", "0")
    click(page, "Find communities")
    expect(page.locator("#method-problem")).to_contain_text("n_communities")
    page.fill("[name=n_communities]", "2")
    click(page, "Find communities")
    expect(page.locator("#outcome h3")).to_have_text("2 communities")
    page.select_option("#other-run", label="Run 1: auto")
    expect(page.locator(".agreement strong")).to_have_text(re.compile(r"Agreement 0\.[4-7]\d"))
    assert download(page, "Download all matches")[1].startswith(b"community,size,match,")

    click(page, "Run 1: auto")
    page.reload()
    expect_network(page, 24, 64)
    expect(page.locator("#outcome h3")).to_have_text("4 communities")
    expect(page.locator(".runs li")).to_have_count(2)
    click(page, "Remove this run")
    click(page, "Keep it")
    page.reload()
    expect(page.locator(".runs li")).to_have_count(2)
    click(page, "Remove this run")
    click(page, "Yes, delete")
    expect(page.locator("#outcome h3")).to_have_text("2 communities")

    token = token_of(page)
    click(page, "Your experiment")
    click(page, "Delete all files and results")
    click(page, "Yes, delete")
    expect(page.locator("#welcome")).to_be_visible()
    with server.http(token) as http:
        assert http.get("/v1/experiment").status_code == 404


def test_what_is_ambiguous_is_settled_by_choices_even_after_a_reload(server, visit):
    page = visit(server)
    choose(page, f"{MARKUP}.csv", "one,two,three\n1,2,3\n4,5,6\n1,5,7\n")
    expect(page.locator("#network-state")).to_contain_text(f"{MARKUP}.csv: cannot tell which of the columns")
    expect(page.locator("#method")).to_be_hidden()
    page.reload()
    for option, column in (("source", "one"), ("target", "three"), ("weight", "two")):
        page.select_option(f"#option-{option}", column)
    page.select_option("#option-directed", label="one way")
    click(page, "Read with these choices")
    expect_network(page, 5, 3)
    expect(page.locator(".facts")).to_contain_text("One way")
    expect(page.locator("#network th")).to_have_text(["oneFrom", "twoStrength", "threeTo"])

    choose(page, "payments.csv", "payer,payee\nann,bob\nbob,cy\ncy,ann\ncy,dee\ndee,eve\neve,cy\n")
    click(page, "First row is a header: yes")
    expect_network(page, 5, 6)
    with server.http(token_of(page)) as http:  # Attempts that no run uses take no room.
        eventually(
            lambda: [job["kind"] for job in http.get("/v1/experiment/jobs").json()] == ["file", "upload"]
        )


def test_a_broken_file_is_read_once_it_is_mended(server, visit, tmp_path):
    page, file = visit(server), tmp_path / "edges.csv"
    file.write_text("from,to,weight\na,b,1\nb\n")
    page.locator("#edges-drop").wait_for()
    page.set_input_files("#edges-file", file)
    expect(page.locator("#network-state")).to_contain_text("edges.csv, line 3")
    file.write_text("from,to,weight\na,b,1\nb,c,2\n")
    page.set_input_files("#edges-file", file)
    expect_network(page, 3, 2)


def test_the_name_of_a_file_tells_its_format(server, visit):
    page = visit(server)
    choose(page, "genes.sif", "a binds b\nc binds d\ne blocks f\n")
    expect_network(page, 6, 3)
    choose(page, "ring.metis", "4 4\n2 4\n1 3\n2 4\n1 3\n")
    expect_network(page, 4, 4)


def test_a_link_from_another_site_opens_the_page_but_a_form_there_is_refused(server, visit):
    page = visit(server)
    # To a browser, localhost and 127.0.0.1 are different sites.
    other_site = f"{server.url.replace('127.0.0.1', 'localhost')}/health"
    markup = (
        f'<a href="{server.url}/">link</a><form method="post" action="{server.url}/v1/experiments"><button>'
    )
    for control, status in (("button", 403), ("a", 200)):
        page.goto(other_site)
        page.set_content(markup)
        with page.expect_response(f"{server.url}/**") as answer:
            page.click(control)
        assert answer.value.request.header_value("sec-fetch-site") == "cross-site"
        assert answer.value.status == status
    expect(page.get_by_role("button", name="Karate club")).to_be_visible()


def test_two_people_see_nothing_of_each_other_until_one_hands_over_the_token(server, visit):
    ann, bob = visit(server), visit(server)
    choose(ann, "ann.csv", EDGES)
    choose(bob, "bob.csv", "from,to\nx,y\ny,z\n")
    expect_network(ann, 24, 64)
    ann.select_option("#method-name", "leiden")
    click(ann, "Find communities")
    expect(ann.locator("#outcome h3")).to_have_text("4 communities")
    bob.reload()
    expect_network(bob, 3, 2)
    expect(bob.locator("#results")).to_be_hidden()
    assert "ann.csv" not in bob.content()
    assert "bob.csv" not in ann.content()

    token = token_of(ann)
    click(bob, "Your experiment")
    for pasted, cause in ((f'"{token}"', "quotation"), (token[:-3], "has 40"), (f"“{token}”", "quotation")):
        bob.fill("#other-token", pasted)
        bob.press("#other-token", "Enter")
        expect(bob.locator("#join-problem")).to_contain_text(cause)
    bob.fill("#other-token", f" {token} ")
    bob.press("#other-token", "Enter")
    expect(bob.locator("#outcome h3")).to_have_text("4 communities")


def test_layers_that_came_from_python_show_only_what_is_known_of_them(server, experiment, visit):
    layer = nx.DiGraph([(0, 1, {"weight": 2}), (1, 2, {"weight": 3})])
    experiment.load_network({"work": layer, "home": layer})
    page = visit(server)
    page.locator("#edges-drop").wait_for()
    click(page, "Your experiment")
    page.fill("#other-token", experiment.token)
    page.press("#other-token", "Enter")
    expect(page.locator(".facts")).to_have_text("layers or snapshots2connections4")


def test_on_a_phone_and_by_keyboard_alone(server, visit):
    page = visit(server, viewport={"width": 360, "height": 740}, is_mobile=True, has_touch=True)

    def tab_to(selector):
        page.locator(selector).wait_for(state="attached")
        for _ in range(30):
            page.keyboard.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"the Tab key never reaches {selector}")

    file = {"name": f"{'long' * 30}.csv", "mimeType": "text/csv", "buffer": EDGES.encode()}
    page.on("filechooser", lambda chooser: chooser.set_files(file))
    page.locator("#edges-drop").wait_for()
    tab_to("#edges-file")
    page.keyboard.press("Space")
    expect_network(page, 24, 64)
    tab_to("#method-name")
    page.keyboard.type("leiden")
    tab_to("#run")
    page.keyboard.press("Enter")
    expect(page.frame_locator("iframe").locator("#communities tbody tr")).to_have_count(4)
    tab_to("#download-Members")
    with page.expect_download():
        page.keyboard.press("Enter")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_with_a_key_a_job_can_be_cancelled_and_another_outlasts_a_crash(visit, tmp_path):
    options = {"trouble": True, "environment": {"COTERIE_API_KEY": KEY}}
    with serving(tmp_path, "--workers", 1, **options) as first:
        page = visit(first)
        page.fill("#key", "not-the-key")
        click(page, "Continue")
        expect(page.locator("#key-problem")).to_contain_text("not the server's API key")
        page.fill("#key", KEY)
        click(page, "Continue")
        click(page, "Karate club")
        page.select_option("#method-name", "hang")
        click(page, "Find communities")
        expect(page.locator("#outcome")).to_contain_text(re.compile(r"Hanging \(\d+%\)"))
        click(page, "Cancel")
        expect(page.locator("#outcome h3")).to_have_text("This run was cancelled")

        page.reload()
        page.select_option("#method-name", "gate")
        page.get_by_text("Settings", exact=True).click()
        page.fill("[name=flag]", str(tmp_path / "flag"))
        click(page, "Find communities")
        expect(page.locator("#outcome")).to_contain_text("Working")
        first.process.kill()
        expect(page.locator("#offline")).to_be_visible()
    (tmp_path / "flag").touch()
    with serving(tmp_path, "--workers", 1, port=first.url.rpartition(":")[2], **options):
        expect(page.locator("#outcome h3")).to_have_text("1 community")
        expect(page.locator("#offline")).to_be_hidden()
        page.close()


@pytest.mark.skipif(os.name != "posix", reason="the stand-in for a browser is a shell script")
def test_serve_opens_the_page_when_asked(tmp_path):
    opener = tmp_path / "browser"
    opener.write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n')
    opener.chmod(0o700)
    with serving(tmp_path, "--workers", 1, "--open", environment={"BROWSER": str(opener)}) as server:
        opened = tmp_path / "opened"
        eventually(lambda: opened.exists() and opened.read_text() == f"{server.url}\n")
