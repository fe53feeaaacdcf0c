"""Many runs of a method: searches over parameters, and answers that combine runs."""

from coterie.core.exports import export_lazily

__getattr__, __dir__, __all__ = export_lazily(
    __name__,
    method="A method, its name, or any function of a graph that returns labels, sets of nodes or a result.",
    methods="A list of methods, each as `grid_execution` takes it.",
    parameters="A list of `Parameter`, `BoolParameter` and `CategoricalParameter`, or a mapping from a name "
    "to a value or a list of values.",
    configurations="For each method, the ranges of its parameters, as `grid_execution` takes them.",
    quality_score="A fitness score, its name, or any function of the graph and a clustering that returns a "
    "number. A run with no communities cannot win, nor one whose score is NaN or not defined.",
    aggregate="`max`, `min`, or another function that picks an item by `key=`. By default the measure's own "
    "direction, and `max` for a function that is not a registered measure.",
)
