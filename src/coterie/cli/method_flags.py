"""A method's parameters as flags, and the text given for them as values."""

import inspect
import json
import typing
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

import typer

from coterie.cli.files import Use
from coterie.cli.node_values import node_parameters

if TYPE_CHECKING:
    from coterie.registry.entries import Method
    from coterie.registry.parameters import Parameter

PREFIX = "method_"
# The command gives these to every method, and --time and --layer to the reader.
_SHARED = ("weight", "seed", "threads")


def flags_of(method: "Method", taken: Collection[str]) -> list[inspect.Parameter]:
    """Return a flag for each parameter of a method. One whose name is taken is `--method-NAME`."""
    from coterie.registry.inputs import SLICE_COLUMNS

    return [
        _flag(each, method, each.name in taken)
        for each in method.parameters.values()
        if each.name not in (*_SHARED, SLICE_COLUMNS.get(method.takes))
    ]


def value_of(text: str | bool, parameter: "Parameter", owner: str) -> Any:
    """Return the checked value of a flag that names no nodes."""
    return parameter.check(_read(text, parameter), owner)


def _flag(parameter: "Parameter", method: "Method", clashes: bool) -> inspect.Parameter:
    name = (PREFIX + parameter.name if clashes else parameter.name).replace("_", "-")
    spellings = [f"--{name}"]
    kinds = set(_types_in(parameter.annotation)) - {type(None)}
    is_switch = kinds == {bool}
    if is_switch:
        spellings = [f"--{name}/--no-{name}"]
    elif len(name) == 1 and name not in "aoqh":
        spellings.append(f"-{name}")
    form = node_parameters(method).get(parameter.name)
    option = typer.Option(
        *spellings,
        help=f"{parameter.help} {form.help}" if form else parameter.help,
        metavar=None if is_switch else form.metavar if form else _metavar(kinds),
        show_default=False if parameter.required or parameter.default is None else str(parameter.default),
        rich_help_panel=f"Parameters of {method.name}",
    )
    return inspect.Parameter(
        PREFIX + parameter.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if parameter.required else None,
        annotation=Annotated[(bool if is_switch else str) | None, option, Use.READ if form else None],
    )


def _types_in(annotation: Any) -> Iterator[Any]:
    """Yield the alternatives of a type: classes, and the values of literals."""
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is None or (isinstance(origin, type) and issubclass(origin, Collection)):
        yield origin or annotation
    else:
        for part in parts[:1] if origin is Annotated else parts:
            yield from _types_in(part)


def _takes_list(kinds: set[Any]) -> bool:
    return any(isinstance(kind, type) and issubclass(kind, Collection) and kind is not str for kind in kinds)


def _metavar(kinds: set[Any]) -> str:
    if all(isinstance(kind, str) for kind in kinds):
        return "|".join(sorted(kinds))
    if _takes_list(kinds):
        return "A,B,..."
    return "INTEGER" if kinds == {int} else "NUMBER" if kinds <= {int, float} else "VALUE"


def _read(text: str | bool, parameter: "Parameter") -> Any:
    """Read "none", "true", a number, JSON or a list with commas; other text stays as it is."""
    kinds = set(_types_in(parameter.annotation))
    if isinstance(text, bool) or text in kinds or kinds - {type(None)} == {str}:
        return text
    if (
        _takes_list(kinds)
        and not text.startswith(("[", "{"))
        and ("," in text or not kinds & {int, float, str})
    ):
        return [_scalar(part.strip()) for part in text.split(",")]
    value = _scalar(text)
    # Some defaults are infinite, which the check lets through only as themselves.
    return parameter.default if isinstance(value, float) and value == parameter.default else value


def _scalar(text: str) -> Any:
    words = {"none": None, "true": True, "false": False}
    for read in (lambda word: words[word.lower()], int, float, json.loads):
        with suppress(KeyError, ValueError, RecursionError):
            return read(text)
    return text
