"""Run any method many times on one graph: a built-in one, or any callable that returns communities."""

import copy
import functools
import inspect
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeAlias

from coterie.core.errors import InputError
from coterie.execution.running import Executor, count_workers, run_jobs
from coterie.graphs.convert import GraphLike, convert, shown_graph
from coterie.graphs.graph import OWN_WEIGHTS, Graph, Weight
from coterie.graphs.nodes import Nodes
from coterie.registry.entries import Method
from coterie.registry.methods import find_method, method_behind
from coterie.registry.roles import Role
from coterie.results.clustering import Clustering, NodeClustering
from coterie.results.coerce import as_clustering
from coterie.results.origin import Origin
from coterie.runtime.progress import Progress
from coterie.runtime.seeds import resolve_seed, seeds_from

MethodLike: TypeAlias = str | Callable[..., Any]


def name_of(function: Callable[..., Any]) -> str:
    """Name any callable, a `functools.partial` by its function."""
    named = getattr(function, "func", function)
    return getattr(named, "__name__", type(named).__name__)


class Subject(NamedTuple):
    """A converted graph, and the one that a result shows: the caller's networkx or igraph object, or ours."""

    graph: Graph
    shown: GraphLike

    @classmethod
    def of(
        cls, given: "GraphLike | Subject", weight: Weight = OWN_WEIGHTS, methods: "Sequence[Runnable]" = ()
    ) -> "Subject":
        """Convert a graph. It keeps its two sides if all the `methods` that will run on it need them."""
        if isinstance(given, Subject):
            return given
        if methods and all(method.takes_sides for method in methods):
            from coterie.interop.sides import read_sides

            graph = read_sides(given, weight, {})
        else:
            graph = convert(given, weight)
        return cls(graph, shown_graph(given, graph))


@dataclass(frozen=True)
class Runnable:
    """A method with some arguments set, such as by `functools.partial`."""

    name: str
    function: Callable[..., Any]
    arguments: Mapping[str, Any]

    @classmethod
    def of(cls, given: MethodLike) -> Self:
        """Take a method's name, a registered method or a plain callable."""
        arguments: dict[str, Any] = {}
        while isinstance(given, functools.partial) and not given.args:
            arguments = given.keywords | arguments
            given = given.func
        if not (isinstance(given, str) or callable(given)):
            raise InputError(f"A method is a name such as 'leiden' or a function of a graph, not {given!r}.")
        if method := find_method(given) if isinstance(given, str) else method_behind(given):
            return cls(method.name, method, {}).given(arguments)
        assert callable(given)
        return cls(name_of(given), given, arguments)

    @property
    def registered(self) -> Method | None:
        """Its entry in the registry, which a plain callable lacks."""
        return self.function if isinstance(self.function, Method) else None

    @property
    def built_in(self) -> bool:
        return self.registered is not None and self.registered.built_in

    @property
    def takes_sides(self) -> bool:
        return self.registered is not None and self.registered.takes == "sides"

    @property
    def weight(self) -> Weight:
        return self.arguments.get("weight", OWN_WEIGHTS)

    def names_with(self, *roles: Role) -> list[str]:
        """Name the parameters that have one of these roles; those of a plain callable have none."""
        return self.registered.names_with(*roles) if self.registered else []

    def given(self, arguments: Mapping[str, Any]) -> Self:
        """Return this method with more arguments set."""
        if self.registered:
            arguments = {self.registered.main_name(name): value for name, value in arguments.items()}
        return type(self)(self.name, self.function, {**self.arguments, **arguments})

    def checked(self) -> Self:
        """Refuse now the arguments that a run would refuse."""
        if self.registered:
            self.registered.check({"seed": 0, **self.arguments})
            return self
        try:
            self._signature.bind(None, **self._offers(0, 1) | dict(self.arguments))
        except TypeError as error:
            raise InputError(
                f"{self.name} cannot be called with a graph and the parameters "
                f"{list(self.arguments)} ({error}); correct them."
            ) from None
        return self

    @property
    def _signature(self) -> inspect.Signature:
        try:
            return inspect.signature(self.function)
        except ValueError:  # A compiled function need not have one.
            return inspect.signature(lambda *positional, **named: None)

    def _offers(self, seed: int, threads: int) -> dict[str, Any]:
        """The seed and the number of threads, for a method that takes them."""
        offers = {"seed": seed, "threads": threads}
        return {
            name: offers[name] for name in offers if self.registered or name in self._signature.parameters
        }

    def seed_for(self, derived: int) -> int:
        """Return the seed among the arguments, or else the derived one."""
        return derived if self.arguments.get("seed") is None else resolve_seed(self.arguments["seed"])

    def prepared(self, subject: Subject, seed: int, threads: int) -> Callable[[], Any]:
        """Return the call, with all done that should not be timed."""
        graph = subject.graph if self.registered else subject.shown
        if not isinstance(graph, Graph):
            graph = graph.copy()  # What one run does to it must reach neither the caller nor the next run.
        arguments = self._offers(seed, threads) | dict(self.arguments)
        if "seed" in arguments:
            arguments["seed"] = seed
        return functools.partial(seeds_from(seed)(self.function), graph, **arguments)

    def result(self, returned: Any, graph: Graph, seed: int) -> Clustering:
        """Return what the call gave as a clustering of `graph` that says how it was found."""
        if self.registered:
            return copy.copy(returned)
        try:
            found = as_clustering(returned, graph)._with_graph(graph)
            if isinstance(found, NodeClustering) and found.nodes != graph.nodes:
                found = as_clustering(found.communities, graph)
        except InputError as error:
            raise InputError(f"{self.name} did not return communities of the graph. {error}") from None
        recorded = {"seed": seed} if "seed" in self._offers(seed, 1) else {}
        parameters = dict(self.arguments) | recorded | found.method_parameters
        found.origin = Origin.of_call(found.method_name or self.name, parameters, graph)
        return found


