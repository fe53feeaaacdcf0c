"""Methods that start from neighborhoods and cliques."""

from benchmarks.covers import Case

CASES = [
    Case("angel", {"threshold": 0.5}),
    Case("demon", {"epsilon": 0.25}),
    Case("ego_networks"),
    Case("frc_fgsn", inputs={"speed": [], "quality": []}, variant="defaults"),
    Case(
        "frc_fgsn",
        {"theta": 1, "eps": 0.08, "r": 1},
        timed_on="olfr-500-0.3",
        inputs={"quality": ["olfr-500-0.1", "yeast-collins"], "dblp": [], "stress": []},
    ),
    Case("kclique", {"k": 3}, variant="k=3"),
    Case("kclique", {"k": 4}, variant="k=4"),
    Case("node_perception", {"threshold": 0.25, "overlap_threshold": 0.25}),
    Case("slpa"),
]
