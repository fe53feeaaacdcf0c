"""The manual's figures are those of the one file of results."""

import json

import pytest

from benchmarks.publishing import charts, pages, results
from benchmarks.suites import publish


def test_the_pages_show_the_published_results():
    for path, text in pages.render(results.load()).items():
        assert path.read_text(encoding="utf-8") == text, "Run `python -m benchmarks publish`."


def test_a_later_run_replaces_an_earlier_one(tmp_path):
    setting = {"version": "1", "processor": "znver5"}

    def entry(started, load, **cells):
        return json.dumps({"command": "span", "started": started, "load": load, **setting, **cells})

    lines = [
        entry("Monday", 9, header=["Seconds"]),
        entry("Monday", 9, row=["5"]),
        entry("Tuesday", 3, header=["Seconds"]),
        entry("Tuesday", 1, row=["2"]),
    ]
    (log := tmp_path / "log").write_text("\n".join(lines))
    expected = {"started": "Tuesday", **setting, "load": 3, "tables": [[["Seconds"], ["2"]]]}
    assert results.latest_runs(log) == {"span": expected}


def test_the_chart_of_leads_shows_only_runs_that_name_one_or_two_threads():
    run = results.load()["multilevel speed 1"]
    commands = ["multilevel speed", "multilevel speed 1", "multilevel speed 16"]
    legend = charts._lead_by_size(dict.fromkeys(commands, run)).axes[0].get_legend()
    assert [text.get_text() for text in legend.get_texts()] == ["One thread"]


def test_publishing_a_command_that_never_ran_is_refused():
    with pytest.raises(SystemExit, match="No run of `misspelt suite`"):
        publish.main("misspelt", "suite")


def test_losses_are_the_cases_in_which_a_peer_comes_close():
    table = [
        ["Case", "Contender", "Ratio"],
        ["small", "coterie", ""],
        ["", "slow", "9.0x"],
        ["", "quick", "0.5x"],
        ["large", "coterie", ""],
        ["", "coterie, defaults", "0.1x"],
        ["", "quick", "2.0x"],
        ["settings", "ttl=600", ""],
        ["", "ttl=None", "0.2x"],
    ]
    assert pages._losses({"crisp": {"tables": [table]}})[1][1] == "small (0.5x)"


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        ("1,228.4x", "1,230x"),
        ("0.876824 / 1.15593e+06", "0.8768 / 1,156,000"),
        ("lfr-1000-0.35", "lfr-1000-0.35"),
    ],
)
def test_figures_are_rounded_and_names_are_not(cell, shown):
    assert pages._shorten(cell) == shown
