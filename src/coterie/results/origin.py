"""The provenance of a result: which call found it, on which graph, and with which release."""

import numbers
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Never, NoReturn, Self

import coterie
from coterie.core.errors import InputError
from coterie.graphs.convert import GraphLike, shown_graph
from coterie.graphs.graph import OWN_WEIGHTS, Graph, Weight

# The options that say what the rows of a table mean, and so hold for a later table in any file format.
LASTING_OPTIONS = ("source", "target", "weight", "directed", "time", "layer", "duplicates")


class FrozenDict(dict[str, Any]):
    """A dictionary that cannot change. Unlike a mapping proxy, it can be pickled and written as JSON."""

    def _refuse(self, *_: Never, **__: Never) -> NoReturn:
        raise TypeError("An origin cannot be changed; edit the `method_parameters` of the result instead.")

    __setitem__ = __delitem__ = clear = pop = popitem = setdefault = update = _refuse  # type: ignore[assignment]

    __ior__ = _refuse  # type: ignore[assignment]

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)


def _recording(edit: Callable[..., Any]) -> Any:
    def record(self: "ResultParameters", /, *arguments: Any, **named: Any) -> Any:
        dict.clear(self)  # The result may have been edited since this dictionary was handed out.
        dict.update(self, self._result.origin.method_parameters)
        returned = edit(self, *arguments, **named)
        self._result.method_parameters = self
        return returned

    return record


class ResultParameters(dict[str, Any]):
    """The `method_parameters` of one result, which can be edited like CDlib's plain dictionary.

    An edit gives that result a new origin, so the results that shared the old one are not affected.
    """

    def __init__(self, result: "OriginAttributes") -> None:
        super().__init__(result.origin.method_parameters)
        self._result = result

    __setitem__, __delitem__ = _recording(dict.__setitem__), _recording(dict.__delitem__)
    __ior__, update = _recording(dict.__ior__), _recording(dict.update)
    pop, popitem = _recording(dict.pop), _recording(dict.popitem)
    clear, setdefault = _recording(dict.clear), _recording(dict.setdefault)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)  # A copy or a pickle must not take the whole result along.


@dataclass(frozen=True, eq=False)
class Origin:
    """How a result was found. It never changes, so results that derive from one another share it.

    Parameters
    ----------
    method_name, method_parameters
        The call that gives the result again, including its seed.
    version
        The release of coterie that ran the method, or None if that is not known.
    snapshot
        The graph as it was when it was clustered, or None if the result has no graph.
    graph
        The networkx or igraph object that the caller passed, and otherwise the snapshot.
    is_restored
        Whether the result comes from a file. Its snapshot may then differ from the graph that was clustered.
    restored_checksum
        The checksum that the file recorded, if it had one.
    reading_options
        The options with which the graph was read from a table, if they are known.
    """

    method_name: str = ""
    method_parameters: FrozenDict = field(default_factory=FrozenDict)
    version: str | None = None
    snapshot: Graph | None = field(default=None, repr=False)
    graph: GraphLike = field(default=None, repr=False)
    is_restored: bool = field(default=False, repr=False)
    restored_checksum: int | None = field(default=None, repr=False)
    reading_options: FrozenDict | None = field(default=None, repr=False)

    @classmethod
    def of_call(
        cls, name: str, parameters: Mapping[str, Any], snapshot: Graph, source: GraphLike = None
    ) -> Self:
        """Record a call that this release has just made. `source` is the input that became `snapshot`."""
        return cls(name, FrozenDict(parameters), coterie.__version__, snapshot, shown_graph(source, snapshot))

    def with_graph(self, snapshot: Graph | None, source: GraphLike = None) -> Self:
        """Return the same record with another graph, or with none."""
        shown = None if snapshot is None else shown_graph(source, snapshot)
        return replace(self, snapshot=snapshot, graph=shown)

    def with_reading_options(self, options: Mapping[str, Any]) -> Self:
        """Return the same record with the options that its graph was read with."""
        return replace(self, reading_options=FrozenDict(options))

    @property
    def records_call(self) -> bool:
        """Whether the settings of a call are on record, even if the method has none."""
        return bool(self.method_parameters) or self.version is not None

    @property
    def weight_used(self) -> Weight:
        """The `weight` that the method was given if the graph still has it, and otherwise the graph's own."""
        weight = self.method_parameters.get("weight", OWN_WEIGHTS)
        try:
            if self.snapshot is not None:
                self.snapshot.weighted_by(weight).checked()
        except InputError:  # The parameters are a user's own, or the result was put on another graph.
            return OWN_WEIGHTS
        return weight

    @property
    def graph_checksum(self) -> int | None:
        """The checksum of the graph that the method ran on, or None if it is not known."""
        if self.is_restored:
            return self.restored_checksum
        if self.snapshot is not None and self.records_call:
            with suppress(InputError):  # The graph has bad weights, which the method did not read.
                return self.snapshot.weighted_by(self.weight_used).checksum
        return None

    @property
    def graph_reading(self) -> dict[str, Any]:
        """The options of `as_graph` that a later table of this graph needs to be read in the same way."""
        if self.reading_options is not None:
            return dict(self.reading_options)
        graph, options = self.snapshot, dict[str, Any]()
        if graph is not None:
            if graph.directed:
                options["directed"] = True
            if graph.multigraph:
                options["duplicates"] = "sum"
            if graph.weight_column not in (None, OWN_WEIGHTS):
                options["weight"] = graph.weight_column
        return options


class OriginAttributes:
    """The part of a `Clustering` that shows its `origin`. Setting an attribute replaces that origin."""

    origin: Origin

    @property
    def graph(self) -> GraphLike:
        """The networkx or igraph object that was clustered. For other input it is a `Graph`, or None."""
        return self.origin.graph

    @graph.setter
    def graph(self, graph: GraphLike) -> None:
        self.origin = replace(self.origin, graph=graph)

    @property
    def snapshot(self) -> Graph | None:
        """The graph as it was when it was clustered, as a `Graph`."""
        return self.origin.snapshot

    @property
    def method_name(self) -> str:
        """The name of the method that found the communities."""
        return self.origin.method_name

    @method_name.setter
    def method_name(self, name: str) -> None:
        self.origin = replace(self.origin, method_name=name)

    @property
    def method_parameters(self) -> dict[str, Any]:
        """The arguments that give this result again, including the seed."""
        return ResultParameters(self)

    @method_parameters.setter
    def method_parameters(self, parameters: Mapping[str, Any] | None) -> None:
        self.origin = replace(self.origin, method_parameters=FrozenDict(parameters or {}))

    def get_description(self, parameters_to_display: Iterable[str] | None = None, precision: int = 3) -> str:
        """Return the method with its numeric parameters, such as `leiden(resolution:1.000)`.

        Parameters
        ----------
        parameters_to_display
            The names of the parameters to show. By default all are shown.
        precision
            The number of decimal places.
        """
        names = self.method_parameters if parameters_to_display is None else parameters_to_display
        shown = [
            f"{name}:{value}" if isinstance(value, numbers.Integral) else f"{name}:{value:.{precision}f}"
            for name in names
            if isinstance(value := self.method_parameters.get(name), numbers.Real)
        ]
        return f"{self.method_name}({', '.join(shown)})" if shown else self.method_name
