"""Groups of flags that several commands share."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

Command: TypeAlias = Callable[..., None]


def with_flags(
    command: Command, name: str, flags: Sequence[inspect.Parameter], gather: Callable[..., Any]
) -> Command:
    """Put `flags` in place of a command's parameter `name`, which gets `gather(**their values)`."""

    @functools.wraps(command)
    def run(**values: Any) -> None:
        gathered = gather(**{flag.name: values.pop(flag.name) for flag in flags})
        command(**values, **{name: gathered})

    kept = [each for each in inspect.signature(command).parameters.values() if each.name != name]
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*kept, *flags)]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
