"""`Citation`: a methods paragraph and BibTeX for a result, from its origin and its method's docstring."""

from contextlib import suppress
from dataclasses import dataclass
from html import escape
from typing import Any

import coterie
from coterie.core.errors import InputError, counted
from coterie.description.references import Reference, bibtex_entry, escaped, references_of
from coterie.graphs.graph import Graph
from coterie.registry.entries import Method
from coterie.registry.methods import find_method
from coterie.results.clustering import Clustering
from coterie.results.sliced import SlicedClustering
from coterie.results.summary import count_in_words, graph_used, on_one_line

_MOST_CHARACTERS = 60
_TOLD_APART = ("seed", "weight")


@dataclass(frozen=True, repr=False)
class Citation:
    """The result of `Clustering.cite`. Printing it gives all three parts.

    Attributes
    ----------
    text
        A paragraph for a section on methods.
    references
        The works that describe the method, as plain text.
    bibtex
        BibTeX entries for those works and for coterie.
    """

    text: str
    references: list[str]
    bibtex: str

    def __repr__(self) -> str:
        return "\n\n".join(filter(None, [self.text, "\n".join(self.references), self.bibtex]))

    def _repr_html_(self) -> str:
        paragraphs = "".join(f"<p>{escape(text)}</p>" for text in (self.text, *self.references))
        return (
            f'<div class="tex2jax_ignore mathjax_ignore">{paragraphs}<pre>{escape(self.bibtex)}</pre></div>'
        )


def cite(found: Clustering) -> Citation:
    origin, parameters = found.origin, found.method_parameters
    inner = _inner_method(origin.method_name, parameters.get("method"))
    names = [name for name in (origin.method_name, inner) if name]
    cited = {name: _references(name) for name in names}
    sentences = [
        _how_found(cited, origin.version)
        if cited
        else "The method that found the communities is not recorded."
    ]
    settings = [
        f"{name} = {_value(value)}"
        for name, value in parameters.items()
        if value is not None and name not in _TOLD_APART and not (name == "method" and inner)
    ]
    if settings:
        sentences.append(f"The {'settings were' if settings[1:] else 'setting was'} {', '.join(settings)}.")
    if parameters.get("seed") is not None:
        sentences.append(f"The random seed was {_value(parameters['seed'])}.")
    if found.snapshot is not None:
        sentences.append(_network(graph_used(found, found.snapshot), names))
    sentences.append(_outcome(found))

    references = list({each.text: each for listed in cited.values() for each in listed}.values())
    software = {
        "title": "{coterie}: find, evaluate, compare and draw communities in networks",
        "note": "Python library",
    }
    software["note"] += f", version {escaped(origin.version)}" if origin.version else ""
    entries = [
        *(each.bibtex for each in references),
        bibtex_entry("misc", "coterie", {"key": "coterie"} | software),
    ]
    return Citation(
        on_one_line(" ".join(sentences)), [each.text for each in references], "\n\n".join(entries)
    )


def _method(name: str) -> Method | None:
    with suppress(InputError):  # It is a user's own name, or that of an attribute.
        return find_method(name)
    return None


def _inner_method(outer: str | None, given: Any) -> str | None:
    """Return the method that a parameter `method` names, unless it only picks a variant of the outer one."""
    if not isinstance(given, str) or (outer and _method(outer) and not _method(given)):
        return None
    return given


def _references(name: str) -> list[Reference]:
    if (method := _method(name)) is not None:
        return references_of(method.function)
    return references_of(getattr(coterie.ensemble, name)) if name in dir(coterie.ensemble) else []


def _with_sources(name: str, references: list[Reference]) -> str:
    sources = "; ".join(each.in_text for each in references)
    if name == "auto":  # The method is coterie's own, so its references must not read as its authors.
        sources = f"which builds on {sources}"
    return f"{name} ({sources})" if references else name


def _how_found(cited: dict[str, list[Reference]], version: str | None) -> str:
    """A function such as `consensus` records the method that it runs, which then comes second."""
    named = [_with_sources(name, references) for name, references in cited.items()]
    software = f", as implemented in coterie {version}" if version else ""
    return f"Communities were found with the method {', based on '.join(named)}{software}."


def _value(value: Any) -> str:
    text = f"{value:.12g}" if isinstance(value, float) else repr(value)
    if len(text) <= _MOST_CHARACTERS:
        return text
    return (
        f"({len(value):,} given values)"
        if isinstance(value, list | tuple | dict)
        else text[:_MOST_CHARACTERS] + "…"
    )


def _network(graph: Graph, method_names: list[str]) -> str:
    direction = "directed," if graph.directed else "undirected,"
    if graph.directed and any(method and not method.directed for method in map(_method, method_names)):
        direction += " but taken as undirected,"
    weights = "without weights" if not graph.weighted else "with parallel edges counted as weights"
    if graph.weight_column is not None:
        weights = f"with the weights in {graph.weight_column!r}"
    size = f"{counted(graph.n_nodes, 'node')} and {counted(graph.n_edges, 'edge')}"
    return f"The network had {size}; it was {direction} and was used {weights}."


def _outcome(found: Clustering) -> str:
    outcome = f"This gave {count_in_words(found)}"
    if isinstance(found, SlicedClustering):
        outcome += f" over {counted(len(found.slices), found.slice_column)}"
    elif found.shares_nodes:
        outcome += ", some of which overlap"
    if isinstance(quality := found.details.get("quality"), float):
        outcome += f"; the objective ({found.details.get('objective', 'quality')}) reached {quality:.4g}"
    return f"{outcome}."
