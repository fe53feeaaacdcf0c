"""Overlapping, fuzzy and edge methods beside CDlib: `overlapping [SECTION ...] [METHOD ...] [ours]`.

speed    time at 10,000 nodes, or at a size that CDlib finishes, on one thread
quality  overlapping LFR graphs, and the protein complexes of yeast-collins
dblp     com-dblp against its 5,000 best venues, without CDlib
stress   hubs and dense cores, without CDlib

`ours` leaves CDlib out, and the name of an input replaces those of the sections.
"""

import functools
import pkgutil

from benchmarks import covers, inputs
from benchmarks.harness import Contender, compare, print_comparisons
from benchmarks.peers import cdlib_method
from coterie import NodeClustering, algorithms, evaluation

SECTIONS = {
    "speed": None,
    "quality": ["olfr-1000-0.1", "olfr-1000-0.3", "yeast-collins"],
    "dblp": ["com-dblp"],
    "stress": ["email-enron", "as-22july06", "ego-facebook"],
}
_WITH_CDLIB = ("speed", "quality")

load = functools.cache(inputs.load)


def scores(found, given):
    """Return overlapping NMI (McDaid's) and the mean of F1 both ways, on the nodes that have a truth."""
    known = {node for members in given.truth for node in members}
    is_edges = type(found).__name__ == "EdgeClustering"
    listed = (
        {node for edge in members for node in edge} if is_edges else members for members in found.communities
    )
    inside = dict.fromkeys(frozenset(known.intersection(members)) for members in listed)
    cover = NodeClustering([members for members in inside if members], given.coterie, overlap=True)
    if not cover.n_communities:
        return 0.0, 0.0
    truth = NodeClustering(given.truth, given.coterie, overlap=True)
    nmi = evaluation.overlapping_normalized_mutual_information_MGH(cover, truth).score
    f1 = (evaluation.f1(cover, truth).score + evaluation.f1(truth, cover).score) / 2
    return round(nmi, 3), round(f1, 3)


def _arguments(given, *all_options):
    each = (options(given) if callable(options) else options for options in all_options)
    return {name: value for options in each for name, value in options.items()}


def _ours(case, given, score, threads):
    method, graph = getattr(algorithms, case.method), given.coterie
    arguments = {"threads": threads} | _arguments(given, case.options, case.ours_only)
    return Contender("coterie", lambda seed: method(graph, seed=seed, **arguments), score)


def _comparisons(section, cases, chosen_inputs, with_cdlib):
    for case in cases:
        for name in chosen_inputs or case.inputs.get(section, SECTIONS[section] or [case.timed_on]):
            given = load(name)
            score = functools.partial(scores, given=given) if given.truth else None
            contenders = [_ours(case, given, score, 1 if section in _WITH_CDLIB else None)]
            if with_cdlib and section in _WITH_CDLIB:
                options = _arguments(given, case.options)
                contenders.append(cdlib_method(given, case.method, score, case.limit, **options))
            label = ", ".join(filter(None, [case.method, case.variant, name]))
            yield label, compare(contenders, repeats=3 if section in _WITH_CDLIB else 1)


def main(*arguments):
    modules = pkgutil.iter_modules(covers.__path__, f"{covers.__name__}.")
    cases = [case for module in modules for case in pkgutil.resolve_name(f"{module.name}:CASES")]
    methods = set(arguments) & set(algorithms.__all__)
    cases = [case for case in cases if case.method in methods or not methods]
    chosen_inputs = [word for word in arguments if word not in {*SECTIONS, *methods, "ours"}]
    for section in [word for word in arguments if word in SECTIONS] or SECTIONS:
        rows = _comparisons(section, cases, chosen_inputs, "ours" not in arguments)
        print_comparisons(rows, "NMI / F1")
