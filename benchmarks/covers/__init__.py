"""The cases of the suite `overlapping`. Each module here lists some, as `CASES`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from benchmarks.inputs import Input

Options = Mapping[str, Any] | Callable[[Input], Mapping[str, Any]]


@dataclass(frozen=True)
class Case:
    """A method, called with the same options in coterie and in CDlib.

    Attributes
    ----------
    options
        Arguments for both libraries, or a function of the input that gives them.
    ours_only
        Further arguments for coterie.
    timed_on
        The input for timing: one on which CDlib finishes.
    limit
        The seconds that CDlib gets for a run.
    inputs
        Inputs by section, in place of the section's own; an empty list skips the section.
    variant
        What sets this case apart, if a method has several.
    """

    method: str
    options: Options = field(default_factory=dict)
    ours_only: Options = field(default_factory=dict)
    timed_on: str = "lfr-10000-0.3"
    limit: float = 30
    inputs: Mapping[str, list[str]] = field(default_factory=dict)
    variant: str = ""
