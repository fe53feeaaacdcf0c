"""The sentence that says what `auto` chose, and why."""

from coterie.algorithms.automatic.choice import Choice
from coterie.core.errors import counted


def explain(choice: Choice, bits_saved: float, other_counts: list[int]) -> str:
    """`other_counts` has the number of communities at each other scale."""
    count = choice.fit.n_communities
    communities, saves = counted(count, "community", "communities"), bits_saved >= 1
    saving = f"describe the graph in {counted(round(bits_saved), 'bit')} fewer than a single community does"
    whole = "the graph is left whole" if count <= 1 else f"each of the {count:,} components is left whole"
    if choice.basis == "none":
        finding = f"No division shortens the description or predicts unseen edges, so {whole}"
    elif choice.basis == "prediction":
        finding = (
            f"Chose {communities} that predict unseen edges {choice.score:.1f} standard deviations "
            "better than chance"
        )
        finding += "" if saves else ", though they are too faint or too small to shorten the description"
    elif choice.basis == "description":
        # Naming many tiny components can cost more than the other communities save.
        reason = saving if saves else "describe the graph more briefly than its components do"
        finding = f"Chose {communities}, which {reason}"
    elif count == 1:
        finding = f"The edges join nearby points of one cloud without a bottleneck, so {whole}"
    else:
        finding = f"The edges join nearby points, so patches were joined into {count:,} clusters"
        finding += f", which {saving}" if saves else ""
    if not other_counts:
        return f"{finding}; no other scale stands out." if choice.basis != "none" else f"{finding}."
    *others, last = (f"{each:,}" for each in other_counts)
    listed = f"{', '.join(others)} and {last}" if others else last
    return (
        f"{finding}; {'other good scales have' if others else 'another good scale has'} {listed} communities."
    )
