"""The methods that build a dendrogram."""

from benchmarks.covers import Case


def _true_count(given):
    return {"number_communities": len(given.truth)}


# CDlib finishes only graphs of some hundred edges.
_DIVISIVE = {"quality": ["dolphins", "olfr-1000-0.1", "yeast-collins"], "dblp": [], "stress": []}

CASES = [
    Case("conga", _true_count, timed_on="dolphins", inputs=_DIVISIVE),
    Case("congo", _true_count, timed_on="football", inputs=_DIVISIVE),
    Case("hierarchical_link_community", ours_only={"weight": None}),
]
