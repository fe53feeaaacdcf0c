"""A description as text for a terminal, and as a table for a notebook."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
import polars as pl

from coterie.core.arrays import Ints
from coterie.core.errors import InputError, counted
from coterie.core.notebook import ROWS_SHOWN, notebook_table
from coterie.description.description import Description
from coterie.description.links import closest_links
from coterie.description.wording import finding_in_words
from coterie.results.summary import count_in_words, is_isolated_node, on_one_line

_MOST_FINDINGS, _MOST_NEIGHBORS = 4, 3


class _Entry(NamedTuple):
    community: str
    label: str
    figures: str
    leaders: list[str]
    findings: list[str]
    neighbors: list[str]


def as_text(description: Description, top: int) -> str:
    lines = [_heading(description)]
    for entry in _entries(description, top):
        lines += ["", f"Community {entry.community}, {entry.label}", f"  {entry.figures}"]
        lines.append(f"  Leaders: {', '.join(entry.leaders)}")
        lines += [f"  Stands out: {finding}" for finding in entry.findings]
        lines += [f"  Closest to: {', '.join(entry.neighbors)}"] * bool(entry.neighbors)
    closing = _closing(description, top)
    return "\n".join(map(on_one_line, [*lines, *[""] * bool(closing), *closing]))


def as_html(description: Description) -> str:
    titles = ("Community", "Size", "Leaders", "Stands out", "Closest to")
    cells = (
        ([each.community, each.label], each.figures.split("; "), *each[3:])
        for each in _entries(description, ROWS_SHOWN)
    )
    rows = [dict(zip(titles, row, strict=True)) for row in cells]
    return notebook_table(_heading(description), rows, closing=_closing(description, ROWS_SHOWN))


def _heading(description: Description) -> str:
    found, n_nodes = description._ties.found, description._ties.graph.n_nodes
    by = f", by {found.method_name}" if found.method_name else ""
    return f"{count_in_words(found)} among {counted(n_nodes, 'node')}{by}"


def _entries(description: Description, top: int) -> list[_Entry]:
    communities = description.communities
    names = communities["name" if "name" in communities.columns else "community"].cast(pl.String)
    listed = np.flatnonzero(~is_isolated_node(description._ties.found))[: max(top, 0)]
    neighbors, entries = _neighbors(description, listed, names), []
    for position, row in zip(listed.tolist(), communities[listed].iter_rows(named=True), strict=True):
        figures = f"{counted(row['size'], 'member')}; density {row['density']:.3g}"
        figures += "" if row["conductance"] is None else f"; conductance {row['conductance']:.3g}"
        findings = description.attributes.filter(community=row["community"])
        phrases = list(map(finding_in_words, findings.head(_MOST_FINDINGS).iter_rows(named=True)))
        if findings.height > _MOST_FINDINGS:
            phrases[-1] += f", and {findings.height - _MOST_FINDINGS:,} more"
        entries.append(
            _Entry(names[position], row["label"], figures, row["leaders"], phrases, neighbors[position])
        )
    return entries


def _neighbors(description: Description, listed: Ints, names: pl.Series) -> dict[int, list[str]]:
    """Name, for the community at each position, those with most weight to and from it."""
    phrases: dict[int, list[str]] = {position: [] for position in listed.tolist()}
    with suppress(InputError):  # Communities that overlap too much have no links.
        links, _ = closest_links(description._ties, _MOST_NEIGHBORS, listed)
        for own, other, weight, expected in zip(*(part.tolist() for part in links), strict=True):
            phrases[own].append(
                f"{names[other]} (weight {weight:,.6g}, {weight / expected:.2g} times the expected)"
            )
    return phrases


def _closing(description: Description, top: int) -> list[str]:
    n_more = np.count_nonzero(~is_isolated_node(description._ties.found)) - max(top, 0)
    lines = [f"... and {n_more:,} more"] if n_more > 0 else []
    if description._traits and description.attributes.is_empty():
        lines.append(
            f"No attribute sets a community apart, at a false discovery rate of {description._fdr:g}."
        )
    return [*lines, *(f"Note: {note}" for note in description.notes)]
