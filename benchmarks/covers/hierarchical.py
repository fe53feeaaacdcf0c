"""The methods that build a dendrogram."""

from benchmarks.covers import Case


def _true_count(given):
    return {"number_communities": len(given.truth)}


def _divisive(*larger):
    """CDlib finishes only graphs of some hundred edges, so larger ones run without it."""
    return {"quality": ["dolphins", "polbooks"], "dblp": [], "stress": list(larger)}


CASES = [
    Case("conga", _true_count, timed_on="football", inputs=_divisive()),
    Case("congo", _true_count, timed_on="football", inputs=_divisive("yeast-collins", "olfr-1000-0.1")),
    Case("hierarchical_link_community", ours_only={"weight": None}, limit=8),
]