class Run(NamedTuple):
    """A method with all its arguments, and the seed that it gets unless they hold one."""

    method: Runnable
    seed: int


def run_methods(
    graph: GraphLike | Subject,
    runs: Sequence[Run],
    *,
    threads: int | None = None,
    executor: Executor = None,
    progress: Progress | None = None,
) -> Generator[Clustering, None, None]:
    """Check the runs and convert the graph now, and return an iterator of the results in order.

    By default built-in methods run on threads. Others may hold the GIL or use global state, so if
    there are several runs and `threads` allows several at once, they go to worker processes.

    Examples
    --------
    >>> from coterie.runtime.seeds import derive_seed
    >>> leiden = Runnable.of("leiden")
    >>> runs = [Run(leiden.given({"resolution": each}), derive_seed(1, each)) for each in (0, 9)]
    >>> [found.n_communities for found in run_methods([(0, 1), (1, 2)], runs)]
    [1, 3]
    """
    n_workers = count_workers(threads)
    for method in {id(run.method): run.method for run in runs}.values():
        method.checked()
    subject = Subject.of(graph, methods=[run.method for run in runs])
    is_parallel = min(n_workers, len(runs)) > 1
    if executor is None and is_parallel and not all(run.method.built_in for run in runs):
        executor = "processes"
    is_local = executor in (None, "threads", "processes")
    inner_threads = max(1, n_workers // max(len(runs), 1)) if is_local else 1
    sent = subject._replace(shown=None) if all(run.method.registered for run in runs) else subject
    # Functions go with the graph, so that what they enclose travels once too.
    functions = {id(run.method.function): run.method.function for run in runs}
    tasks = (
        (run.method.name, id(run.method.function), run.method.arguments, run.method.seed_for(run.seed))
        for run in runs
    )
    shared = (sent, functions, inner_threads)
    return _attach_graph(
        run_jobs(_run, shared, tasks, threads=threads, executor=executor, progress=progress), subject
    )


def _run(
    shared: tuple[Subject, dict[int, Any], int], task: tuple[str, int, Any, int]
) -> tuple[Clustering, bool]:
    """Make one run. Also return whether the graph and its nodes were taken off the result."""
    (subject, functions, threads), (name, function, arguments, seed) = shared, task
    method = Runnable(name, functions[function], arguments)
    found = method.result(method.prepared(subject, seed, threads)(), subject.graph, seed)
    if found.nodes != subject.graph.nodes:  # The method has made two nodes of an id that is on both sides.
        return found, False
    found = found._with_graph(None)  # The caller has the graph, so it need not travel back.
    found.nodes = Nodes([])
    return found, True


def _attach_graph(
    results: Generator[tuple[Clustering, bool], None, None], subject: Subject
) -> Generator[Clustering, None, None]:
    with closing(results):
        for found, is_detached in results:
            if is_detached:
                found.origin, found.nodes = found.origin.with_graph(*subject), subject.graph.nodes
            yield found
