"""Methods that start from neighborhoods and cliques."""

from benchmarks.covers import Case

CASES = [
    Case("angel", {"threshold": 0.5}),
    Case("demon", {"epsilon": 0.25}),
    Case("ego_networks"),
    Case("frc_fgsn", inputs={"speed": [], "quality": []}),
    Case(
        "frc_fgsn",
        {"theta": 1, "eps": 0.5, "r": 3},
        timed_on="lfr-1000-0.3",
        inputs={"dblp": [], "stress": []},
        variant="r=3",
    ),
    Case("kclique", {"k": 3}, variant="k=3"),
    Case("kclique", {"k": 4}, variant="k=4"),
    Case("node_perception", {"threshold": 0.25, "overlap_threshold": 0.25}),
    Case("slpa"),
]
