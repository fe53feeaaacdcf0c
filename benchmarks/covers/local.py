"""Methods that grow communities locally, and BigCLAM. The suite `local` has single queries."""

from benchmarks.covers import Case

_NO_WHOLE_GRAPHS = {"dblp": [], "stress": []}


def _as_many_as_planted(given):
    return {"dimensions": len(given.truth)}


def _a_seed_a_community(given):
    return {"seeds": sorted({members[0] for members in given.truth})}


CASES = [
    Case("lfm", {"alpha": 1}, limit=10),
    Case(
        "lais2", limit=35, inputs={"quality": ["olfr-400-0.1", "olfr-400-0.3", "yeast-collins"], "dblp": []}
    ),
    Case("big_clam", _as_many_as_planted, limit=30, inputs=_NO_WHOLE_GRAPHS, variant="planted number"),
    Case("big_clam", inputs={"speed": [], "quality": []}),
    Case("overlapping_seed_set_expansion", _a_seed_a_community, inputs={"stress": []}, variant="given seeds"),
    Case("overlapping_seed_set_expansion", inputs={"speed": [], "quality": []}, variant="hubs"),
    Case("multicom", {"seed_node": 0}, limit=5, inputs={"quality": [], **_NO_WHOLE_GRAPHS}),
]
