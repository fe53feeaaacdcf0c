"""An entry of the registry: what a method declares, and what happens around each call of it."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pkgutil import resolve_name
from types import NoneType
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from coterie.core.errors import InputError, counted
from coterie.core.extras import require_extra
from coterie.graphs.convert import convert
from coterie.graphs.graph import OWN_WEIGHTS, Graph, Weight, asks_for_weights
from coterie.graphs.layers import Layers
from coterie.registry.inputs import READERS, SLICE_COLUMNS, Takes, example_of
from coterie.registry.jobs import Job, Kind, Planted
from coterie.registry.parameters import ALIASES, Parameter, parameters_of, respell
from coterie.registry.recovery import Recovery, measured_recovery
from coterie.registry.roles import Role
from coterie.results.clustering import Clustering
from coterie.results.coerce import as_clustering
from coterie.results.origin import Origin
from coterie.runtime.logs import call_logged
from coterie.runtime.seeds import resolve_seed
from coterie.runtime.threads import allowing_threads

Isolated: TypeAlias = Literal["alone", "model", "uncovered"]
Arguments: TypeAlias = dict[str, Any]

BUILT_IN = "coterie.algorithms"
_ROLE_FOR_JOB: dict[Job, Role] = {"count": Role.GROUP_COUNT, "local": Role.SEED_NODES}
_UNCHANGING = frozenset({int, float, bool, str, type(None)})


class WarmUp(NamedTuple):
    """A run for `coterie warm-up`, on a path in which each node is joined to the next `reach` nodes."""

    nodes: int = 50
    reach: int = 1
    arguments: Mapping[str, Any] = {}


@dataclass(frozen=True)
class Registered:
    """A function in a registry."""

    function: Callable[..., Any]

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def purpose(self) -> str:
        """The first line of the docstring."""
        return (inspect.getdoc(self.function) or "").partition("\n")[0]


@dataclass(frozen=True, eq=False)
class Method(Registered):
    """A registered method; `algorithm` explains the fields. Call it as you would the method."""

    function: Callable[..., Clustering]
    kind: Kind
    directed: bool
    signed: bool
    isolated: Isolated
    scale_free: bool
    takes: Takes
    job: Job
    try_first: bool
    cost: str
    recovers: Planted
    aliases: Mapping[str, str]
    translate: Callable[[Arguments], Arguments] | None
    requires: Mapping[str, str]
    example_values: Mapping[str, Any]
    warm_up: Sequence[WarmUp]

    @functools.cached_property
    def parameters(self) -> dict[str, Parameter]:
        """All parameters but the graph, and but any of the type None, which only holds a position."""
        declared = parameters_of(self.function)
        return {name: each for name, each in declared.items() if each.annotation is not NoneType}

    @property
    def built_in(self) -> bool:
        return self.function.__module__.startswith(f"{BUILT_IN}.")

    def __reduce_ex__(self, protocol: Any) -> Any:
        if self.built_in:
            return resolve_name, (f"{BUILT_IN}:{self.name}.method",)
        _ = self.parameters  # Annotations can be read only here, where their names are defined.
        return super().__reduce_ex__(protocol)

    @property
    def weighted(self) -> bool:
        return "weight" in self.parameters

    @property
    def stochastic(self) -> bool:
        return "seed" in self.parameters

    @property
    def uses(self) -> list[str]:
        """What it reads besides the edges, in words."""
        uses = {"weights": self.weighted, "direction": self.directed, "signs": self.signed}
        return [name for name, is_used in {**uses, self.takes: self.takes != "graph"}.items() if is_used]

    @property
    def recovery(self) -> Recovery:
        """How well it recovered planted communities. Only built-in methods have figures."""
        return measured_recovery().get(self.name, Recovery())

    @property
    def installed(self) -> bool:
        """Whether the optional libraries that it needs are there."""
        return all(map(find_spec, self.requires))

    def names_with(self, *roles: Role) -> list[str]:
        """Name the parameters that have one of these roles."""
        return [name for name, parameter in self.parameters.items() if parameter.role in roles]

    def main_name(self, spelling: str) -> str:
        """Return the name of the parameter that a spelling stands for."""
        return spelling if spelling in self.parameters else self._aliases.get(spelling, spelling)

    @functools.cached_property
    def _aliases(self) -> dict[str, str]:
        # The first parameter of a method for layers or snapshots is named after them.
        return {**ALIASES, **({self.takes: "graph"} if self.takes in SLICE_COLUMNS else {}), **self.aliases}

    @functools.cached_property
    def _group_counts(self) -> list[str]:
        return self.names_with(Role.GROUP_COUNT)

    @functools.cached_property
    def _positional(self) -> list[str]:
        declared = list(inspect.signature(self.function).parameters.values())[1:]
        return ["graph", *(each.name for each in declared if each.kind is each.POSITIONAL_OR_KEYWORD)]

    @functools.cached_property
    def _accepted(self) -> dict[str, None]:
        # Any method takes the shared options, so that one call can be made to many methods.
        return dict.fromkeys(["graph", *self.parameters, "weight", "seed", "threads"])

    def __call__(self, *positional: Any, **named: Any) -> Clustering:
        return call_logged(self.name, self._run, positional, named)

    def _run(self, positional: tuple[Any, ...], named: Mapping[str, Any]) -> Clustering:
        given = self.bind(positional, named)
        source, weight = given.pop("graph"), given.get("weight", OWN_WEIGHTS)
        arguments = self._check_arguments(given)
        read = resolve_name(READERS[self.takes]) if self.takes in READERS else None
        with allowing_threads(given.get("threads")):
            graph = read(source, weight, arguments) if read else convert(source, weight)
        self._check_group_counts(arguments, (graph.whole if isinstance(graph, Layers) else graph).n_nodes)
        if isinstance(graph, Layers):
            view, notes = self._view(graph.stacked, OWN_WEIGHTS)
            layers, graph = graph._replace(stacked=view), graph.whole
            found = as_clustering(self.function(layers, **arguments), graph)
        else:
            view, notes = self._view(graph, weight)
            found = as_clustering(self.function(view, **arguments), view)
        if not self.built_in:
            found = _adopted(found, graph, notes)
        # A method records by itself a default that it derives from the graph.
        recorded = {name: _plain(value) for name, value in arguments.items() if name != "threads"}
        found.origin = Origin.of_call(self.name, recorded | found.method_parameters, graph, source)
        found.overlap = found.overlap or self.kind in ("overlapping", "fuzzy")
        found.notes = notes + found.notes
        return found

    def example(self, graph: Graph) -> Graph:
        """Return a graph with made-up layers, times, sides or attributes, if the method needs them."""
        return example_of(self.takes, graph)

    def example_arguments(self, members: Sequence[Any], n_groups: int = 2) -> Arguments:
        """Return the arguments that only a user can know, given some nodes that belong together.

        A value goes to a method that requires it, or whose job depends on it.
        """
        by_role = {
            Role.SEED_NODES: list(members[:3]),
            Role.SEED_NODE: next(iter(members), 0),
            Role.GROUP_COUNT: n_groups,
        }
        made_up = {
            name: by_role[each.role]
            for name, each in self.parameters.items()
            if each.role in by_role and (each.required or each.role is _ROLE_FOR_JOB.get(self.job))
        }
        return made_up | dict(self.example_values)

    def bind(self, positional: tuple[Any, ...], named: Mapping[str, Any]) -> dict[str, Any]:
        """Return the arguments of a call by their main names, the graph included."""
        if len(positional) > len(self._positional):
            raise InputError(
                f"{self.name} takes only {', '.join(self._positional)} by position; name the rest."
            )
        given = respell(self.name, named, self._accepted, self._aliases)
        for name, value in zip(self._positional, positional, strict=False):
            if name in given:
                raise InputError(f"{self.name} got {name!r} both by position and by name; give it once.")
            given[name] = value
        if "graph" not in given:
            raise InputError(f"{self.name} needs a graph as its first argument.")
        return given

    def check(self, named: Mapping[str, Any]) -> dict[str, Any]:
        """Return a checked value for every parameter, with defaults filled in and a seed drawn."""
        return self._check_arguments(respell(self.name, named, self._accepted, self._aliases))

    def _check_arguments(self, given: dict[str, Any]) -> dict[str, Any]:
        for module, extra in self.requires.items():
            require_extra(extra, self.name, module)
        if self.translate:
            given = self.translate(given)
        if not self.weighted and asks_for_weights(given.get("weight")):
            raise InputError(
                f"{self.name} has no weighted form; leave out weight, or use a method such as leiden."
            )
        arguments = {}
        for name, parameter in self.parameters.items():
            if name not in given and parameter.required:
                raise InputError(f"{self.name} needs a value for {name!r}. {parameter.help}".strip())
            arguments[name] = parameter.check(given[name], self.name) if name in given else parameter.default
        if self.stochastic:
            arguments["seed"] = resolve_seed(arguments["seed"])
        return arguments

    def _check_group_counts(self, arguments: Arguments, n_nodes: int) -> None:
        """Refuse to form more groups than there are nodes. A default has to suit any graph."""
        for name in self._group_counts:
            count = arguments[name]
            if count not in (None, self.parameters[name].default) and count > n_nodes:
                raise InputError(
                    f"{self.name} cannot form {name}={count:,} groups from {counted(n_nodes, 'node')}; "
                    "ask for fewer."
                )

    def _view(self, graph: Graph, weight: Weight) -> tuple[Graph, list[str]]:
        """Return the graph in the form that the method is defined on, and notes on the change."""
        view = graph.weighted_by(weight)
        notes = view.notes
        if not self.weighted and view.weight_column is not None:
            notes.append(f"{self.name} has no weighted form, so weights were ignored.")
            view = view.unweighted()
        if not self.signed and view.negative_edge:
            raise InputError(
                f"{view.negative_edge} has a negative weight, which {self.name} cannot use; "
                "cpm and signed_leiden can, or ignore weights with weight=None."
            )
        if not self.directed and view.directed:
            notes.append(f"{self.name} has no directed form, so direction was ignored.")
            view = view.undirected()
        return view, notes


def _adopted(returned: Clustering, graph: Graph, notes: list[str]) -> Clustering:
    """Copy what a user's method returned onto the nodes of its graph, without the `notes` that it will get.

    It may have been built without the graph, or be the result of another method, whose call is dropped.
    """
    found = returned._with_graph(graph)
    if found.nodes != graph.nodes:
        found = returned._move_to(graph, graph.nodes.positions(returned.nodes).astype(np.int64))[0]
        found._derive_from(returned).overlap = returned.overlap
        # Other details may follow the old order of the nodes.
        found.details = {name: value for name, value in returned.details.items() if np.isscalar(value)}
        if "community_names" in returned.details:
            found.details["community_names"] = returned.community_names[: found.n_communities]
    if found.origin.version is not None:
        found.origin = Origin()
    found.notes = [note for note in found.notes if note not in notes]
    return found


def _plain(value: Any) -> Any:
    """Copy an argument for the record, so that later changes by the caller do not reach it."""
    if type(value) in _UNCHANGING:
        return value
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Clustering):
        return f"a result of {value.get_description() or 'an unnamed method'}"
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, list | range | set | frozenset) else value
