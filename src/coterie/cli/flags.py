"""Flags that several commands share, alone and in groups."""

import functools
import inspect
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import Annotated, Any, Self, TypeAlias

import typer
from typer.core import TyperCommand

from coterie.cli.files import Use, check_outputs, files_with
from coterie.runtime.threads import allowing_threads

Command: TypeAlias = Callable[..., None]

SeedFlag: TypeAlias = Annotated[int, typer.Option(metavar="N", help="Fixes the random choices.")]
ThreadsFlag: TypeAlias = Annotated[
    int | None, typer.Option(metavar="N", help="The result does not depend on it.", show_default="all cores")
]
QuietFlag: TypeAlias = Annotated[
    bool, typer.Option("--quiet", "-q", help="Show only the notes, not the summary.")
]


def output_flag(help: str, default: str | bool = False) -> Any:
    return typer.Option("--output", "-o", metavar="FILE", help=help, show_default=default)


class CommandWithoutRepeats(TyperCommand):
    """Refuses a second value for a flag that takes one, which would silently replace the first."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for flag, count in Counter(given).items():
            if count > 1 and not (flag.multiple or getattr(flag, "is_flag", False)):
                ctx.fail(f"{flag.opts[0]} takes one value and is given {count} times; give it once.")
        return super().parse_args(ctx, args)


class FlagGroup:
    """A command's parameter of this type stands for several flags: by default, the fields of a dataclass."""

    @classmethod
    def flags(cls, line: Sequence[str], taken: Collection[str]) -> list[inspect.Parameter]:
        """List the flags, given the command line and the names of the flags that come before."""
        return list(inspect.signature(cls).parameters.values())

    @classmethod
    def of(cls, **values: Any) -> Self:
        return cls(**values)


def with_groups_spread(command: Command, line: Sequence[str]) -> Command:
    """Return the command as Typer takes it, with the flags of each group in the group's place.

    It checks the files of all flags against each other before any work is done.
    """
    declared = inspect.signature(command).parameters
    groups: dict[str, list[inspect.Parameter]] = {}
    parameters: list[inspect.Parameter] = []
    for name, each in declared.items():
        if isinstance(each.annotation, type) and issubclass(each.annotation, FlagGroup):
            groups[name] = each.annotation.flags(line, {flag.name for flag in parameters})
        parameters += [flag.replace(kind=flag.KEYWORD_ONLY) for flag in groups.get(name, [each])]

    @functools.wraps(command)
    def run(**values: Any) -> None:
        check_outputs(files_with(Use.WRITE, parameters, values), files_with(Use.READ, parameters, values))
        threads = values.get("threads")  # It may belong to a group.
        gathered = {
            name: declared[name].annotation.of(**{flag.name: values.pop(flag.name) for flag in flags})
            for name, flags in groups.items()
        }
        with allowing_threads(threads):
            command(**values, **gathered)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
