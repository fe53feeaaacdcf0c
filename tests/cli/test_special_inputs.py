"""Methods that need more than a plain graph, each from one table with an extra column."""

import json
from pathlib import Path

import pytest

ROWS = """from,to,kind,day,sign,from_team,to_team
a,b,work,2024-01-01,1,x,x
c,d,work,2024-01-02,1,y,y
a,b,play,2024-02-01,1,x,x
c,d,play,2024-02-02,1,y,y
"""
PAIRS = "node,community\na,0\nb,0\nc,1\nd,1\n"
SIDES = "node,side,community\na,left,0\nb,right,0\nc,left,1\nd,right,1\n"


@pytest.mark.parametrize(
    ("arguments", "start"),
    [
        ("multiplex_leiden --layer kind --layer-weights 1,2", PAIRS),
        ('multiplex_leiden --layer kind --layer-weights {"work":2}', PAIRS),
        (
            "multiplex_leiden --layer kind --layer-weights equal --coupling 1",
            "layer,node,community\nplay,a,0\n",
        ),
        ("temporal_leiden --time day --window 1mo", "time,node,community\n2024-01-01,a,0\n"),
        ("temporal_leiden --time day --window 86400", "time,node,community\n2024-01-01,a,0\n"),
        ("bipartite_leiden", SIDES),
        ("CPM_Bipartite --resolution-parameter-01 0.5", SIDES),
        ("signed_leiden --weight sign", PAIRS),
        ("eva --labels team", PAIRS),
        ("eva --labels nodes.csv", PAIRS),
    ],
)
def test_detect(run, arguments, start):
    Path("edges.csv").write_text(ROWS)
    Path("nodes.csv").write_text("name,team\na,x\nb,x\nc,y\nd,y\n")
    command = ["detect", "edges.csv", "-a", *arguments.split()]
    status, out, err = run(*command)
    assert (status, out[: len(start)]) == (0, start), err
    for output in ("found.json", "found.xlsx", "found.graphml"):
        assert run(*command, "-o", output).status == 0
    assert json.loads(Path("found.json").read_text())["algorithm"] == arguments.split()[0]
    assert run("evaluate", "edges.csv", "found.json").status == 0
