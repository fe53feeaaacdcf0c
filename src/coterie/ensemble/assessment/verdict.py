"""The result of `assess`: its figures, the verdict that follows from them, and how they are worded."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from coterie.core.arrays import Flags, Floats
from coterie.core.errors import counted
from coterie.core.frames import FrameLibrary, to_library
from coterie.core.notebook import ROWS_SHOWN, notebook_table
from coterie.evaluation.results import FORMAT_VERSION, community_columns
from coterie.results.clustering import Clustering
from coterie.results.summary import is_isolated_node

STABLE_FROM = 0.75  # Hennig's rule of thumb.
# A cut through a small cloud of points settles in chance gaps between them, and so often passes 0.75.
BLURRED_STABLE_FROM = 0.9

# What each verdict means, and what to do next.
_WORDING = {
    "stable": (
        "these communities are more than chance, and most nodes are in one that survives small changes",
        "Report the stable communities.",
    ),
    "unstable": (
        "the graph is not random, but most nodes are in communities that shift with small changes",
        "Rely on the stable ones alone, or sweep the resolution to look for a scale that holds.",
    ),
    "chance": (
        "these communities cannot be told from chance",
        "Do not report them; look for more edges, or try another resolution or method.",
    ),
}


@dataclass(frozen=True, repr=False, eq=False)
class Assessment:
    """The result of `assess`. Printing it gives `sentence` and the notes.

    Attributes
    ----------
    p_value
        The chance that a random graph like this one gives a modularity this high.
    modularity, null_modularities
        That of the clustering, and what the method reached on each random graph.
    stability
        For each community, from 0 to 1: the mean Jaccard index with its best match in a perturbed copy.
    stable_from
        The least stability of a stable community: 0.75, or 0.9 if the boundaries are blurred.
    """

    clustering: Clustering
    method_name: str
    p_value: float
    level: float
    modularity: float
    null_modularities: Floats
    stability: Floats
    seed: int
    notes: list[str]
    stable_from: float = STABLE_FROM

    @property
    def significant(self) -> bool:
        """Whether the modularity is more than chance. A graph without groups can pass, so see `verdict`."""
        return self.p_value <= self.level

    @property
    def verdict(self) -> Literal["stable", "unstable", "chance"]:
        """`"chance"` unless significant; then `"stable"` if stable communities hold most of the members."""
        if not self.significant:
            return "chance"
        return "stable" if self._stable_share > 0.5 else "unstable"

    @property
    def sentence(self) -> str:
        """The verdict in plain words, the evidence for it, and what to do next."""
        return f"{self.verdict.title()}: {_WORDING[self.verdict][0]}. {self.evidence} {self.advice}"

    @property
    def meaning(self) -> str:
        """What the verdict means, in one sentence."""
        return f"{_WORDING[self.verdict][0].capitalize()}."

    @property
    def advice(self) -> str:
        """What to do next, in one sentence."""
        return _WORDING[self.verdict][1]

    @property
    def evidence(self) -> str:
        """The figures on which the verdict rests, in words."""
        evidence = (
            f"The modularity is {self.modularity:.3f}, and on {self.null_modularities.size:,} random graphs "
            f"like this one {self.method_name} reaches {self.null_modularities.mean():.3f} on average and "
            f"{self.null_modularities.max():.3f} at most (p = {self.p_value:.2g})."
        )
        if self.significant:  # What chance explains is no better for being stable.
            n_communities = int((~is_isolated_node(self.clustering)).sum())
            evidence += (
                f" Stable when a few edges are rewired: {self._is_stable.sum():,} of "
                f"{counted(n_communities, 'community', 'communities')}, with "
                f"{math.floor(100 * self._stable_share)}% of the members."
            )
        return evidence

    @property
    def _is_stable(self) -> Flags:
        return (self.stability >= self.stable_from) & ~is_isolated_node(self.clustering)

    @property
    def _stable_share(self) -> float:
        sizes = self.clustering.sizes
        return sizes[self._is_stable].sum() / max(sizes[~is_isolated_node(self.clustering)].sum(), 1)

    def to_frame(self, library: FrameLibrary = "polars") -> Any:
        """Return one row per community: `community`, `size`, `stability` and `stable`.

        `stable` is true from `stable_from` up, but never for an isolated node.
        """
        import polars as pl

        columns = {"stability": self.stability, "stable": self._is_stable}
        named = community_columns(self.clustering) | {"size": self.clustering.sizes}
        return to_library(pl.DataFrame(named | columns), library)

    def to_dict(self) -> dict[str, Any]:
        """Return the findings in types that JSON has."""
        shown = ("significant", "p_value", "level", "sentence", "method_name", "seed", "modularity", "notes")
        return {
            "version": FORMAT_VERSION,
            "verdict": self.verdict,
            "stable_from": self.stable_from,
            **{name: getattr(self, name) for name in shown},
            "null_modularities": self.null_modularities.tolist(),
            "communities": self.to_frame().to_dicts(),
        }

    def __repr__(self) -> str:
        return "\n".join([self.sentence, *(f"Note: {note}" for note in self.notes)])

    def _repr_html_(self) -> str:
        frame = self.to_frame()
        return notebook_table(
            f"{self.verdict.title()}. {self.meaning}",
            frame.head(ROWS_SHOWN).to_dicts(),
            self.notes,
            text=f"{self.evidence} {self.advice}",
            n_more=frame.height - ROWS_SHOWN,
        )
