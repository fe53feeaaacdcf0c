"""The method that `-a` chooses, with a flag for each of its parameters."""

import argparse
import inspect
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

import typer

from coterie.cli.flags import FlagGroup
from coterie.cli.messages import other_file
from coterie.cli.method_flags import PREFIX, flags_of, value_of
from coterie.cli.node_values import node_parameters
from coterie.cli.reading import Memberships, Reading
from coterie.core.errors import InputError

if TYPE_CHECKING:
    from coterie.graphs.graph import Graph
    from coterie.registry.entries import Method
    from coterie.results.clustering import Clustering

_DEFAULT = "leiden"


def _method(name: str | None) -> "Method":
    from coterie.registry.methods import find_method

    return find_method(_DEFAULT if name is None else name)


@dataclass(frozen=True)
class Choice(FlagGroup):
    """A command's last parameter, so that a method's flags can give way to the command's own.

    `name` is None without `-a`. `plain` has checked values, and `texts` those that need the graph.
    """

    shown_default: ClassVar[str] = _DEFAULT

    name: str | None
    method: "Method"
    plain: dict[str, Any]
    texts: dict[str, str]

    @classmethod
    def flags(cls, line: Sequence[str], taken: Collection[str]) -> list[inspect.Parameter]:
        parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
        parser.add_argument("-a", "--algorithm", nargs="?")
        unjoined = [re.sub(r"^-q+a", "-a", each) for each in line]  # `-qa NAME` is `-q -a NAME`.
        method = _method(parser.parse_known_args(unjoined)[0].algorithm)
        option = typer.Option(
            "--algorithm",
            "-a",
            metavar="NAME",
            help="One of `coterie algorithms`. With --help, shows its flags.",
            show_default=cls.shown_default,
        )
        own = inspect.Parameter(
            "algorithm",
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[str | None, option],
        )
        return [own, *flags_of(method, taken)]

    @classmethod
    def of(cls, algorithm: str | None = None, **values: Any) -> Self:
        """Check what needs no graph, so that a mistake is reported before a long read."""
        method = _method(algorithm)
        given = {name.removeprefix(PREFIX): text for name, text in values.items() if text is not None}
        texts = {name: given.pop(name) for name in node_parameters(method) if name in given}
        plain = {name: value_of(text, method.parameters[name], method.name) for name, text in given.items()}
        return cls(algorithm, method, plain, texts)

    @property
    def is_made(self) -> bool:
        return bool(self.name or self.plain or self.texts)

    def read(self, file: str | list[str], reading: Reading) -> tuple["Graph", dict[str, Any]]:
        """Return the graph, and the method's arguments."""
        if reading.weight is not None and not self.method.weighted:
            raise InputError(
                f"{self.method.name} has no weighted form; leave out --weight, "
                "or use a method such as leiden."
            )
        graph = reading.graph(file)
        forms = node_parameters(self.method)
        with other_file({}):
            by_node = {name: forms[name].read(text, graph) for name, text in self.texts.items()}
        return graph, self.plain | by_node


class RecordedChoice(Choice):
    """The choice of a command that reads an earlier result."""

    shown_default = f"that of a JSON result, else {_DEFAULT}"


def refuse_both(clustering: str | None, memberships: Memberships, choice: Choice) -> None:
    """Check the flags of a command that reads a file of communities, or else runs a method."""
    if clustering is not None and choice.is_made:
        raise InputError("Give either a file of communities or a method with its flags, not both.")
    memberships.require_file(clustering)


def given_or_found(
    file: str,
    clustering: str | None,
    memberships: Memberships,
    reading: Reading,
    choice: Choice,
    seed: int,
    threads: int | None,
) -> "Clustering":
    graph, arguments = choice.read(file, reading)
    if clustering is None:
        return choice.method(graph, seed=seed, threads=threads, **arguments)
    return memberships.read(clustering, graph)
