"""Methods at the largest size that they are meant for, once each on one thread: `reach [METHOD ...]`."""

import functools

from benchmarks import inputs
from benchmarks.harness import Contender, measure, print_header, print_row, processor_timed
from benchmarks.planted import plant_for
from coterie.registry.methods import find_method

CASES = {
    "bayan": ("blocks-100-5", {"threshold": 0, "time_allowed": 60}),
    "ricci_community": ("blocks-10000-100", {}),
    "hidef": ("blocks-100000-1000", {}),
    "r_spectral_clustering": ("blocks-1000000-20", {"n_clusters": 20, "method": "regularized_with_kmeans"}),
    "kcut": ("blocks-1000000-20", {}),
    "bethe_hessian": ("blocks-1000000-20", {}),
    "principled_clustering": ("blocks-1000000-20", {"cluster_count": 20}),
    "bimlpa": ("sides-1000000-10000", {}),
    "k_core": ("blocks-10000000-100000", {}),
    "label_propagation_cordasco_gargano": ("blocks-10000000-100000", {}),
    "condor": ("sides-10000000-100000", {}),
    "threshold_clustering": ("weights-10000000-100000", {}),
}
_load = functools.lru_cache(1)(inputs.load)


def _print_case(name):
    method, (input_name, arguments) = find_method(name), CASES[name]
    small = plant_for(method)
    method(small.graph, **small.arguments)  # This loads the kernels.
    data = _load(input_name)
    graph = data.two_sided if method.takes == "sides" else data.coterie
    n_edges = graph.n_edges

    def run(seed):
        return processor_timed(method, graph, seed=seed, threads=1, **arguments)

    result = measure(Contender(name, run, tuple))
    found, seconds = result.quality
    outcome = f"{len(found):,} of {len(data.truth):,}"
    if "gap" in found.details:
        outcome += f", with a gap of {found.gap:.2g}"
    print_row(name, input_name, f"{n_edges:,}", f"{seconds:.3g}", f"{result.megabytes:,.0f}", outcome)


def main(*names):
    print_header("Method", "Graph", "Edges", "Processor seconds", "Peak MB", "Communities, of those planted")
    for name in names or CASES:
        _print_case(name)
